//! What lint knows of tools. Hosts add tools, so every check that rests on this leaves a way to insist.

use super::diagnostic::{Code, Mistake};
use crate::language::{Matcher, did_you_mean, suggest};
use crate::pattern::{glob_matches, literal_prefix};

#[derive(Debug, PartialEq)]
pub struct Tool {
    pub name: &'static str,
    pub work: Work,
    /// Of its input; empty if they are not known.
    fields: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    /// And through them reads and changes files.
    RunsCommands,
    ChangesFiles,
    ReadsFiles,
    Other,
}

const fn tool(name: &'static str, work: Work, fields: &'static str) -> Tool {
    Tool { name, work, fields }
}

const SHELL_FIELDS: &str =
    "command description timeout run_in_background dangerouslyDisableSandbox allowed_domains";

const TOOLS: &[Tool] = &[
    tool("Bash", Work::RunsCommands, SHELL_FIELDS),
    tool("PowerShell", Work::RunsCommands, SHELL_FIELDS),
    tool(
        "Monitor",
        Work::RunsCommands,
        "command description timeout_ms persistent ws allowed_domains",
    ),
    tool("Write", Work::ChangesFiles, "file_path content"),
    tool(
        "Edit",
        Work::ChangesFiles,
        "file_path old_string new_string replace_all",
    ),
    tool("MultiEdit", Work::ChangesFiles, "file_path edits"),
    tool(
        "NotebookEdit",
        Work::ChangesFiles,
        "notebook_path new_source cell_id cell_type edit_mode",
    ),
    tool("apply_patch", Work::ChangesFiles, "command"),
    tool("Delete", Work::ChangesFiles, ""),
    tool(
        "Read",
        Work::ReadsFiles,
        "file_path offset limit pages allow_large",
    ),
    tool(
        "Grep",
        Work::ReadsFiles,
        "pattern path glob type output_mode head_limit offset multiline context -i -n -o -A -B -C",
    ),
    tool("Glob", Work::Other, "pattern path"),
    tool("WebFetch", Work::Other, "url prompt offset"),
    tool(
        "WebSearch",
        Work::Other,
        "query allowed_domains blocked_domains",
    ),
    tool(
        "Agent",
        Work::Other,
        "description prompt subagent_type model effort run_in_background isolation name team_name mode",
    ),
];

/// Of these, only the names are known.
const MORE_TOOLS: &str = "AskUserQuestion CronCreate CronDelete CronList EnterPlanMode EnterWorktree ExitPlanMode \
    ExitWorktree ListMcpResourcesTool LSP PushNotification ReadMcpResourceTool RemoteTrigger ScheduleWakeup \
    SendMessage Skill TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate TeamCreate TeamDelete TodoWrite \
    ToolSearch Workflow";

const MCP_PREFIX: &str = "mcp__";

pub fn tool_names() -> impl Iterator<Item = &'static str> {
    TOOLS
        .iter()
        .map(|tool| tool.name)
        .chain(MORE_TOOLS.split_whitespace())
}

/// Whether any tool, of those known or from an MCP server, could match a glob without braces.
pub fn could_name_a_tool(glob: &str, ignore_case: bool) -> bool {
    let prefix = literal_prefix(glob);
    let has_wildcard = prefix != glob;
    let is_mcp = match prefix.strip_prefix(MCP_PREFIX) {
        Some(rest) => has_wildcard || rest.contains("__"),
        None => has_wildcard && MCP_PREFIX.starts_with(prefix),
    };
    is_mcp || tool_names().any(|name| glob_matches(glob, name, ignore_case))
}

/// The tools that a part of a rule is about.
#[derive(Clone, Debug, Default)]
pub enum Tools {
    /// The rule does not say.
    #[default]
    Any,
    Known(Vec<&'static Tool>),
    /// It names some of which nothing is known: by these globs, if by nothing else.
    Foreign(Option<Vec<String>>),
}

impl Tools {
    pub const UNKNOWN: Self = Self::Foreign(None);

    pub fn of(matcher: &Matcher) -> Self {
        let globs = matcher.fixed_globs();
        let known = globs
            .as_ref()
            .and_then(|globs| globs.iter().map(|name| find_tool(name)).collect());
        known.map_or(Self::Foreign(globs), Self::Known)
    }

    pub fn named(name: &str) -> Self {
        find_tool(name).map_or(Self::UNKNOWN, |tool| Self::Known(vec![tool]))
    }

    pub fn shells() -> Self {
        Self::Known(
            TOOLS
                .iter()
                .filter(|tool| tool.work == Work::RunsCommands)
                .collect(),
        )
    }

    /// Their names, if none of them does any of this work.
    pub fn never(&self, work: &[Work]) -> Option<String> {
        let mut able = TOOLS.iter().filter(|tool| work.contains(&tool.work));
        match self {
            Self::Known(tools) => (!able.any(|tool| tools.contains(&tool))).then(|| names(tools)),
            // A misspelt name is reported as that.
            Self::Foreign(Some(globs))
                if globs.iter().all(|glob| could_name_a_tool(glob, false)) =>
            {
                let is_named = |tool: &Tool| {
                    globs
                        .iter()
                        .any(|glob| glob_matches(glob, tool.name, false))
                };
                (!able.any(is_named)).then(|| globs.join(" or "))
            }
            _ => None,
        }
    }

    pub fn input_mistake(&self, field: &str) -> Option<Mistake> {
        let fields = |tools: Vec<&'static Tool>| {
            tools
                .into_iter()
                .flat_map(|tool| tool.fields.split_whitespace())
        };
        match self {
            Self::Known(tools) if tools.iter().all(|tool| !tool.fields.is_empty()) => {
                let message = format!("the input of {} has no field `{field}`", names(tools));
                let is_known = fields(tools.clone()).any(|known| known == field);
                (!is_known).then(|| {
                    Code::UnknownField.because(message, suggest(field, fields(tools.clone())))
                })
            }
            // An MCP tool may have any field, so only a likely slip is reported.
            Self::Any => {
                let near = did_you_mean(field, fields(TOOLS.iter().collect()));
                let near = near.filter(|near| *near != field && field.len() > 4)?;
                let help = format!(
                    "did you mean `{near}`? If another tool has this field, name it in `tool`"
                );
                Some(Code::UnknownField.because(
                    format!("no built-in tool has the input field `{field}`"),
                    help,
                ))
            }
            _ => None,
        }
    }
}

fn find_tool(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

fn names(tools: &[&Tool]) -> String {
    tools
        .iter()
        .map(|tool| tool.name)
        .collect::<Vec<_>>()
        .join(" or ")
}

pub fn is_input_field(field: &str) -> bool {
    TOOLS
        .iter()
        .any(|tool| tool.fields.split_whitespace().any(|known| known == field))
}

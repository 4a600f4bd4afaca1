//! What lint knows of tools and payloads, beyond the field names in [`EventKind`].
//!
//! Hosts add tools, fields and values, so every check that rests on this leaves a way to insist.

use super::diagnostic::{Code, Mistake};
use crate::language::{MATCHER_KEYS, Matcher, did_you_mean, suggest};
use crate::model::{EventKind, EventSet};
use crate::pattern::{expand_braces, glob_matches, literal_prefix};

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

const SHELL_FIELDS: &str = "command description timeout run_in_background dangerouslyDisableSandbox allowed_domains";

const TOOLS: &[Tool] = &[
    tool("Bash", Work::RunsCommands, SHELL_FIELDS),
    tool("PowerShell", Work::RunsCommands, SHELL_FIELDS),
    tool("Monitor", Work::RunsCommands, "command description timeout_ms persistent ws allowed_domains"),
    tool("Write", Work::ChangesFiles, "file_path content"),
    tool("Edit", Work::ChangesFiles, "file_path old_string new_string replace_all"),
    tool("MultiEdit", Work::ChangesFiles, "file_path edits"),
    tool("NotebookEdit", Work::ChangesFiles, "notebook_path new_source cell_id cell_type edit_mode"),
    tool("apply_patch", Work::ChangesFiles, "command"),
    tool("Delete", Work::ChangesFiles, ""),
    tool("Read", Work::ReadsFiles, "file_path offset limit pages allow_large"),
    tool(
        "Grep",
        Work::ReadsFiles,
        "pattern path glob type output_mode head_limit offset multiline context -i -n -o -A -B -C",
    ),
    tool("Glob", Work::Other, "pattern path"),
    tool("WebFetch", Work::Other, "url prompt offset"),
    tool("WebSearch", Work::Other, "query allowed_domains blocked_domains"),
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
    TOOLS.iter().map(|tool| tool.name).chain(MORE_TOOLS.split_whitespace())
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
    /// It names some of which nothing is known.
    Foreign,
}

impl Tools {
    pub fn of(matcher: &Matcher) -> Self {
        let known = || {
            let globs: Vec<&str> = matcher.globs()?.into_iter().map(|glob| glob.literal()).collect::<Option<_>>()?;
            globs.into_iter().flat_map(expand_braces).map(|name| find_tool(&name)).collect::<Option<Vec<_>>>()
        };
        known().map_or(Self::Foreign, Self::Known)
    }

    pub fn named(name: &str) -> Self {
        find_tool(name).map_or(Self::Foreign, |tool| Self::Known(vec![tool]))
    }

    pub fn shells() -> Self {
        Self::Known(TOOLS.iter().filter(|tool| tool.work == Work::RunsCommands).collect())
    }

    /// Their names, if none of them does any of this work.
    pub fn never(&self, work: &[Work]) -> Option<String> {
        let Self::Known(tools) = self else { return None };
        tools.iter().all(|tool| !work.contains(&tool.work)).then(|| names(tools))
    }

    pub fn input_mistake(&self, field: &str) -> Option<Mistake> {
        let fields = |tools: Vec<&'static Tool>| tools.into_iter().flat_map(|tool| tool.fields.split_whitespace());
        match self {
            Self::Known(tools) if tools.iter().all(|tool| !tool.fields.is_empty()) => {
                let message = format!("the input of {} has no field `{field}`", names(tools));
                let is_known = fields(tools.clone()).any(|known| known == field);
                (!is_known).then(|| Code::UnknownField.because(message, suggest(field, fields(tools.clone()))))
            }
            // An MCP tool may have any field, so only a likely slip is reported.
            Self::Any => {
                let near = did_you_mean(field, fields(TOOLS.iter().collect()));
                let near = near.filter(|near| *near != field && field.len() > 4)?;
                let help = format!("did you mean `{near}`? If another tool has this field, name it in `tool`");
                Some(Code::UnknownField.because(format!("no built-in tool has the input field `{field}`"), help))
            }
            _ => None,
        }
    }
}

fn find_tool(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

fn names(tools: &[&Tool]) -> String {
    tools.iter().map(|tool| tool.name).collect::<Vec<_>>().join(" or ")
}

/// What a field of the payload holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// Text that a person or the model wrote freely.
    Prose,
    ToolName,
    AbsolutePath,
    Url,
    OneOf(Vec<&'static str>),
    Boolean,
    Scalar,
    ToolInput,
    /// It may have fields of its own, or nothing is known of it.
    Open,
}

const OPEN_FIELDS: &str = "tool_response tool_calls mcp_server effort context_window permission_suggestions \
    attachments background_tasks session_crons requested_schema content globs pricing error_details edits ws";
const BOOLEAN_FIELDS: &str = "stop_hook_active is_interrupt final prompt_cache_warm prompt_cache_likely_expired \
    run_in_background replace_all dangerouslyDisableSandbox";
const PATH_FIELDS: &str = "cwd old_cwd new_cwd file_path notebook_path transcript_path";
const PROSE_FIELDS: &str = "prompt last_assistant_message compact_summary";
const PROSE_INPUTS: &str = "command content new_string new_source prompt";

fn lists(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}

fn values_of(kind: EventKind, field: &str) -> Option<&'static str> {
    Some(match (kind, field) {
        (_, "hook_event_name") => kind.name(),
        (_, "permission_mode") => "default plan acceptEdits auto dontAsk bypassPermissions",
        (EventKind::SessionStart, "source") => "startup resume clear compact fork",
        (EventKind::PreCompact | EventKind::PostCompact, "trigger") => "manual auto",
        _ => return None,
    })
}

pub fn has_field(kind: EventKind, field: &str) -> bool {
    kind.fields().any(|known| known == field)
}

pub fn event_names(events: EventSet) -> String {
    // It is among a guard's events without being named, and would only puzzle the reader.
    let is_implied =
        |kind: &EventKind| *kind == EventKind::PreSkillShellCommand && events.contains(EventKind::PreToolUse);
    events.iter().filter(|kind| !is_implied(kind)).map(EventKind::name).collect::<Vec<_>>().join(" or ")
}

/// What lies at a path in the payload of any of these events.
pub fn shape(path: &[&str], events: EventSet, tools: &Tools) -> Result<Shape, Mistake> {
    let Some((&field, rest)) = path.split_first() else { return Ok(Shape::Open) };
    let having: Vec<_> = events.iter().filter(|kind| has_field(*kind, field)).collect();
    if having.is_empty() {
        return Err(missing_field(field, events));
    }
    let values: Option<Vec<_>> = having.iter().map(|kind| values_of(*kind, field)).collect();
    let (shape, depth) = match (field, rest, values) {
        ("tool_input", [], _) => (Shape::ToolInput, 1),
        ("tool_input", [input, ..], _) => (input_shape(input, tools)?, 2),
        ("tool_name", ..) => (Shape::ToolName, 1),
        (.., Some(values)) => (Shape::OneOf(values.into_iter().flat_map(str::split_whitespace).collect()), 1),
        _ => (plain_shape(field, PROSE_FIELDS), 1),
    };
    match path.get(depth) {
        Some(child) if shape != Shape::Open => {
            let message = format!("`{}` is a single value, and has no field `{child}`", path[..depth].join("."));
            let help = match did_you_mean(child, MATCHER_KEYS.iter().copied()) {
                Some(key) => format!("did you mean the matcher key `{key}`?"),
                None => format!("the keys of a matcher are: {}", MATCHER_KEYS.join(", ")),
            };
            Err(Code::UnknownField.because(message, help))
        }
        _ => Ok(shape),
    }
}

fn plain_shape(field: &str, prose: &str) -> Shape {
    let kinds = [
        (prose, Shape::Prose),
        (OPEN_FIELDS, Shape::Open),
        (BOOLEAN_FIELDS, Shape::Boolean),
        (PATH_FIELDS, Shape::AbsolutePath),
        ("url", Shape::Url),
    ];
    kinds.into_iter().find(|(names, _)| lists(names, field)).map_or(Shape::Scalar, |(_, shape)| shape)
}

fn input_shape(field: &str, tools: &Tools) -> Result<Shape, Mistake> {
    if let Some(mistake) = tools.input_mistake(field) {
        return Err(mistake);
    }
    let is_built_in = !matches!(tools, Tools::Foreign) && TOOLS.iter().any(|tool| lists(tool.fields, field));
    Ok(if is_built_in && !field.ends_with("_domains") { plain_shape(field, PROSE_INPUTS) } else { Shape::Open })
}

fn missing_field(field: &str, events: EventSet) -> Mistake {
    let own = || events.iter().flat_map(EventKind::fields);
    let others: EventSet = EventKind::ALL.iter().copied().filter(|kind| has_field(*kind, field)).collect();
    let is_input = events.iter().any(EventKind::has_call) && TOOLS.iter().any(|tool| lists(tool.fields, field));
    let help = match (is_input, others.is_empty()) {
        (true, true) => format!("did you mean `tool_input.{field}`?"),
        (true, false) => format!("write `tool_input.{field}`, or set `on` to {}", event_names(others)),
        (false, false) => format!("set `on` to an event that has it: {}", event_names(others)),
        (false, true) => suggest(field, own()),
    };
    Code::UnknownField.because(format!("{} has no field `{field}`", event_names(events)), help)
}

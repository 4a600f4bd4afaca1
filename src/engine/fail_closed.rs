//! Asking the user when a guard may have missed something: its file is broken, or the line cannot be analysed.

use std::collections::BTreeSet;

use super::facts::Facts;
use super::firing::Found;
use crate::analyse;
use crate::language::{Level, OpSet, named_programs};
use crate::model::{Command, Event, Op, POWERSHELL_NAMES, Programs, path};
use crate::pattern::{glob_matches, is_literal};
use crate::policy::{Candidate, Rank};
use crate::redact::mask;

/// These, with reads and edits to rule files, are what it takes to find and mend a broken file.
const LOOKING_TOOLS: &[&str] = &[
    "Read",
    "Grep",
    "Glob",
    "WebFetch",
    "WebSearch",
    "Agent",
    "Skill",
    "ToolSearch",
    "AskUserQuestion",
    "ExitPlanMode",
    "TodoWrite",
    "TaskCreate",
    "TaskUpdate",
    "TaskList",
    "TaskGet",
];
const LOOKING_COMMANDS: &[&str] = &[
    "cat",
    "cd",
    "echo",
    "grep",
    "head",
    "ls",
    "pwd",
    "rg",
    "tail",
    "wc",
    "Get-ChildItem",
    "Get-Content",
    "Get-Location",
    "Select-String",
    "Set-Location",
    "Write-Output",
    "git diff",
    "git log",
    "git show",
    "git status",
    "hookrules doctor",
    "hookrules explain",
    "hookrules lint",
    "hookrules list",
];

pub fn add_objections(facts: &Facts, found: &mut Found) {
    if !facts.event.kind.is_before_call() {
        return;
    }
    if let Some(broken) = facts
        .policy
        .broken_guard()
        .filter(|_| !only_looks_or_mends(facts))
    {
        let (file, why) = (
            broken.file().unwrap_or_default(),
            broken.pack.breakage.as_ref().map_or("", |it| &it.summary),
        );
        let message = format!(
            "{file} is broken and may hold a guard: {why}. Run `hookrules lint`, and mend the file."
        );
        found.doubt("hookrules/broken-rules", mask(&message).into_owned());
    }
    for unreadable in &facts.actions(Rank::User).unreadable {
        if let Some(program) = guarded_program(facts, &unreadable.text) {
            let why = mask(&unreadable.why);
            let message = format!(
                "This line holds `{program}` and cannot be analysed: {why}. Write it more simply."
            );
            return found.doubt("hookrules/unreadable", message);
        }
    }
}

fn only_looks_or_mends(facts: &Facts) -> bool {
    let actions = facts.actions(Rank::Managed);
    let is_rule_file = |file: &str| {
        file.ends_with(".toml")
            && facts
                .policy
                .packs
                .iter()
                .any(|pack| path::parent(file) == Some(&pack.origin.folder))
    };
    let only_looks = |command: &Command| {
        let with_word = command
            .words
            .first()
            .map(|word| format!("{} {}", command.program.text, word.text));
        LOOKING_COMMANDS
            .iter()
            .any(|name| *name == command.program.text || Some(*name) == with_word.as_deref())
    };
    if actions.commands.is_empty() && actions.files.is_empty() {
        return facts
            .event
            .tool()
            .is_some_and(|tool| LOOKING_TOOLS.contains(&tool));
    }
    let mends = |index| {
        actions
            .files
            .iter()
            .any(|file| file.command == Some(index) && file.op != Op::Read)
    };
    actions.unreadable.is_empty()
        && actions
            .files
            .iter()
            .all(|file| file.op == Op::Read || is_rule_file(&file.path))
        && actions
            .commands
            .iter()
            .enumerate()
            .all(|(index, command)| only_looks(command) || mends(index))
}

/// What the guards of this event look out for.
struct Guarded {
    names: BTreeSet<String>,
    globs: BTreeSet<String>,
    ops: OpSet,
}

impl Guarded {
    fn new(facts: &Facts) -> Self {
        let policy = &facts.policy;
        let is_guard = |rule: &Candidate| {
            rule.row.events.contains(facts.event.kind)
                && policy.standing(rule).level >= Some(Level::Ask)
        };
        let guards: Vec<_> = policy
            .rules()
            .filter(is_guard)
            .filter_map(|guard| policy.rule(&guard).ok())
            .collect();
        let named = guards.iter().flat_map(|guard| named_programs(&guard.when));
        let (names, globs) = named
            .filter(|name| !LOOKING_COMMANDS.contains(&&**name))
            .partition(|it| is_literal(it));
        Self {
            names,
            globs,
            ops: guards.iter().map(|guard| guard.ops()).collect(),
        }
    }

    fn names(&self, word: &str, ignore_case: bool) -> bool {
        self.names.contains(word)
            || self
                .globs
                .iter()
                .any(|glob| glob_matches(glob, word, false))
            || (ignore_case
                && self
                    .names
                    .iter()
                    .any(|name| name.eq_ignore_ascii_case(word)))
    }
}

/// A word of the text that a guard names, or that names a program whose file operations a guard asks about.
fn guarded_program<'t>(facts: &Facts, text: &'t str) -> Option<&'t str> {
    let (guarded, programs) = (Guarded::new(facts), facts.policy.programs(Rank::User));
    let is_powershell = facts.event.tool() == Some("PowerShell")
        || facts
            .actions(Rank::User)
            .commands
            .iter()
            .any(|it| matches!(&*it.program.text, "pwsh" | "powershell"));
    let mut tried = BTreeSet::new();
    // `table` is the name of the program's `[program]` table.
    let mut touches_guarded_files = |tool: &str, table: &str, program: &str| {
        if programs.get(table).is_none() || !tried.insert(table.to_owned()) {
            return false;
        }
        let call = Event::shell_call(tool, &format!("{program} one two"));
        let actions = analyse::actions(&call, &facts.places, &programs, &*facts.world);
        actions
            .files
            .iter()
            .any(|file| guarded.ops.contains(file.op))
    };
    text.split(|letter: char| !letter.is_alphanumeric() && !"-_.".contains(letter))
        .find(|word| {
            let lower = word.to_ascii_lowercase();
            guarded.names(word, is_powershell)
                || touches_guarded_files("Bash", word, word)
                || touches_guarded_files("Bash", &lower, &lower)
                || (is_powershell
                    && touches_guarded_files(
                        "PowerShell",
                        &format!("{POWERSHELL_NAMES} {lower}"),
                        word,
                    ))
        })
}

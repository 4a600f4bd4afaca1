//! Turns what stops a file from loading into diagnostics, and recognises the usual slips behind them.

use std::ops::Range;

use super::checks::regex_advice;
use super::diagnostic::{Code, Diagnostic, Findings};
use super::node::Node;
use crate::language::{Conditions, Effects, Problem, ProblemKind};

pub const SEE_SCHEMA: &str = "`hookrules schema rule` prints what each key takes";

const TABLES: [&str; 5] = ["settings", "pack", "level", "program", "about"];

/// Keys that other hook systems have.
const FOREIGN_KEYS: &[(&[&str], &str)] = &[
    (&["deny", "refuse", "reject", "forbid"], "write `block = \"why\"`"),
    (&["allow"], "write `approve = \"why\"` to skip the host's prompt, or `exempt = [\"pack/id\"]` to lift a rule"),
    (&["warn", "warning"], "write `context` to tell the model, or `notify` to tell the user"),
    (
        &["action", "decision", "effect", "message", "reason"],
        "the effect is the key and its text is the value, as in `block = \"why\"`",
    ),
    (&["matcher"], "match the tool's name with `tool`"),
    (
        &["pattern", "regex", "match"],
        "say what is matched, as in `command = \"git push\"` or `event.prompt.regex = '…'`",
    ),
    (&["path", "paths", "glob"], "match a path with `file`"),
    (&["when", "condition"], "write `if` for an expression, or `on` for an event"),
    (&["name"], "a rule is named by `id`"),
    (&["description"], "write `doc`"),
    (&["enabled", "disabled"], "switch a rule off under `[level]`, with `\"pack/id\" = \"off\"`"),
    (&["rules", "hook", "hooks"], "each rule starts with `[[rule]]`"),
];

pub fn report_problems(problems: &[Problem], text: &str, findings: &mut Findings) {
    let mut syntax_line_end = None;
    for problem in problems {
        let start = text.floor_char_boundary(problem.span.start);
        if problem.kind == ProblemKind::Syntax {
            // What follows an error on its line is mostly the parser finding its feet.
            if syntax_line_end.is_some_and(|end| start <= end) {
                continue;
            }
            syntax_line_end = Some(text[start..].find('\n').map_or(text.len(), |at| start + at));
        }
        let written = text.get(problem.span.clone()).unwrap_or_default();
        let help = specific_help(problem, written).or(problem.help.as_deref()).unwrap_or(usual_help(problem.kind));
        findings.add(problem.kind.into(), problem.span.clone(), &problem.message, help);
    }
}

fn specific_help(problem: &Problem, written: &str) -> Option<&'static str> {
    let suggests = |help: &str| help.starts_with("did you mean");
    let is_in_rule = |help: &str| help.contains("unless, block") || help.contains("rule, settings");
    match problem.kind {
        ProblemKind::UnknownKey => {
            let help = problem.help.as_deref()?;
            let foreign = FOREIGN_KEYS.iter().find(|(keys, _)| keys.contains(&written));
            foreign.filter(|_| is_in_rule(help) || (suggests(help) && written == "rules")).map(|(_, help)| *help)
        }
        ProblemKind::Syntax if problem.message.contains("escape") => {
            Some("put a regex or a Windows path between single quotes, where a backslash is itself")
        }
        ProblemKind::Syntax if problem.message.contains("duplicate key") => {
            Some("give the key one list of values; if a new rule starts here, put `[[rule]]` above it")
        }
        ProblemKind::BadRegex => Some(regex_advice(written)),
        ProblemKind::BadTemplate if written.contains("{{.") || written.contains("{{ .") || written.contains("${{") => {
            Some("another program's template goes between `{% raw %}` and `{% endraw %}`")
        }
        ProblemKind::BadTemplate if ["&&", "||", "!"].iter().any(|sign| written.replace("!=", "").contains(sign)) => {
            Some("the logical operators are `and`, `or` and `not`")
        }
        _ => None,
    }
}

fn usual_help(kind: ProblemKind) -> &'static str {
    match kind {
        ProblemKind::Syntax => "nothing in this file loads until it is valid TOML",
        ProblemKind::MissingKey => "add it to this table",
        ProblemKind::BadRegex => regex_advice(""),
        ProblemKind::BadGlob => "a glob has `*`, `?`, `[a-z]` and `{a,b}`",
        ProblemKind::BadTemplate => "the syntax is Jinja's; plain braces go between `{% raw %}` and `{% endraw %}`",
        ProblemKind::DuplicateId => "rename one of them",
        ProblemKind::NoEffect => "add one, such as `block = \"why\"` or `context = \"…\"`",
        ProblemKind::EffectNotCarried => "change `on`, or use another effect",
        ProblemKind::UnknownKey | ProblemKind::UnknownEvent | ProblemKind::InvalidValue => SEE_SCHEMA,
    }
}

/// `"\b"` is valid TOML, for a backspace.
pub fn report_control_characters(root: Node, findings: &mut Findings) {
    for (text, node) in root.strings() {
        if let Some((_, escape)) = [('\u{8}', r"\b"), ('\u{c}', r"\f")].iter().find(|(made, _)| text.contains(*made)) {
            let span = node.span();
            let at = node.written().find(escape).map(|at| span.start + at..span.start + at + escape.len());
            let message = format!("between double quotes, `{escape}` is a control character");
            findings.add(Code::ControlCharacter, at.unwrap_or(span), message, "use single quotes");
        }
    }
}

/// A key that would be right in another table.
struct Stray {
    key: Range<usize>,
    value: Range<usize>,
    message: String,
    help: String,
}

/// Whatever was found wrong with a key that is merely in the wrong table, says that instead.
pub fn explain_misplaced_keys(root: Node, diagnostics: &mut Vec<Diagnostic>) {
    let mut strays = Vec::new();
    find_strays(root, "", &mut strays);
    for found in diagnostics.iter_mut() {
        let is_about = |stray: &&Stray| found.span == stray.key || found.span == stray.value;
        let is_about_keys = matches!(
            found.code,
            Code::UnknownKey | Code::UnknownField | Code::UnknownSetting | Code::UnusedSetting | Code::InvalidValue
        );
        if let Some(stray) = strays.iter().find(is_about).filter(|_| is_about_keys) {
            let Stray { key, message, help, .. } = stray;
            *found = Diagnostic {
                code: Code::MisplacedKey,
                span: key.clone(),
                message: message.clone(),
                help: help.clone(),
            };
        }
    }
    diagnostics.dedup();
}

fn find_strays(table: Node, path: &str, strays: &mut Vec<Stray>) {
    let has_header = |node: Node| node.value.get_ref().is_table() && node.written().starts_with('[');
    for (name, node) in table.entries() {
        let is_rule_key = [&["id", "examples"], Conditions::KEYS, Effects::KEYS].concat().contains(&name);
        let header = table.written();
        let fell = format!("`{name}` fell into `{header}`, the table above it");
        let explained = match path {
            "" if is_rule_key => Some((format!("`{name}` is in no rule"), "put `[[rule]]` above it".to_owned())),
            "rule" if TABLES.contains(&name) && !has_header(node) => {
                Some((fell, format!("start a `[{name}]` table, or move this line above the first table")))
            }
            "rule" if name.contains('/') => Some((fell, "put `[level]` above it".to_owned())),
            _ if !is_rule_key || !has_header(table) || path == "rule" => None,
            _ if path.starts_with("rule.") => Some((fell, format!("move it above `{header}`"))),
            _ => Some((fell, "put `[[rule]]` above the rule's first key".to_owned())),
        };
        strays.extend(explained.map(|(message, help)| Stray {
            key: node.key_span(),
            value: node.span(),
            message,
            help,
        }));
        let below = if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
        node.items().into_iter().for_each(|item| find_strays(item, &below, strays));
    }
}

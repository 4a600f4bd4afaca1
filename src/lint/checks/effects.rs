//! Effects that would never happen, or not as they are written.

use super::Checker;
use super::names::{Bindings, Sight};
use crate::language::{Conditions, Rule, Text};
use crate::lint::diagnostic::Code;
use crate::lint::fields::event_names;
use crate::lint::node::Node;
use crate::lint::tools::{Tools, Work};
use crate::model::EventKind;

const SHELL_WORDS: &[&str] = &["|", "||", "&&", "&", ">", ">>", "<", "2>&1", "2>/dev/null"];

impl Checker<'_> {
    pub(super) fn effects(&mut self, rule: &Rule, node: Node, bindings: &Bindings) {
        self.effect_templates(node, bindings);
        let effects = &rule.effects;
        let line = effects.log.as_ref().and_then(|log| log.line.as_ref());
        for (text, node) in [
            (effects.block.as_ref(), node.get("block")),
            (effects.ask.as_ref(), node.get("ask")),
            (effects.context.as_ref(), node.get("context")),
            (effects.notify.as_ref(), node.get("notify")),
            (line, node.get("log").get("line")),
        ] {
            if text.is_some_and(|text| text.trim().is_empty()) {
                self.findings.add(
                    Code::NoEffect,
                    node.span(),
                    "an empty text says nothing",
                    "write the message here",
                );
            }
        }
        for key in ["write", "git", "run", "rewrite"]
            .into_iter()
            .filter(|_| effects.block.is_some())
        {
            if let Some(node) = node.find(key) {
                let message = format!("`{key}` never happens, since this rule blocks the event");
                let help = "a blocked event performs only `notify`, `status` and `log`";
                self.findings
                    .add(Code::NoEffect, node.key_span(), message, help);
            }
        }
        if let Some(run) = &effects.run {
            self.argv(&run.argv, node.get("run").get("argv"));
        }
        if effects
            .git
            .as_ref()
            .is_some_and(|git| git.stage.iter().all(|path| path.starts_with('!')))
        {
            let at = node.get("git").get("stage").span();
            self.findings.add(
                Code::NoEffect,
                at,
                "this only excludes, so nothing is staged",
                "add `\".\"` to the list",
            );
        }
        for (field, node) in node.entries_of("rewrite") {
            self.findings
                .note(node.key_span(), bindings.tools.input_mistake(field));
        }
        if !effects.exempt.is_empty() && !rule.events().iter().any(EventKind::has_call) {
            let message = format!("{} has no call to exempt", event_names(rule.events()));
            let help = "to switch a rule off, use `[level]`";
            self.findings
                .add(Code::NoEffect, node.get("exempt").key_span(), message, help);
        }
        if effects.approve.is_some() && approves_shell_blindly(&rule.when, &bindings.tools) {
            let message = "a shell line is approved only if `command` matches each command on it";
            let help = "name the commands, as in `command = [\"ls\", \"git status\"]`";
            self.findings.add(
                Code::NoEffect,
                node.get("approve").key_span(),
                message,
                help,
            );
        }
    }

    fn effect_templates(&mut self, rule: Node, bindings: &Bindings) {
        for key in [
            "block", "ask", "context", "notify", "status", "approve", "rewrite", "write", "run",
            "limit",
        ] {
            if let Some(node) = rule.find(key) {
                self.templates_in(node, Sight::Rule(bindings));
            }
        }
        for (key, node) in rule.entries_of("git") {
            self.templates_in(
                node,
                Sight::Rule(&Bindings {
                    git_files: key == "commit",
                    ..bindings.clone()
                }),
            );
        }
        for (key, node) in rule.entries_of("log") {
            self.templates_in(
                node,
                Sight::Rule(&Bindings {
                    verdict: matches!(key, "line" | "json"),
                    ..bindings.clone()
                }),
            );
        }
    }

    pub(super) fn argv(&mut self, argv: &[Text], node: Node) {
        for (at, (word, node)) in node.beside(argv).enumerate() {
            let Some(word) = word.literal() else { continue };
            let (message, help) =
                if at == 0 && word.contains(' ') && !word.starts_with(['/', '.', '~']) {
                    let words: Vec<_> = word.split_whitespace().collect();
                    (
                        format!("this looks for a program called `{word}`"),
                        format!("give each word apart: `{words:?}`"),
                    )
                } else if SHELL_WORDS.contains(&word) {
                    (
                        format!("no shell reads this `{word}`"),
                        "write `[\"sh\", \"-c\", \"…\"]`".to_owned(),
                    )
                } else if is_variable(word) {
                    (
                        format!("no shell expands `{word}`"),
                        "write `{{ project }}` or `{{ env.NAME }}`".to_owned(),
                    )
                } else {
                    continue;
                };
            self.findings.add(Code::NoShell, node.span(), message, help);
        }
    }
}

fn is_variable(word: &str) -> bool {
    let name = word
        .strip_prefix('$')
        .map(|name| name.trim_start_matches('{'));
    name.is_some_and(|name| name.starts_with(char::is_uppercase)) && !word.contains(' ')
}

fn approves_shell_blindly(when: &Conditions, tools: &Tools) -> bool {
    fn names_commands(table: &Conditions) -> bool {
        !table.command.is_empty() || table.any.iter().any(names_commands)
    }
    let reads_line = when
        .event
        .0
        .iter()
        .any(|(path, _)| path == "tool_input.command");
    let is_shell = match tools {
        Tools::Known(tools) => tools.iter().any(|tool| tool.work == Work::RunsCommands),
        Tools::Any => reads_line,
        Tools::Foreign(_) => false,
    };
    is_shell && !names_commands(when)
}

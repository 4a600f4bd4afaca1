//! What a command runs in turn: a wrapped command, a shell line, code, a script that the line wrote, or a patch.

use super::analysis::Analysis;
use super::files::Site;
use super::grammar::Grammar;
use super::invoke::{Call, Outcome};
use super::output::Output;
use super::plan::Plan;
use crate::model::{Role, Word, path};

fn is_language(role: Role) -> bool {
    use Role::*;
    matches!(
        role,
        Shell
            | PowerShell
            | EncodedPowerShell
            | Cmd
            | Sql
            | Python
            | JavaScript
            | Ruby
            | Perl
            | Php
            | Awk
            | Code
            | Patch
    )
}

impl Analysis<'_> {
    /// `call` has the context of what is run, and `site` is the command's own. `None` if no command runs.
    pub fn run_nested(&mut self, plan: &Plan, call: Call, site: Site) -> Option<Outcome> {
        if let Some(outcome) = self.run_batch(plan, call) {
            return Some(outcome);
        }
        if !plan.wrapped.is_empty() {
            return Some(self.run(Call {
                words: &plan.wrapped,
                ..call
            }));
        }
        if let Some(outcome) = self
            .run_by_path(plan, call, site)
            .or_else(|| self.run_behind_unknown(plan, call))
        {
            return Some(outcome);
        }
        let arguments: Vec<Word> = plan.words(Role::Argument).cloned().collect();
        let mut outcome = None;
        let mut reads_stdin = true;
        for (role, word) in &plan.roles {
            if is_language(*role) {
                reads_stdin = *role == Role::Sql;
                outcome = self
                    .run_code(*role, word, &arguments, plan.index, call)
                    .or(outcome);
            } else if *role == Role::Script && !matches!(word.text.as_str(), "-" | "/dev/stdin") {
                reads_stdin = false;
                if let Some((language, code)) = plan.stdin.zip(self.written_text(word, site)) {
                    let arguments = [std::slice::from_ref(word), &arguments].concat();
                    outcome = self
                        .run_code(language, &code, &arguments, plan.index, call)
                        .or(outcome);
                }
            }
        }
        if reads_stdin
            && let Some((language, Output::Text(code))) = plan.stdin.zip(Some(call.stdin))
        {
            let arguments = [&call.words[..1], &arguments].concat();
            let call = Call {
                stdin: &Output::Unknown,
                ..call
            };
            outcome = self
                .run_code(language, code, &arguments, plan.index, call)
                .or(outcome);
        }
        outcome
    }

    /// `arguments` start with `$0`.
    fn run_code(
        &mut self,
        language: Role,
        code: &Word,
        arguments: &[Word],
        command: usize,
        call: Call,
    ) -> Option<Outcome> {
        match language {
            Role::Shell => return Some(self.shell(code, arguments, call)),
            Role::PowerShell | Role::EncodedPowerShell | Role::Cmd => {
                return Some(self.windows_shell(language, code, call.context.clone()));
            }
            Role::Patch => self.patch(code, Site::new(call.context, Some(command))),
            _ => self.inline_code(language, code, command, call),
        }
        None
    }

    /// The text that the line has put in the file that `word` names.
    pub fn written_text(&mut self, word: &Word, site: Site) -> Option<Word> {
        match self.content(word, site) {
            Output::Text(text) => Some(text),
            _ => None,
        }
    }

    /// `./script`, where the line wrote it.
    fn run_by_path(&mut self, plan: &Plan, call: Call, site: Site) -> Option<Outcome> {
        let script = Some(&call.words[0]).filter(|program| program.text.contains('/'))?;
        let code = self.written_text(script, site)?;
        let shebang = code
            .text
            .strip_prefix("#!")
            .and_then(|rest| rest.lines().next())
            .unwrap_or("sh");
        let mut names = shebang.split_whitespace().map(path::file_name);
        let language =
            names.find_map(|name| Grammar::new(name, self.programs).meaning(&[]).stdin)?;
        self.run_code(language, &code, call.words, plan.index, call)
    }

    /// In `$SUDO rm -r x`, the first word is a wrapper or nothing at all.
    fn run_behind_unknown(&mut self, plan: &Plan, call: Call) -> Option<Outcome> {
        let next = call
            .words
            .get(1)
            .filter(|_| !self.actions.commands[plan.index].program.known)?;
        let is_program =
            next.known && Grammar::new(path::file_name(&next.text), self.programs).is_declared();
        is_program.then(|| {
            self.run(Call {
                words: &call.words[1..],
                ..call
            })
        })
    }
}

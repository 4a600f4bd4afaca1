//! One simple command: its assignments, its redirects, and the folders that it may run in.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Shell;
use super::expand::Field;
use super::flow::Flow;
use super::state::Variable;
use super::tree::{Assignment, Redirect, Simple, Value};
use super::word::Quoting;
use crate::analyse::analysis::{Context, cost, joined};
use crate::analyse::files::Site;
use crate::analyse::invoke::Call;
use crate::analyse::limits;
use crate::analyse::output::Output;
use crate::model::{Role, Word, path};

impl Shell<'_, '_> {
    pub fn simple(&mut self, simple: &Simple, redirects: &[Redirect], stdin: &Output) -> Flow {
        let first_substitution = self.analysis.actions.commands.len();
        let mut fields = self.fields(&simple.words);
        if fields.is_empty() {
            simple
                .assignments
                .iter()
                .for_each(|assignment| self.assign(assignment));
            let certain = first_substitution == self.analysis.actions.commands.len();
            return self.redirected(redirects, false, stdin, |_, _| Flow {
                certain,
                ..Flow::silent()
            });
        }
        for assignment in &simple.declared {
            self.declare_local(&fields[0].word.text, assignment.name);
            self.assign(assignment);
            let value = self.variable(assignment.name).unwrap_or_default();
            let word = joined(
                [&Word::known(assignment.name), &joined(value.iter(), " ")],
                "=",
            );
            fields.push(Field {
                word,
                pattern: None,
            });
        }
        let prefix: Vec<(String, Word)> = simple
            .assignments
            .iter()
            .map(|one| (one.name.to_owned(), joined(&self.values(&one.value), " ")))
            .collect();
        self.redirected(redirects, true, stdin, |shell, stdin| {
            shell.command(fields, prefix, simple.text, stdin)
        })
    }

    fn command(
        &mut self,
        fields: Vec<Field>,
        prefix: Vec<(String, Word)>,
        text: &str,
        stdin: &Output,
    ) -> Flow {
        let mut context = self.state.context.clone();
        context.reveals = context.reveals.min(self.reveals_at_most);
        self.analysis.spend(self.state.variables.len());
        let exported = self
            .state
            .variables
            .iter()
            .filter(|(_, variable)| variable.exported);
        context.env = exported
            .filter_map(|(name, variable)| Some((name.clone(), variable.values.first()?.clone())))
            .collect();
        context.env.extend(prefix.iter().cloned());
        let in_fallbacks: Vec<(Context, Vec<Word>)> = (self.state.fallbacks.clone().into_iter())
            .map(|cwd| Context {
                cwd: Some(cwd),
                ..context.clone()
            })
            .map(|context| {
                let words = self.glob(fields.clone(), context.cwd.as_deref());
                (context, words)
            })
            .collect();
        let words = self.glob(fields, context.cwd.as_deref());
        let call = Call {
            words: &words,
            text,
            stdin,
            context: &context,
        };
        let first = (
            self.analysis.actions.commands.len(),
            self.analysis.actions.files.len(),
        );
        let outcome = self.analysis.run(call);
        for (context, words) in &in_fallbacks {
            self.add_files_of(
                Call {
                    words,
                    context,
                    ..call
                },
                first,
            );
        }
        let flow = Flow {
            output: outcome.output,
            succeeded: outcome.succeeded,
            ..Flow::default()
        };
        self.in_this_shell(&words, &prefix, stdin, flow)
    }

    /// Adds the files that a command, already recorded from `first` on, would touch if run as `call` instead.
    fn add_files_of(&mut self, call: Call, (first_command, first_file): (usize, usize)) {
        let (commands, files) = (
            self.analysis.actions.commands.len(),
            self.analysis.actions.files.len(),
        );
        self.analysis.run(call);
        let actions = &mut self.analysis.actions;
        actions.commands.truncate(commands);
        let added = actions.files.split_off(files);
        let seen: BTreeSet<&str> = actions.files[first_file..]
            .iter()
            .map(|file| file.path.as_str())
            .collect();
        let mut added: Vec<_> = added
            .into_iter()
            .filter(|file| !seen.contains(file.path.as_str()))
            .collect();
        for file in &mut added {
            let own = file
                .command
                .and_then(|index| index.checked_sub(commands))
                .map(|offset| first_command + offset);
            file.command = own
                .zip(commands.checked_sub(1))
                .map(|(own, last)| own.min(last));
        }
        actions.files.append(&mut added);
    }

    /// Runs `work` with these redirects, which belong to the next command if `is_command`.
    pub fn redirected(
        &mut self,
        redirects: &[Redirect],
        is_command: bool,
        stdin: &Output,
        work: impl FnOnce(&mut Self, &Output) -> Flow,
    ) -> Flow {
        let mut input = None;
        let mut files = Vec::new();
        let mut diverted = false;
        for redirect in redirects {
            match *redirect {
                Redirect::Read { file, is_stdin } => {
                    for file in self.expand_words(&[file]) {
                        let content = self
                            .analysis
                            .content(&file, Site::new(&self.state.context, None));
                        input = is_stdin.then_some(content).or(input);
                        files.push((Role::Read, file, false));
                    }
                }
                Redirect::Write {
                    file,
                    append,
                    is_stdout,
                } => {
                    let role = if append { Role::Append } else { Role::Write };
                    files.extend(
                        self.expand_words(&[file])
                            .into_iter()
                            .map(|file| (role, file, is_stdout)),
                    );
                    diverted |= is_stdout;
                }
                Redirect::Divert => diverted = true,
                Redirect::Heredoc {
                    body,
                    expands,
                    strips_tabs,
                } => input = Some(self.heredoc(body, expands, strips_tabs)),
                Redirect::HereString(word) => {
                    input = Some(Output::Text(joined(
                        [&self.expand_text(word, Quoting::None), &Word::known("\n")],
                        "",
                    )));
                }
            }
        }
        let command = is_command.then_some(self.analysis.actions.commands.len());
        // The shell empties a file before the command can read it, so `sort f > f` is no edit of what was read.
        files.sort_by_key(|(role, ..)| *role == Role::Read);
        let mut receivers = Vec::new();
        for (role, file, is_stdout) in &files {
            let site = Site::new(&self.state.context, command);
            let fallbacks = self
                .state
                .fallbacks
                .iter()
                .filter(|_| file.known && !path::is_absolute(&file.text));
            for site in std::iter::once(site).chain(fallbacks.map(|cwd| Site {
                cwd: Some(cwd),
                ..site
            })) {
                let index = self.analysis.access(*role, file, site);
                receivers.extend(index.filter(|_| *is_stdout).map(|index| (index, *role)));
            }
        }
        let first_file = self
            .analysis
            .actions
            .files
            .len()
            .saturating_sub(files.len() * (1 + self.state.fallbacks.len()));
        let flow = work(self, input.as_ref().unwrap_or(stdin));
        if command.is_some_and(|command| command >= self.analysis.actions.commands.len()) {
            // A limit kept the command out of the list.
            self.analysis.actions.files[first_file..]
                .iter_mut()
                .for_each(|file| file.command = None);
        }
        for (index, role) in receivers {
            self.analysis.wrote(index, role, &flow.output);
        }
        if diverted {
            Flow {
                output: Output::empty(),
                certain: false,
                ..flow
            }
        } else {
            flow
        }
    }

    fn heredoc(&mut self, body: &str, expands: bool, strips_tabs: bool) -> Output {
        if !self.analysis.spend(body.len()) {
            return Output::Unknown;
        }
        let lines = body.split_inclusive('\n');
        let body: String = if strips_tabs {
            lines.map(|line| line.trim_start_matches('\t')).collect()
        } else {
            body.to_owned()
        };
        let known = !(self.has_holes && body.contains('$'));
        Output::Text(if expands {
            self.expand_text(&body, Quoting::Heredoc)
        } else {
            Word {
                known,
                ..Word::known(body)
            }
        })
    }

    fn values(&mut self, value: &Value) -> Vec<Word> {
        match value {
            Value::Scalar(word) => vec![self.expand_text(word, Quoting::None)],
            Value::Array(words) => self.expand_words(words),
        }
    }

    fn assign(&mut self, assignment: &Assignment) {
        let mut values = self.values(&assignment.value);
        if assignment.append {
            let earlier = self.variable(assignment.name).unwrap_or_default();
            self.analysis.spend(cost(earlier.iter()));
            values.splice(..0, earlier.iter().cloned());
            if matches!(assignment.value, Value::Scalar(_)) {
                values = vec![joined(&values, "")];
            }
        }
        self.set(assignment.name, values);
    }

    pub fn set(&mut self, name: &str, values: Vec<Word>) {
        let inherited = || !self.state.context.remote && self.analysis.world.env(name).is_some();
        let exported = self
            .state
            .variables
            .get(name)
            .map_or_else(inherited, |variable| variable.exported);
        self.store(
            name,
            Some(Variable {
                values: Rc::new(values),
                exported,
            }),
        );
    }

    /// With no variable, the shell forgets that the line ever set it.
    pub fn store(&mut self, name: &str, variable: Option<Variable>) {
        self.analysis.actions.has_unlisted_effects = true;
        let is_shared = Rc::strong_count(&self.state.variables) > 1;
        if self.analysis.spend(if is_shared {
            self.state.variables.len() * limits::WORD_COST
        } else {
            name.len()
        }) {
            let variables = Rc::make_mut(&mut self.state.variables);
            match variable {
                Some(variable) => variables.insert(name.to_owned(), variable),
                None => variables.remove(name),
            };
        }
    }
}

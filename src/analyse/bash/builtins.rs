//! The commands that change the shell that runs them: `cd`, `export`, `eval`, a function and so on.

use std::rc::Rc;

use super::flow::Flow;
use super::state::Variable;
use super::{FunctionCall, Shell};
use crate::analyse::analysis::{assignment, cost, derived, is_variable_name, joined, piece};
use crate::analyse::files::Site;
use crate::analyse::limits;
use crate::analyse::output::{Output, printf};
use crate::model::{Reveals, Word, path};

/// The words after the leading options, of which those with one of these letters take a value.
fn operands<'w>(mut words: &'w [Word], with_value: &[char]) -> &'w [Word] {
    while let Some(option) = words
        .first()
        .filter(|word| word.text.starts_with('-') && word.text != "-")
    {
        words = words
            .get(1 + usize::from(option.text.ends_with(with_value))..)
            .unwrap_or_default();
        if option.text == "--" {
            break;
        }
    }
    words
}

fn has_option(words: &[Word], letter: char) -> bool {
    words
        .iter()
        .any(|word| word.text.starts_with('-') && word.text.contains(letter))
}

impl Shell<'_, '_> {
    /// Does what these words do to the shell itself. `flow` is what came of them as an ordinary command.
    pub fn in_this_shell(
        &mut self,
        words: &[Word],
        prefix: &[(String, Word)],
        stdin: &Output,
        flow: Flow,
    ) -> Flow {
        let skipped = words
            .iter()
            .take_while(|word| matches!(word.text.as_str(), "builtin" | "command"))
            .count();
        let Some((name, arguments)) = words[skipped..].split_first() else {
            return flow;
        };
        let Some(name) = name.value() else {
            return flow;
        };
        if let Some(body) = self
            .analysis
            .functions
            .get(name)
            .filter(|_| skipped == 0)
            .cloned()
        {
            return self
                .with_variables(prefix, |shell| shell.call(&body, words, stdin))
                .unwrap_or(flow);
        }
        let mut certain = true;
        match name {
            "cd" | "pushd" | "popd" => {
                certain = self.change_folder(name, operands(arguments, &[]).first())
            }
            "export" | "declare" | "typeset" | "local" | "readonly" => {
                self.declare(name, arguments)
            }
            "unset" => operands(arguments, &[])
                .iter()
                .for_each(|name| self.set(&name.text, Vec::new())),
            "set" => self.set_options(arguments),
            "shift" => self.shift(
                arguments
                    .first()
                    .map_or(Some(1), |count| count.text.parse().ok()),
            ),
            "trap" => {
                self.analysis.actions.has_unlisted_effects = true;
                self.traps.extend(
                    operands(arguments, &[])
                        .first()
                        .filter(|line| line.text != "-")
                        .cloned(),
                );
            }
            "read" | "mapfile" | "readarray" => {
                let separators = self.with_variables(prefix, |shell| shell.separators());
                self.read(name, arguments, stdin, &separators);
                return flow;
            }
            "printf"
                if arguments.first().is_some_and(|first| first.text == "-v")
                    && arguments.len() > 1 =>
            {
                let value = self.analysis.text(&printf(&arguments[2..]));
                self.set_or_forget(&arguments[1].text, value.map(|value| vec![value]));
            }
            "eval" => {
                let line = joined(operands(arguments, &[]), " ");
                return self.with_variables(prefix, |shell| shell.evaluate(&line, stdin));
            }
            "source" | "." => {
                self.analysis.actions.has_unlisted_effects = true;
                let site = Site::new(&self.state.context, None);
                let script = match (arguments.first(), stdin) {
                    (Some(file), Output::Text(text)) if file.text == "/dev/stdin" => {
                        Some(text.clone())
                    }
                    (file, _) => file.and_then(|file| self.analysis.written_text(file, site)),
                };
                return script.map_or(flow, |script| Flow {
                    exits: false,
                    ..self.evaluate(&script, &Output::Unknown)
                });
            }
            "exit" | "return" | "break" | "continue" => {
                let fails = arguments
                    .first()
                    .is_some_and(|status| status.known && status.text != "0");
                if matches!(name, "exit" | "return") {
                    self.reveals_at_most = self.reveals_at_most.min(if fails {
                        Reveals::Success
                    } else {
                        Reveals::Nothing
                    });
                }
                return Flow {
                    exits: true,
                    ..Flow::silent()
                };
            }
            "alias" | "shopt" | "umask" | "hash" | "enable" => {
                self.analysis.actions.has_unlisted_effects = true
            }
            _ => return flow,
        }
        Flow { certain, ..flow }
    }

    /// Runs `work` with variables that last only as long as it does.
    fn with_variables<T>(
        &mut self,
        variables: &[(String, Word)],
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let hidden: Vec<_> = variables
            .iter()
            .map(|(name, _)| (name, self.state.variables.get(name).cloned()))
            .collect();
        for (name, value) in variables {
            self.store(
                name,
                Some(Variable {
                    values: Rc::new(vec![value.clone()]),
                    exported: true,
                }),
            );
        }
        let result = work(self);
        hidden
            .into_iter()
            .for_each(|(name, variable)| self.store(name, variable));
        result
    }

    /// Runs a function, unless it is already running.
    fn call(&mut self, body: &str, words: &[Word], stdin: &Output) -> Option<Flow> {
        if self
            .calls
            .iter()
            .any(|running| running.name == words[0].text)
        {
            return None;
        }
        let parameters = self.state.parameters.replace(Rc::new(words.to_vec()));
        self.calls.push(FunctionCall {
            name: words[0].text.clone(),
            hidden: Vec::new(),
        });
        let flow = self.source(body, stdin);
        let hidden = self.calls.pop()?.hidden;
        hidden
            .into_iter()
            .rev()
            .for_each(|(name, variable)| self.store(&name, variable));
        self.state.parameters = parameters;
        Some(Flow {
            exits: flow.exits && body.contains("exit") && !body.contains("return"),
            ..flow
        })
    }

    /// Notes what `name` was before `builtin` declares it, if that makes it local to a function.
    pub fn declare_local(&mut self, builtin: &str, name: &str) {
        if let Some(FunctionCall { hidden, .. }) = self
            .calls
            .last_mut()
            .filter(|_| !matches!(builtin, "export" | "readonly"))
        {
            hidden.push((name.to_owned(), self.state.variables.get(name).cloned()));
        }
    }

    /// Plain assignments among the arguments have been made already, and may be arrays.
    fn declare(&mut self, builtin: &str, arguments: &[Word]) {
        self.analysis.actions.has_unlisted_effects = true;
        let exports = builtin == "export" || has_option(arguments, 'x');
        for argument in operands(arguments, &[]) {
            let (name, value) = assignment(argument)
                .map_or((argument.text.as_str(), None), |(name, value)| {
                    (name, Some(value))
                });
            let earlier = self.variable(name);
            let values = match value {
                Some(value)
                    if earlier
                        .as_ref()
                        .is_none_or(|earlier| joined(earlier.iter(), " ").text != value.text) =>
                {
                    Some(Rc::new(vec![value]))
                }
                _ => earlier,
            };
            if let Some(values) = values.filter(|_| is_variable_name(name)) {
                let exported = exports
                    || self
                        .state
                        .variables
                        .get(name)
                        .is_some_and(|variable| variable.exported);
                self.store(name, Some(Variable { values, exported }));
            }
        }
    }

    fn set_options(&mut self, mut arguments: &[Word]) {
        while let Some(option) = arguments.split_off_first() {
            let on = option.text.starts_with('-');
            if option.text == "--" || !option.text.starts_with(['-', '+']) {
                let first = [Word::unknown("$0")]
                    .into_iter()
                    .chain((option.text != "--").then(|| option.clone()));
                self.state.parameters =
                    Some(Rc::new(first.chain(arguments.iter().cloned()).collect()));
                return;
            }
            let long = option
                .text
                .ends_with('o')
                .then(|| arguments.split_off_first())
                .flatten()
                .map(|name| name.text.as_str());
            if option.text.contains('e') || long == Some("errexit") {
                self.state.exits_on_error = on;
            }
            if long == Some("pipefail") {
                self.state.pipefail = on;
            }
        }
    }

    fn shift(&mut self, count: Option<usize>) {
        let parameters = self.state.parameters.take().zip(count);
        let affordable = parameters.filter(|(words, _)| self.analysis.spend(cost(words.iter())));
        self.state.parameters = affordable.map(|(words, count)| {
            Rc::new(
                words
                    .iter()
                    .take(1)
                    .chain(words.iter().skip(1).skip(count))
                    .cloned()
                    .collect(),
            )
        });
    }

    fn set_or_forget(&mut self, name: &str, values: Option<Vec<Word>>) {
        self.set(
            name,
            values.unwrap_or_else(|| vec![Word::unknown(format!("${{{name}}}"))]),
        );
    }

    fn read(&mut self, builtin: &str, arguments: &[Word], stdin: &Output, separators: &str) {
        let with_value: &[char] = if builtin == "read" {
            &['d', 'n', 'N', 'p', 't', 'u']
        } else {
            &['d', 'n', 'O', 's', 'u']
        };
        let reply = [Word::known(if builtin == "read" {
            "REPLY"
        } else {
            "MAPFILE"
        })];
        let names = Some(operands(arguments, with_value))
            .filter(|names| !names.is_empty())
            .unwrap_or(&reply);
        let text = self
            .analysis
            .text(stdin)
            .filter(|_| !has_option(arguments, 'u'));
        let is_separator = |next: char| separators.contains(next);
        let first_line = text
            .as_ref()
            .map(|text| derived(text, text.text.lines().next().unwrap_or_default()));
        if builtin != "read" || has_option(arguments, 'a') {
            let split = |text: &Word, by: &dyn Fn(char) -> bool| {
                text.text
                    .split(by)
                    .filter(|item| !item.is_empty())
                    .take(limits::BRACE_WORDS)
                    .map(|item| piece(text, item))
                    .collect()
            };
            let values = match builtin {
                "read" => first_line.map(|line| split(&line, &is_separator)),
                _ => text.map(|text| split(&text, &|next| next == '\n')),
            };
            return self.set_or_forget(&names[0].text, values);
        }
        let mut rest = first_line
            .as_ref()
            .map(|line| line.text.trim_matches(is_separator));
        for (index, name) in names.iter().enumerate() {
            let split = rest.map(|rest| {
                rest.split_once(is_separator)
                    .filter(|_| index + 1 < names.len())
                    .unwrap_or((rest, ""))
            });
            rest = split.map(|(_, rest)| rest.trim_start_matches(is_separator));
            let value = first_line
                .as_ref()
                .zip(split)
                .map(|(line, (value, _))| vec![derived(line, value)]);
            self.set_or_forget(&name.text, value);
        }
    }

    /// Returns whether it is certain to succeed.
    fn change_folder(&mut self, builtin: &str, operand: Option<&Word>) -> bool {
        let first =
            |values: Option<Rc<Vec<Word>>>| values.and_then(|values| values.first().cloned());
        let target = match operand {
            _ if builtin == "popd" => self.state.pushed.pop().flatten().map(Word::known),
            Some(dash) if dash.text == "-" => self.state.previous.clone().map(Word::known),
            Some(folder) => Some(folder.clone()),
            None if builtin == "cd" => first(self.variable("HOME")),
            None => None,
        };
        let target = target.unwrap_or_default();
        if self.state.context.remote {
            let folder = Site::new(&self.state.context, None).remote_path(&target.text);
            let is_usable = !target.text.is_empty() && folder.len() <= limits::PATH_BYTES;
            self.state.context.remote_cwd = is_usable.then_some(folder);
            return false;
        }
        let before = self.state.context.cwd.clone();
        if !self.analysis.spend(
            before
                .iter()
                .map(|cwd| limits::path_cost(cwd))
                .sum::<usize>()
                + target.text.len(),
        ) {
            return false;
        }
        if builtin == "pushd" && self.state.pushed.len() < limits::DEPTH {
            self.state.pushed.push(before.clone());
        }
        let site = Site::new(&self.state.context, None);
        let from = |cwd: Option<&str>| {
            Site { cwd, ..site }
                .path(&target)
                .filter(|folder| folder.len() <= limits::PATH_BYTES)
        };
        let is_there = |folder: &String| {
            path::is_within(&self.analysis.places.cwd, folder) || self.analysis.disk.is_dir(folder)
        };
        let after = from(before.as_deref());
        let certain = after.as_ref().is_some_and(is_there);
        let moved = |cwd: &String| {
            from(Some(cwd))
                .filter(|folder| is_there(folder) || !certain && Some(folder) == after.as_ref())
        };
        let stays = |cwd: &&String| !certain && !from(Some(cwd)).as_ref().is_some_and(is_there);
        let fallbacks: Vec<String> = self.state.fallbacks.iter().filter_map(moved).collect();
        let stuck = self
            .state
            .fallbacks
            .iter()
            .filter(|cwd| moved(cwd).is_none() || stays(cwd));
        self.state.if_failed = before
            .iter()
            .filter(|_| !certain)
            .chain(stuck)
            .cloned()
            .collect();
        (self.state.previous, self.state.context.cwd) = (before, after);
        self.state.fallbacks.clear();
        self.state.add_fallbacks(fallbacks);
        certain && self.state.if_failed.is_empty()
    }
}

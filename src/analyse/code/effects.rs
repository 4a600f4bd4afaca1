//! What a call in other code comes to: file operations, commands, or a path.

use super::calls::Effect;
use super::reader::Reader;
use super::value::Value;
use crate::analyse::analysis::{cost, derived, joined, piece};
use crate::analyse::files::Site;
use crate::analyse::invoke::Call;
use crate::analyse::output::Output;
use crate::model::{Reveals, Role, Word, path};

impl Reader<'_, '_, '_> {
    /// `recursive` says whether the arguments mention that word.
    pub fn apply(
        &mut self,
        effect: Effect,
        receiver: Option<Value>,
        arguments: &[Value],
        recursive: bool,
    ) -> Value {
        let receiver =
            receiver.filter(|receiver| !matches!(receiver, Value::Other(name) if !name.is_empty()));
        let is_path =
            |receiver: &&Value| !matches!(receiver, Value::Other(_)) || arguments.is_empty();
        let operands: Vec<&Value> = receiver
            .as_ref()
            .filter(is_path)
            .into_iter()
            .chain(arguments)
            .collect();
        let Some(first) = operands.first() else {
            return self.constant(effect);
        };
        let context = self.call.context;
        let site = Site::new(context, Some(self.command));
        match effect {
            Effect::File(_)
            | Effect::DeleteTree
            | Effect::Remove
            | Effect::Open
            | Effect::Transfer(_)
            | Effect::Run
                if self.is_rehearsal => {}
            Effect::File(Role::Delete) if self.language == Role::Perl => {
                operands
                    .iter()
                    .for_each(|files| self.access(Role::Delete, files, site));
            }
            Effect::File(role) => self.access(role, first, site),
            Effect::DeleteTree => self.access(
                Role::Delete,
                first,
                Site {
                    recursive: true,
                    ..site
                },
            ),
            Effect::Remove => self.access(Role::Delete, first, Site { recursive, ..site }),
            Effect::Open => self.open(&operands, site),
            Effect::Transfer(how) => {
                let destination = self.at_home(
                    &operands
                        .get(1)
                        .map(|value| value.word())
                        .unwrap_or_default(),
                );
                for source in first.words() {
                    let source = self.at_home(&source);
                    self.analysis.transfer(
                        (how, &source),
                        (Role::Destination, &destination),
                        Site {
                            recursive: true,
                            ..site
                        },
                    );
                }
            }
            Effect::Run => self.run(&operands),
            Effect::Join => return self.join(&operands),
            Effect::Split => {
                let Value::Text(text) = first else {
                    return Value::default();
                };
                let words = shlex::split(&text.text).filter(|_| operands.len() == 1);
                return words.map_or_else(Value::default, |words| {
                    Value::List(words.iter().map(|word| piece(text, word)).collect())
                });
            }
            Effect::Variable => {
                let name = if let Value::Other(name) = first {
                    name.clone()
                } else {
                    first.word().text
                };
                return self.variable(&name);
            }
            Effect::Import => {
                return Value::Other(first.word().text.trim_start_matches("node:").to_owned());
            }
            // Which of a whole folder's files a condition picks cannot be told.
            Effect::List { .. } | Effect::Walk if self.has_conditions => {}
            Effect::Walk => {
                let root = site.path(&self.at_home(&first.word())).map(Word::known);
                return root.map_or_else(Value::default, |root| {
                    Value::List(self.analysis.named_under(&root, "*", site))
                });
            }
            Effect::Glob | Effect::DeepGlob | Effect::List { .. }
                if matches!(first, Value::Text(_)) && !context.remote =>
            {
                return Value::List(self.matches(effect, &operands, site));
            }
            Effect::Glob | Effect::DeepGlob | Effect::List { .. } | Effect::Each => {}
            Effect::Home | Effect::Cwd | Effect::Temp => return self.constant(effect),
        }
        Value::default()
    }

    /// One path, or one for each item if the last part is a list.
    fn join(&mut self, operands: &[&Value]) -> Value {
        let Some((last, leading)) = operands.split_last() else {
            return Value::default();
        };
        let leading: Vec<Word> = leading
            .iter()
            .map(|part| self.at_home(&part.word()))
            .collect();
        let mut paths = Vec::new();
        for last in last.words() {
            if !self.analysis.spend(cost(&leading) + last.text.len()) {
                return Value::default();
            }
            let restarts = self.language == Role::Python && last.text.starts_with('/');
            paths.push(joined(
                leading
                    .iter()
                    .filter(|_| !restarts)
                    .chain([&self.at_home(&last)]),
                "/",
            ));
        }
        if matches!(last, Value::List(_)) {
            Value::List(paths)
        } else {
            Value::Text(paths.remove(0))
        }
    }

    /// The files that a glob or a listing yields.
    fn matches(&mut self, effect: Effect, operands: &[&Value], site: Site) -> Vec<Word> {
        let texts = operands
            .iter()
            .take(2)
            .filter(|part| matches!(part, Value::Text(_)));
        let mut parts: Vec<Word> = texts.map(|part| self.at_home(&part.word())).collect();
        match effect {
            Effect::DeepGlob => parts.insert(1, Word::known("**")),
            Effect::List { .. } => parts.splice(1.., [Word::known("*")]).for_each(drop),
            _ => {}
        }
        let pattern = joined(&parts, "/");
        let found = self.analysis.glob(&pattern, &pattern.text, site.cwd);
        let name = |file: Word| derived(&file, path::file_name(&file.text));
        if effect == (Effect::List { names: true }) {
            found.into_iter().map(name).collect()
        } else {
            found
        }
    }

    fn constant(&self, effect: Effect) -> Value {
        match effect {
            Effect::Home => self.variable("HOME"),
            Effect::Cwd | Effect::Join => Value::Text(Word::known(".")),
            Effect::Temp => Value::Text(Word::known("/tmp/tmp.XXXXXX")),
            _ => Value::default(),
        }
    }

    fn variable(&self, name: &str) -> Value {
        let context = self.call.context;
        let set = context
            .env
            .iter()
            .rfind(|(set, _)| set == name)
            .map(|(_, value)| value.clone());
        let inherited = || match name {
            _ if context.remote => None,
            "HOME" => self.analysis.places.home.clone(),
            _ => self.analysis.world.env(name),
        };
        Value::Text(
            set.or_else(|| inherited().map(Word::known))
                .unwrap_or_else(|| Word::unknown(format!("${{{name}}}"))),
        )
    }

    /// Code that writes `~` means home, whether or not it remembers to expand it.
    fn at_home(&self, word: &Word) -> Word {
        match word
            .text
            .strip_prefix('~')
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))
        {
            Some(rest) => joined([&self.variable("HOME").word(), &derived(word, rest)], ""),
            None => word.clone(),
        }
    }

    fn access(&mut self, role: Role, files: &Value, site: Site) {
        for file in files.words() {
            self.analysis.access(role, &self.at_home(&file), site);
        }
    }

    fn open(&mut self, operands: &[&Value], site: Site) {
        let text = |index: usize| {
            operands
                .get(index)
                .map(|value| value.word())
                .unwrap_or_default()
        };
        if self.language != Role::Perl {
            let mode = text(1);
            let role = match mode
                .value()
                .filter(|mode| mode.len() <= 3)
                .unwrap_or_default()
            {
                mode if mode.contains('w') => Role::Write,
                mode if mode.contains('a') => Role::Append,
                mode if mode.contains('x') => Role::Touch,
                mode if mode.contains('+') => Role::Edit,
                _ => Role::Read,
            };
            return self.access(role, operands[0], site);
        }
        // Perl has the handle first, and then the mode, with the file either after it or in it.
        let mode = text(1);
        let file = if operands.len() > 2 {
            text(2)
        } else {
            derived(&mode, mode.text.trim_matches(['<', '>', '+', '|', ' ']))
        };
        match mode.text.trim() {
            mode if mode.contains('|') => self.run(&[&Value::Text(file)]),
            mode if mode.starts_with(">>") => self.access(Role::Append, &Value::Text(file), site),
            mode if mode.starts_with('>') => self.access(Role::Write, &Value::Text(file), site),
            _ => self.access(Role::Read, &Value::Text(file), site),
        }
    }

    fn run(&mut self, operands: &[&Value]) {
        let mut context = self.call.context.clone();
        context.reveals = Reveals::Nothing;
        let call = Call {
            context: &context,
            stdin: &Output::Unknown,
            ..self.call
        };
        let lists_arguments = matches!(self.language, Role::Ruby | Role::Perl);
        let words: Vec<Word> = match operands {
            [Value::List(words), ..] => words.clone(),
            [Value::Text(program), Value::List(arguments), ..] => {
                [std::slice::from_ref(program), arguments].concat()
            }
            [Value::Text(program), _, ..] if lists_arguments && !program.text.contains(' ') => {
                operands.iter().map(|word| word.word()).collect()
            }
            [Value::Text(line), ..] => {
                self.analysis.shell(line, &[], call);
                return;
            }
            _ => return,
        };
        match words.as_slice() {
            [line] => self.analysis.shell(line, &[], call),
            words => self.analysis.run(Call { words, ..call }),
        };
    }
}

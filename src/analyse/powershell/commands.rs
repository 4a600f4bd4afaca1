//! One command: whether its name is a function, a cmdlet, a command of cmd or a program, and what that is handed.

use super::Shell;
use super::binding::{Bindings, Bound, Given};
use super::flow::Flow;
use super::paths::has_wildcard;
use super::tree::{Argument, Block, Expression};
use super::values::{Item, Value, known, size, unknown};
use crate::analyse::analysis::{Context, joined};
use crate::analyse::files::Site;
use crate::analyse::grammar::Grammar;
use crate::analyse::invoke::Call;
use crate::analyse::limits;
use crate::analyse::options::Reading;
use crate::analyse::output::Output;
use crate::model::{CMD_NAMES, CommandOption, Op, POWERSHELL_NAMES, Role, Syntax, Word};

/// A name that starts with one of these and a dash is a cmdlet's, even if no table declares it.
const VERBS: &str = "add clear close compress connect convert convertfrom convertto copy disable disconnect dismount edit \
    enable enter expand export find format get grant import initialize install invoke measure mount move new out publish \
    read receive register remove rename repair reset resize resolve restart restore resume revoke save select send set \
    show start stop suspend sync test uninstall unpublish unregister update wait write";

/// A command whose words have been evaluated.
#[derive(Clone)]
pub struct Ready<'t> {
    pub name: Word,
    pub given: Vec<Given>,
    pub input: Option<Value>,
    pub text: &'t str,
}

impl Shell<'_, '_> {
    pub fn command(
        &mut self,
        name: &Expression,
        arguments: &[Argument],
        in_this_scope: bool,
        text: &str,
        input: Option<Value>,
    ) -> Flow {
        let name = self.value(name);
        if let [Item::Script(script)] = name.as_slice() {
            let given = self.arguments(arguments, false);
            return self.call(script, given, input, in_this_scope);
        }
        let name = self.text(&name);
        if let Some(function) = self.functions.get(&name.text.to_lowercase()).cloned() {
            let given = self.arguments(arguments, false);
            return self.call(&function, given, input, in_this_scope);
        }
        let is_program = self.is_cmd || self.own_grammar(&name).is_none();
        let ready = Ready {
            name,
            given: self.arguments(arguments, is_program && !self.is_cmd),
            input,
            text,
        };
        let again = self.fallback.clone().map(|cwd| (cwd, ready.clone()));
        let first_file = self.analysis.actions.files.len();
        let flow = self.execute(ready);
        let destroys = self.analysis.actions.files[first_file..]
            .iter()
            .any(|file| matches!(file.op, Op::Delete | Op::Move));
        if let Some((cwd, ready)) = again.filter(|_| destroys) {
            let (here, fallback) = (self.context.cwd.replace(cwd), self.fallback.take());
            self.execute(ready);
            (self.context.cwd, self.fallback) = (here, fallback);
        }
        flow
    }

    fn arguments(&mut self, arguments: &[Argument], is_for_program: bool) -> Vec<Given> {
        let mut given = Vec::new();
        for argument in arguments {
            match argument {
                Argument::Parameter(name, value) => {
                    self.analysis.spend(name.len());
                    given.push(Given::Name(
                        name.clone(),
                        value.as_ref().map(|value| self.value(value)),
                    ));
                }
                Argument::Splat(name) => {
                    for item in self.variable(name) {
                        given.extend(self.splat(item));
                    }
                }
                Argument::Value(expression) if is_for_program => {
                    given.push(Given::Value(self.for_program(expression)))
                }
                Argument::Value(expression) => given.push(Given::Value(self.value(expression))),
            }
        }
        given
    }

    fn splat(&mut self, item: Item) -> Vec<Given> {
        match item {
            Item::Table(table)
                if self.analysis.spend(
                    table
                        .iter()
                        .map(|(key, value)| key.len() + size(value) + 1)
                        .sum(),
                ) =>
            {
                table
                    .iter()
                    .map(|(name, value)| Given::Name(format!("-{name}"), Some(value.clone())))
                    .collect()
            }
            Item::Text(word) if word.known && word.text.starts_with('-') => {
                vec![Given::Name(word.text, None)]
            }
            item => vec![Given::Value(vec![item])],
        }
    }

    /// A program gets `a,b` as one word. Unquoted wildcards are expanded, by PowerShell or, on Windows, by the program.
    fn for_program(&mut self, expression: &Expression) -> Value {
        let value = self.value(expression);
        let words = match (expression, value.as_slice()) {
            (Expression::List(_), _) => vec![joined(&self.words(&value), ",")],
            (Expression::Bare(_) | Expression::Joined(_), [Item::Text(word)]) => {
                self.expanded_for_program(word)
            }
            _ => return value,
        };
        words.into_iter().map(Item::Text).collect()
    }

    fn expanded_for_program(&mut self, word: &Word) -> Vec<Word> {
        let is_pattern = has_wildcard(&word.text)
            && !word.text.contains([' ', '\n'])
            && !word.text.starts_with('-');
        let found = if is_pattern {
            self.paths(&[Item::Text(word.clone())])
        } else {
            Vec::new()
        };
        let is_expanded = found
            .first()
            .is_some_and(|first| first.sweeps_folder || !has_wildcard(&first.text));
        if is_expanded {
            found
        } else {
            vec![self.with_home(word.clone())]
        }
    }

    /// The tables of a command that belongs to this shell, and not to a program.
    fn own_grammar(&self, name: &Word) -> Option<Grammar> {
        let programs = self.analysis.programs;
        let typed = name.value()?;
        let typed = typed
            .split_once('\\')
            .filter(|(module, _)| module.starts_with("Microsoft."))
            .map_or(typed, |(_, name)| name);
        let lower = typed.to_lowercase();
        let names = if self.is_cmd {
            CMD_NAMES
        } else {
            POWERSHELL_NAMES
        };
        let mut grammar = Grammar::new(names, programs);
        if grammar.descend(&lower, programs) {
            if grammar.typed.take().is_none() {
                grammar.name.clone_from(&lower);
            }
            grammar.typed = Some(lower).filter(|lower| !lower.eq_ignore_ascii_case(&grammar.name));
            return Some(grammar);
        }
        let (verb, noun) = lower.split_once('-').filter(|_| !self.is_cmd)?;
        let is_cmdlet =
            VERBS.split(' ').any(|known| known == verb) && noun.chars().all(char::is_alphanumeric);
        is_cmdlet.then(|| Grammar::new(typed, programs))
    }

    pub fn execute(&mut self, ready: Ready) -> Flow {
        match self.own_grammar(&ready.name) {
            Some(grammar) if self.is_cmd => self.cmd_command(grammar, ready),
            Some(grammar) => self.cmdlet(grammar, ready),
            None => self.program(ready),
        }
    }

    pub fn context_of_command(&self) -> Context {
        Context {
            env: self.environment(),
            ..self.context.clone()
        }
    }

    fn all_words(&mut self, name: Word, given: Vec<Given>) -> Vec<Word> {
        let arguments: Value = given.into_iter().flat_map(Given::into_value).collect();
        std::iter::once(name)
            .chain(self.words(&arguments))
            .collect()
    }

    pub fn program(
        &mut self,
        Ready {
            name,
            mut given,
            input,
            text,
        }: Ready,
    ) -> Flow {
        // `pwsh { … }` is short for `pwsh -Command { … }`.
        let is_block = |one: &Given| matches!(one, Given::Value(value) if matches!(value[..], [Item::Script(_)]));
        if let Some(at) = given
            .iter()
            .position(is_block)
            .filter(|_| name.text.to_lowercase().contains("pwsh"))
            && !matches!(given[..at].last(), Some(Given::Name(option, _)) if option.to_lowercase().starts_with("-c"))
        {
            given.insert(at, Given::Name("-Command".to_owned(), None));
        }
        let is_script = name.text.to_lowercase().ends_with(".ps1");
        let script = self.path(&name).filter(|_| is_script);
        let code = script.and_then(|file| {
            self.analysis
                .written_text(&file, Site::new(&self.context, None))
        });
        let mut words = self.all_words(self.with_home(name), given.clone());
        if self.is_cmd {
            let arguments = words.split_off(1);
            words.extend(
                arguments
                    .iter()
                    .flat_map(|word| self.expanded_for_program(word))
                    .collect::<Vec<_>>(),
            );
        }
        let stdin = input.map_or(Output::Unknown, |input| self.as_output(&input));
        let outcome = self.analysis.run(Call {
            words: &words,
            text,
            stdin: &stdin,
            context: &self.context_of_command(),
        });
        match code {
            Some(code) => self.source(&code, given),
            None => Flow {
                output: self.lines_of(&outcome.output),
                succeeded: outcome.succeeded,
            },
        }
    }

    fn cmd_command(
        &mut self,
        grammar: Grammar,
        Ready {
            name, given, text, ..
        }: Ready,
    ) -> Flow {
        let mut words = self.all_words(name, given);
        let is_option = |word: &Word| {
            word.text.starts_with('/') && word.text.split('/').all(|part| part.len() < 5)
        };
        let (options, operands): (Vec<Word>, Vec<Word>) =
            words.split_off(1).into_iter().partition(is_option);
        let is_recursive = options
            .iter()
            .any(|option| option.text.to_lowercase().contains("/s"));
        words.extend(options);
        let name = grammar.name.clone();
        for operand in &operands {
            words.extend(match name.as_str() {
                "del" | "erase" => self.deleted_by_del(operand, is_recursive),
                _ => self.paths(&[Item::Text(operand.clone())]),
            });
        }
        if let ("ren" | "rename", [_, old, new]) = (name.as_str(), words.as_mut_slice()) {
            *new = joined([&*old, &*new], "/../");
        }
        let reading = Reading::of_windows_program(grammar, &words[1..], self.analysis.programs);
        let call = Call {
            words: &words,
            text,
            stdin: &Output::Unknown,
            context: &self.context_of_command(),
        };
        let succeeded = self.analysis.run_as(call, Some(reading)).succeeded;
        match name.as_str() {
            "cd" | "chdir" | "pushd" if !operands.is_empty() => {
                self.change_folder(self.path(&joined(&operands, " ")), name == "pushd", false);
            }
            "popd" => self.pop_folder(),
            _ => {}
        }
        Flow {
            output: unknown(),
            succeeded,
        }
    }

    /// Records a cmdlet and its file operations. Returns its index if it does anything, and where its scripts run.
    pub fn record(
        &mut self,
        grammar: Grammar,
        bindings: &Bindings,
        text: &str,
    ) -> (Option<usize>, bool) {
        let positional = grammar.positional().to_vec();
        let words = [Word::known(&grammar.name)];
        let mut reading = Reading::new(grammar, &[], self.analysis.programs);
        for Bound { spec, value } in &bindings.bound {
            let role = spec.role.role;
            // Files that are only passed along are not looked up.
            let is_lazy = |value: &Value| {
                role == Role::Value && value.iter().any(|item| matches!(item, Item::Children(_)))
            };
            let shown = value.as_ref().map(|value| {
                if is_lazy(value) {
                    unknown()
                } else {
                    value.clone()
                }
            });
            let shown = shown.map(|value| self.words(&value));
            for word in shown
                .iter()
                .flatten()
                .map(Some)
                .chain(shown.is_none().then_some(None))
            {
                let index = reading.options.len();
                reading.options.push(CommandOption {
                    spellings: spec.spellings.clone(),
                    value: word.cloned(),
                });
                let meant = match word {
                    Some(word) if role.is_switch() || role == Role::Value => vec![word.clone()],
                    Some(word) => self.paths(&[Item::Text(word.clone())]),
                    None => Vec::from_iter(role.is_switch().then(Word::default)),
                };
                self.analysis
                    .spend(spec.spellings.len() * limits::WORD_COST);
                reading
                    .values
                    .extend(meant.into_iter().map(|word| (index, role, word)));
            }
        }
        for name in &positional {
            let given = reading
                .options
                .iter()
                .filter(|option| option.is(name.trim_end_matches("...")));
            reading
                .operands
                .extend(given.filter_map(|option| option.value.clone()));
        }
        reading.operands.extend(self.words(&bindings.loose));
        let is_remote = reading.grammar.meaning(&reading.options).remote;
        let call = Call {
            words: &words,
            text,
            stdin: &Output::Unknown,
            context: &self.context_of_command(),
        };
        (
            self.analysis.run_as(call, Some(reading)).succeeded,
            is_remote,
        )
    }

    /// A .NET method is a command if a table declares it.
    pub fn declared_method(&self, name: &str) -> Option<Grammar> {
        self.own_grammar(&Word::known(name))
            .filter(|grammar| grammar.has(Syntax::PowerShell))
    }

    /// A statement such as `$env:TOKEN` prints its value, as `Write-Output` would.
    pub fn note_shown_variables(&mut self, block: &Block) {
        for (expression, text) in block.iter().filter_map(|statement| statement.expression()) {
            let is_plain = matches!(expression, Expression::Variable(_) | Expression::Joined(_));
            if is_plain && text.as_str().to_lowercase().contains("env:") {
                let given = vec![Given::Value(known(text.as_str()))];
                self.execute(Ready {
                    name: Word::known("Write-Output"),
                    given,
                    input: None,
                    text: text.as_str(),
                });
            }
        }
    }
}

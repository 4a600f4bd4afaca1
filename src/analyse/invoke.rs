//! From one command's expanded words to what it does: the command itself, its files, and what it runs in turn.
//!
//! Nothing here knows how the words were written, so every shell's front end ends in [`Analysis::run`].

use super::analysis::{Analysis, Context, cost, derived, joined, piece, shell_line};
use super::grammar::Grammar;
use super::limits;
use super::options::Reading;
use super::output::Output;
use super::plan::Plan;
use crate::model::{Command, Role, Syntax, Word};

/// A command about to run.
#[derive(Clone, Copy)]
pub struct Call<'c> {
    /// The program, then its arguments.
    pub words: &'c [Word],
    /// The command as written.
    pub text: &'c str,
    pub stdin: &'c Output,
    pub context: &'c Context,
}

/// What came of a command, or of several.
#[derive(Default)]
pub struct Outcome {
    pub output: Output,
    /// The last command that has succeeded if the whole has.
    pub succeeded: Option<usize>,
}

impl Analysis<'_> {
    pub fn run(&mut self, call: Call) -> Outcome {
        self.run_as(call, None)
    }

    /// `reading` is given for a command that its shell reads itself, such as a cmdlet.
    pub fn run_as(&mut self, call: Call, reading: Option<Reading>) -> Outcome {
        let Context { via, env, .. } = call.context;
        let copied = cost(call.words)
            + cost(env.iter().map(|(_, value)| value))
            + via.len() * limits::WORD_COST;
        // An option can bear on every other word.
        let read = call
            .words
            .iter()
            .filter(|word| word.text.starts_with('-'))
            .count()
            * call.words.len();
        if call.words.is_empty()
            || !self.spend(limits::COMMAND_COST + call.text.len() + copied + read)
            || !self.enter()
        {
            return Outcome::default();
        }
        let outcome = self.run_program(call, reading);
        self.leave();
        outcome
    }

    fn run_program(&mut self, call: Call, reading: Option<Reading>) -> Outcome {
        let (typed, arguments) = (&call.words[0], &call.words[1..]);
        let program = self.program_name(typed);
        let grammar = Grammar::new(&program.text, self.programs);
        if reading.is_none() && grammar.has(Syntax::PowerShell) && typed.text == grammar.key {
            return self.wrapped_cmdlet(call);
        }
        let mut command = Command {
            ignores_case: self.places.ignore_case || reading.is_some(),
            program_path: typed.text.contains(['/', '\\']).then(|| typed.text.clone()),
            env: call.context.env.clone(),
            text: call.text.to_owned(),
            via: call.context.via.clone(),
            cwd: call.context.cwd.clone(),
            requires: call.context.requires,
            reveals: call.context.reveals,
            program,
            ..Command::default()
        };
        if grammar.key == "find" {
            return self.find(command, call);
        }
        let mut reading = reading.unwrap_or_else(|| {
            if grammar.has(Syntax::Windows) {
                Reading::of_windows_program(grammar, arguments, self.programs)
            } else {
                Reading::new(grammar, arguments, self.programs)
            }
        });
        let mut plan = Plan::new(&mut reading);
        // Such a setting, like a variable, can make the program run another.
        self.actions.has_unlisted_effects |= plan.words(Role::Alias).next().is_some();
        let redefined = reading
            .first_operand
            .and_then(|at| redefinition(&plan, call.words, at + 1));
        command.inert = plan.inert;
        plan.index = self.add_command(command, reading);
        if plan.inert {
            return Outcome::default();
        }
        let site = plan.site(call.context);
        let cwd = self.touch_files(&plan, site);
        let own = Outcome {
            output: self.printed(&plan, call, site),
            succeeded: Some(plan.index),
        };
        if !plan.remote {
            self.actions.commands[plan.index].cwd.clone_from(&cwd);
        }
        let has_roles = !plan.wrapped.is_empty() || plan.stdin.is_some() || !plan.roles.is_empty();
        if !has_roles && !plan.detached && !typed.text.contains(['/', '$']) {
            return own;
        }
        let inner = plan.inner_context(call.context, cwd);
        let ran = match redefined {
            Some(Redefined::Words(words)) => {
                return self.run(Call {
                    words: &words,
                    ..call
                });
            }
            Some(Redefined::Shell(line)) => Some(self.shell(
                &line,
                &[],
                Call {
                    context: &inner,
                    ..call
                },
            )),
            None => self.run_nested(
                &plan,
                Call {
                    context: &inner,
                    ..call
                },
                site,
            ),
        };
        match ran {
            Some(ran) if plan.detached => Outcome {
                output: ran.output,
                ..own
            },
            Some(ran) => Outcome {
                succeeded: ran.succeeded.or(own.succeeded),
                ..ran
            },
            None => own,
        }
    }

    /// `/usr/bin/git`, `git.exe` and `prisma@5` without their trimmings.
    fn program_name(&self, typed: &Word) -> Word {
        let file = typed.text.rsplit(['/', '\\']).next().unwrap_or_default();
        let is_suffix = |suffix: &str| {
            ["exe", "cmd", "bat", "com"]
                .iter()
                .any(|known| suffix.eq_ignore_ascii_case(known))
        };
        let stem = file
            .rsplit_once('.')
            .filter(|(_, suffix)| is_suffix(suffix))
            .map(|(stem, _)| stem);
        let name = stem.unwrap_or(file);
        let name = name
            .split('@')
            .next()
            .filter(|name| !name.is_empty())
            .unwrap_or(name);
        let is_whole =
            typed.known || (file.len() < typed.text.len() && !name.contains([')', '}', ' ']));
        let mut name = if is_whole {
            piece(typed, name)
        } else {
            Word::unknown(&typed.text)
        };
        if (self.places.ignore_case || stem.is_some())
            && name.known
            && self.programs.get(&name.text).is_none()
        {
            let lower = name.text.to_lowercase();
            name.text = if self.programs.get(&lower).is_some() {
                lower
            } else {
                name.text
            };
        }
        name
    }

    /// Lists the command, after the form in which it was typed if that was an alias, and returns its index.
    fn add_command(&mut self, mut command: Command, reading: Reading) -> usize {
        let Reading {
            grammar,
            mut options,
            env,
            operands,
            rest,
            ..
        } = reading;
        options.retain(|option| !option.spellings.is_empty());
        command.options = options;
        command.words = if env.is_empty() {
            operands
        } else {
            [env, operands].concat()
        };
        command.words.extend(rest);
        let named = |mut command: Command, name: &str| {
            if command.program.known && name != command.program.text {
                let mut words = name.split(' ').map(Word::known);
                command.program = words.next().unwrap_or_default();
                command.subcommands = name.matches(' ').count();
                command.words.splice(..0, words);
            }
            command
        };
        if let Some(typed) = grammar.typed {
            self.actions.commands.push(named(command.clone(), &typed));
        }
        self.actions.commands.push(named(command, &grammar.name));
        self.actions.commands.len() - 1
    }
}

enum Redefined {
    Words(Vec<Word>),
    Shell(Word),
}

/// What runs in place of `words[at]`, if an option of the command defines that as an alias.
fn redefinition(plan: &Plan, words: &[Word], at: usize) -> Option<Redefined> {
    let definition = |setting: &Word| {
        let (name, text) = setting.text.strip_prefix("alias.")?.split_once('=')?;
        name.eq_ignore_ascii_case(&words[at].text)
            .then(|| derived(setting, text))
    };
    let text = plan.words(Role::Alias).filter_map(definition).last()?;
    Some(match text.text.strip_prefix('!') {
        Some(line) => Redefined::Shell(joined(
            [&derived(&text, line), &shell_line(&words[at + 1..])],
            " ",
        )),
        None => {
            let expansion: Vec<Word> = shlex::split(&text.text)?
                .iter()
                .map(|word| piece(&text, word))
                .collect();
            Redefined::Words([&words[..at], &expansion, &words[at + 1..]].concat())
        }
    })
}

//! From one command's expanded words to what it does: the command itself, its files, and what it runs in turn.
//!
//! Nothing here knows how the words were written, so every shell's front end ends in [`Analysis::run`].

use super::analysis::{Analysis, Context, assignment, cost, derived, joined, piece, shell_line};
use super::files::Site;
use super::grammar::Grammar;
use super::limits;
use super::options::{Reading, operand_role};
use super::output::Output;
use crate::model::{Command, Reveals, Role, Syntax, Word, path};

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

/// A command's words with their roles, and what else its tables say.
pub struct Plan {
    /// The name of its table, such as `docker exec`.
    pub key: String,
    /// Its index among the commands.
    pub index: usize,
    /// The values of options, then the operands.
    pub roles: Vec<(Role, Word)>,
    /// The command that it wraps.
    pub wrapped: Vec<Word>,
    pub stdin: Option<Role>,
}

impl Plan {
    pub fn words(&self, wanted: Role) -> impl Iterator<Item = &Word> {
        self.roles.iter().filter(move |(role, _)| *role == wanted).map(|(_, word)| word)
    }

    fn has(&self, switch: Role) -> bool {
        self.words(switch).any(|value| !matches!(value.text.as_str(), "none" | "false" | "no" | "0"))
    }
}

impl Analysis<'_> {
    pub fn run(&mut self, call: Call) -> Outcome {
        let Context { via, env, .. } = call.context;
        let copied = cost(call.words) + cost(env.iter().map(|(_, value)| value)) + via.len() * limits::WORD_COST;
        // An option can bear on every other word.
        let read = call.words.iter().filter(|word| word.text.starts_with('-')).count() * call.words.len();
        if call.words.is_empty() || !self.spend(limits::COMMAND_COST + call.text.len() + copied + read) || !self.enter()
        {
            return Outcome::default();
        }
        let outcome = self.run_program(call);
        self.leave();
        outcome
    }

    fn run_program(&mut self, call: Call) -> Outcome {
        let (typed, arguments) = (&call.words[0], &call.words[1..]);
        let program = self.program_name(typed);
        let grammar = Grammar::new(&program.text, self.programs);
        let mut command = Command {
            program_path: typed.text.contains('/').then(|| typed.text.clone()),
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
        let mut reading = Reading::new(grammar, arguments, self.programs);
        let meaning = reading.grammar.meaning(&reading.options);
        let mut plan = Plan {
            key: reading.grammar.key.clone(),
            index: self.actions.commands.len(),
            roles: Vec::new(),
            wrapped: Vec::new(),
            stdin: meaning.stdin,
        };
        for (option, role, value) in reading.values.drain(..) {
            let option = &reading.options[option];
            if !option.spellings.is_empty() {
                plan.roles.push((meaning.role_of(option).unwrap_or(role), value));
            }
        }
        plan.roles.extend(reading.env.iter().map(|word| (Role::Env, word.clone())));
        for (index, word) in reading.operands.iter().enumerate() {
            match operand_role(meaning.operands, index, reading.operands.len()) {
                Role::Value | Role::Tool => {}
                role => plan.roles.push((role, word.clone())),
            }
        }
        if meaning.operands.iter().any(|operand| operand.role == Role::Shell && operand.repeats) {
            plan.roles.extend((!reading.rest.is_empty()).then(|| (Role::Shell, joined(&reading.rest, " "))));
        } else {
            plan.wrapped.clone_from(&reading.rest);
        }
        let site = Site {
            recursive: meaning.recursive || plan.has(Role::Recursive),
            no_clobber: plan.has(Role::NoClobber),
            host_paths: reading.grammar.has(Syntax::HostPaths),
            trailing_slash: reading.grammar.has(Syntax::TrailingSlash),
            ..Site::new(call.context, Some(plan.index))
        };
        let (remote, detached) = (meaning.remote, meaning.detached);
        let inert = meaning.inert.unwrap_or_else(|| plan.has(Role::Inert));
        let redefined = reading.first_operand.and_then(|at| redefinition(&plan, call.words, at + 1));
        let name = reading.grammar.name.clone();
        command.inert = inert;
        plan.index = self.add_command(command, reading);
        let site = Site { command: Some(plan.index), ..site };
        if inert {
            return Outcome::default();
        }
        let cwd = self.touch_files(&plan, site);
        let own = Outcome { output: self.printed(&plan, call, site), succeeded: Some(plan.index) };
        if !remote {
            self.actions.commands[plan.index].cwd.clone_from(&cwd);
        }
        let runs_nothing = plan.wrapped.is_empty() && plan.stdin.is_none() && plan.roles.is_empty();
        if runs_nothing && !typed.text.contains(['/', '$']) && plan.key != "parallel" {
            return own;
        }
        let mut inner = Context { cwd, ..call.context.clone() };
        if remote {
            inner = Context { cwd: None, remote: true, remote_cwd: None, env: Vec::new(), ..inner };
        }
        if detached {
            inner.reveals = Reveals::Nothing;
        }
        let set = plan.words(Role::Env).filter_map(assignment);
        inner.env.extend(set.map(|(name, value)| (name.to_owned(), value)));
        if let Some(Redefined::Words(words)) = &redefined {
            return self.run(Call { words, ..call });
        }
        inner.via.push(name);
        let call = Call { context: &inner, ..call };
        let ran = match redefined {
            Some(Redefined::Shell(line)) => Some(self.shell(&line, &[], call)),
            _ => self.run_nested(&plan, call, site),
        };
        match ran {
            Some(ran) if detached => Outcome { output: ran.output, ..own },
            Some(ran) => Outcome { succeeded: ran.succeeded.or(own.succeeded), ..ran },
            None => own,
        }
    }

    /// `/usr/bin/git`, `git.exe` and `prisma@5` without their trimmings.
    fn program_name(&self, typed: &Word) -> Word {
        let name = path::file_name(&typed.text);
        let name = name.strip_suffix(".exe").unwrap_or(name);
        let name = name.split('@').next().filter(|name| !name.is_empty()).unwrap_or(name);
        let is_whole = typed.known || (typed.text.contains('/') && !name.contains([')', '}', ' ']));
        let mut name = if is_whole { piece(typed, name) } else { Word::unknown(&typed.text) };
        if self.places.ignore_case && name.known && self.programs.get(&name.text).is_none() {
            let lower = name.text.to_lowercase();
            name.text = if self.programs.get(&lower).is_some() { lower } else { name.text };
        }
        name
    }

    /// Lists the command, after the form in which it was typed if that was an alias, and returns its index.
    fn add_command(&mut self, mut command: Command, reading: Reading) -> usize {
        let Reading { grammar, mut options, env, operands, rest, .. } = reading;
        options.retain(|option| !option.spellings.is_empty());
        command.options = options;
        command.words = if env.is_empty() { operands } else { [env, operands].concat() };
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

    /// Records the command's file operations, and returns the folder that it ends up acting in.
    fn touch_files(&mut self, plan: &Plan, site: Site) -> Option<String> {
        let is_destination =
            |role: Role| matches!(role, Role::Destination | Role::Folder | Role::Target | Role::Mirror);
        let is_source = |role: Role| matches!(role, Role::Copy | Role::Move | Role::Link);
        let several = plan.roles.iter().filter(|(role, _)| is_source(*role)).count() > 1;
        let destination = plan.roles.iter().find(|(role, _)| is_destination(*role));
        let first_read = plan.words(Role::Read).next();
        let here = Word::known(".");
        let mut cwd = site.cwd.map(str::to_owned);
        for (role, word) in &plan.roles {
            let site = Site { cwd: cwd.as_deref(), ..site };
            match (*role, destination) {
                (Role::Cwd, _) => cwd = site.path(word),
                // As in `sort -o f f`.
                (Role::Write, _) if first_read.is_some_and(|read| read.text == word.text) => {
                    _ = self.access(Role::Edit, word, site)
                }
                (Role::ReadNames, _) if !word.text.starts_with('!') => {
                    let anywhere = derived(word, format!("**/{}", word.text.trim_start_matches("**/")));
                    self.access(Role::Read, &anywhere, Site { recursive: false, ..site });
                }
                (
                    Role::Read | Role::Write | Role::Append | Role::Edit | Role::Touch | Role::Mkdir | Role::Delete,
                    _,
                ) => {
                    self.access(*role, word, site);
                }
                (Role::AtRead | Role::RevisionRead, _) => {
                    if let Some(file) = embedded_file(*role, &word.text) {
                        self.access(Role::Read, &piece(word, file), site);
                    }
                }
                (how, Some((Role::Destination, to))) if is_source(how) && several => {
                    self.transfer((how, word), (Role::Folder, to), site);
                }
                (how, Some((onto, to))) if is_source(how) => self.transfer((how, word), (*onto, to), site),
                (Role::Link, None) => self.transfer((Role::Link, word), (Role::Folder, &here), site),
                (Role::Copy, None) => _ = self.access(Role::Read, word, site),
                (Role::Move, None) => _ = self.access(Role::Move, word, Site { recursive: true, ..site }),
                _ => {}
            }
        }
        cwd
    }
}

/// The file in `@file`, `name=@file;type=x` or `revision:file`.
fn embedded_file(role: Role, text: &str) -> Option<&str> {
    if role == Role::RevisionRead {
        return text.rsplit_once(':').map(|(_, file)| file);
    }
    let value = text.split_once('=').filter(|_| !text.starts_with('@')).map_or(text, |(_, value)| value);
    value.strip_prefix('@').or_else(|| value.strip_prefix('<').filter(|_| value != text))?.split(';').next()
}

enum Redefined {
    Words(Vec<Word>),
    Shell(Word),
}

/// What runs in place of `words[at]`, if an option of the command defines that as an alias.
fn redefinition(plan: &Plan, words: &[Word], at: usize) -> Option<Redefined> {
    let definition = |setting: &Word| {
        let (name, text) = setting.text.strip_prefix("alias.")?.split_once('=')?;
        name.eq_ignore_ascii_case(&words[at].text).then(|| derived(setting, text))
    };
    let text = plan.words(Role::Alias).filter_map(definition).last()?;
    Some(match text.text.strip_prefix('!') {
        Some(line) => Redefined::Shell(joined([&derived(&text, line), &shell_line(&words[at + 1..])], " ")),
        None => {
            let expansion: Vec<Word> = shlex::split(&text.text)?.iter().map(|word| piece(&text, word)).collect();
            Redefined::Words([&words[..at], &expansion, &words[at + 1..]].concat())
        }
    })
}

//! The `[program]` tables that apply to one command, from the program's down to its subcommand's.

use std::sync::Arc;

use crate::model::{
    CommandOption, OperandRole, OptionRole, Program, Programs, Role, Syntax, Variation,
};

pub struct Grammar {
    /// The program and its subcommands so far, with aliases resolved.
    pub name: String,
    /// The same words as typed, if an alias makes them differ.
    pub typed: Option<String>,
    /// The name of the last table, which differs from `name` for `python3.13`.
    pub key: String,
    tables: Vec<Arc<Program>>,
    /// A subcommand with no table has come, as in `git pull`. The `-v` after it is not git's own `--version`.
    pub is_past_subcommand: bool,
}

/// A declared option.
pub struct Spec {
    pub spellings: Vec<String>,
    pub role: OptionRole,
}

/// What the tables say of a command with these options.
#[derive(Default)]
pub struct Meaning<'g> {
    pub operands: &'g [OperandRole],
    pub stdin: Option<Role>,
    pub inert: Option<bool>,
    pub recursive: bool,
    pub remote: bool,
    pub detached: bool,
    variations: Vec<&'g Variation>,
}

impl Grammar {
    pub fn new(program: &str, programs: &dyn Programs) -> Self {
        let unversioned = program
            .trim_end_matches(|last: char| last.is_ascii_digit() || last == '.' || last == '-');
        let family = program
            .split_once('.')
            .map(|(family, _)| family)
            .filter(|family| *family == "mkfs");
        let others = [Some(unversioned), family]
            .into_iter()
            .flatten()
            .filter(|key| *key != program);
        let found = std::iter::once(program)
            .chain(others)
            .find_map(|key| Some((key, programs.get(key)?)));
        let found = found.filter(|_| !program.contains(' '));
        let key = found.as_ref().map_or(program, |(key, _)| key).to_owned();
        let mut grammar = Self {
            name: program.to_owned(),
            typed: None,
            key,
            tables: Vec::new(),
            is_past_subcommand: false,
        };
        if let Some((_, table)) = found {
            grammar.add(table, programs);
        }
        grammar
    }

    pub fn is_declared(&self) -> bool {
        !self.tables.is_empty()
    }

    /// Whether it is a script that no table describes. Many of those ignore their options, `--help` too.
    pub fn is_unknown_script(&self) -> bool {
        let extension = self.name.rsplit_once('.').map(|(_, extension)| extension);
        !self.is_declared()
            && matches!(
                extension,
                Some("sh" | "bash" | "zsh" | "py" | "js" | "mjs" | "ts" | "rb" | "pl")
            )
    }

    /// Moves on to the subcommand `word`, if there is one.
    pub fn descend(&mut self, word: &str, programs: &dyn Programs) -> bool {
        if !self.is_declared() || word.is_empty() || word.contains(' ') {
            return false;
        }
        let key = format!("{} {word}", self.key);
        let Some(table) = programs.get(&key) else {
            return false;
        };
        self.key = key;
        for name in std::iter::once(&mut self.name).chain(&mut self.typed) {
            name.extend([" ", word]);
        }
        self.add(table, programs);
        true
    }

    fn add(&mut self, table: Arc<Program>, programs: &dyn Programs) {
        let Some(alias) = table.alias.clone() else {
            return self.tables.push(table);
        };
        let ends = alias
            .match_indices(' ')
            .map(|(at, _)| at)
            .chain([alias.len()]);
        self.tables = ends
            .map(|end| programs.get(&alias[..end]).unwrap_or_default())
            .collect();
        if let Some(last) = self.tables.last_mut() {
            Arc::make_mut(last).extend(Program::clone(&table));
        }
        self.typed
            .get_or_insert(std::mem::replace(&mut self.name, alias.clone()));
        self.key = alias;
    }

    pub fn has(&self, syntax: Syntax) -> bool {
        self.tables
            .iter()
            .any(|table| table.syntax.contains(&syntax))
    }

    /// The options that may come next, the subcommand's own first.
    fn options(&self) -> impl Iterator<Item = (&String, &OptionRole)> {
        let tables = self.tables.iter().rev().enumerate();
        let in_force = tables.filter(|(above, table)| {
            let is_own = *above == 0 && !self.is_past_subcommand;
            is_own || !table.syntax.contains(&Syntax::LeadingOptions)
        });
        in_force.flat_map(|(_, table)| &table.options)
    }

    pub fn find(&self, spelling: &str) -> Option<Spec> {
        self.options()
            .find(|(spellings, _)| spellings.split('|').any(|one| one == spelling))
            .map(Spec::new)
    }

    /// The option that `name` is in any case or, if it `abbreviates`, the start of. A switch wins over the others.
    pub fn find_loosely(&self, name: &str, abbreviates: bool) -> Option<Spec> {
        let starts_so = |one: &str| {
            one.get(..name.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(name))
        };
        let whole = self.options().find(|(spellings, _)| {
            spellings
                .split('|')
                .any(|one| one.eq_ignore_ascii_case(name))
        });
        let longer = self.options().filter(|(spellings, _)| {
            abbreviates && name.len() > 1 && spellings.split('|').any(starts_so)
        });
        whole
            .or_else(|| longer.min_by_key(|(_, role)| !role.role.is_switch()))
            .map(Spec::new)
    }

    pub fn positional(&self) -> &[String] {
        self.tables.last().map_or(&[], |own| &own.positional)
    }

    pub fn piped(&self) -> Option<&str> {
        self.tables.last()?.piped.as_deref()
    }

    /// The options that the long option `name` could be.
    pub fn candidates(&self, name: &str) -> Vec<Spec> {
        if let Some(exact) = self.find(name) {
            return vec![exact];
        }
        let abbreviates = name.len() > 2 && self.has(Syntax::Abbreviations);
        let starts_so =
            |spellings: &str| abbreviates && spellings.split('|').any(|one| one.starts_with(name));
        self.options()
            .filter(|(spellings, _)| starts_so(spellings))
            .map(Spec::new)
            .collect()
    }

    pub fn meaning(&self, options: &[CommandOption]) -> Meaning<'_> {
        let Some(own) = self.tables.last() else {
            return Meaning::default();
        };
        let inherited = |field: fn(&Program) -> Option<bool>| {
            self.tables.iter().rev().find_map(|table| field(table))
        };
        let mut meaning = Meaning {
            operands: &own.operands,
            stdin: own.stdin,
            inert: None,
            recursive: inherited(|table| table.recursive) == Some(true),
            remote: inherited(|table| table.remote) == Some(true),
            detached: inherited(|table| table.detached) == Some(true),
            variations: Vec::new(),
        };
        for (depth, table) in self.tables.iter().enumerate() {
            for variation in table
                .when
                .iter()
                .filter(|variation| holds(&variation.given, options))
            {
                if depth + 1 == self.tables.len() {
                    meaning.operands = variation.operands.as_deref().unwrap_or(meaning.operands);
                    meaning.stdin = variation.stdin.or(meaning.stdin);
                }
                meaning.inert = variation.inert.or(meaning.inert);
                meaning.recursive = variation.recursive.unwrap_or(meaning.recursive);
                meaning.remote = variation.remote.unwrap_or(meaning.remote);
                meaning.variations.push(variation);
            }
        }
        meaning
    }
}

impl Spec {
    fn new((spellings, role): (&String, &OptionRole)) -> Self {
        Self {
            spellings: spellings.split('|').map(str::to_owned).collect(),
            role: *role,
        }
    }
}

impl Meaning<'_> {
    /// The role that a variation gives to the value of this option.
    pub fn role_of(&self, option: &CommandOption) -> Option<Role> {
        let mut changed = self
            .variations
            .iter()
            .rev()
            .flat_map(|variation| &variation.options);
        changed
            .find(|(spellings, _)| spellings.split('|').any(|one| option.is(one)))
            .map(|(_, role)| role.role)
    }
}

fn holds(given: &str, options: &[CommandOption]) -> bool {
    let is_given = |wanted: &str| {
        let (name, value) = wanted.split_once('=').unwrap_or((wanted, ""));
        let has_value = |option: &CommandOption| {
            option
                .value
                .as_ref()
                .and_then(|word| word.value())
                .is_some_and(|own| own.eq_ignore_ascii_case(value))
        };
        options.iter().any(|option| match value {
            "" => option.is(wanted),
            _ => (option.is(name) || option.is(&wanted[..=name.len()])) && has_value(option),
        })
    };
    given
        .split_whitespace()
        .all(|term| match term.strip_prefix('!') {
            Some(absent) => !absent.split('|').any(is_given),
            None => term.split('|').any(is_given),
        })
}

//! Compares the options in a command's help with those that its `[program]` tables declare.

use std::collections::BTreeMap;

use hookrules::model::{OptionRole, Programs, Role, Syntax};
use hookrules::pattern::Regex;

use super::help::{HelpOption, Takes};

/// What the help says of an option that makes the program do nothing.
const DOES_NOTHING: &str = r"(?i)dry.?run|trial run|simulat|help|usage|version|check syntax|syntax check|list the files|list user's|summari[sz]ed TOC";

/// The options that may follow a command's words.
pub struct Declared {
    roles: BTreeMap<String, OptionRole>,
    abbreviates: bool,
    single_dash: bool,
}

impl Declared {
    /// `command` is a program and its subcommands, which inherit options as `docs/programs.md` says.
    pub fn of(command: &str, programs: &dyn Programs) -> Self {
        let mut tables = Vec::new();
        let mut name = String::new();
        let mut has_own_table = true;
        for word in command.split(' ') {
            name = format!("{name} {word}").trim().to_owned();
            let Some(table) = programs.get(&name) else {
                has_own_table = false;
                break;
            };
            if let Some(alias) = &table.alias {
                return Self::of(&command.replacen(&name, alias, 1), programs);
            }
            tables.push(table);
        }
        let mut roles = BTreeMap::new();
        for (index, table) in tables.iter().enumerate() {
            let is_own = has_own_table && index + 1 == tables.len();
            if !is_own && table.syntax.contains(&Syntax::LeadingOptions) {
                continue;
            }
            for (spellings, role) in &table.options {
                roles.extend(spellings.split('|').map(|one| (one.to_owned(), *role)));
            }
        }
        let has = |syntax| tables.iter().any(|table| table.syntax.contains(&syntax));
        Self {
            roles,
            abbreviates: has(Syntax::Abbreviations),
            single_dash: has(Syntax::SingleDash),
        }
    }

    fn role(&self, spelling: &str) -> Option<OptionRole> {
        let mut role = self.roles.get(spelling);
        if self.single_dash {
            role = role.or_else(|| self.roles.get(&spelling[1..]));
        }
        role.copied()
    }

    /// The one declared option that an undeclared spelling would be taken for, as `--sparse` for `--sparse-version`.
    fn abbreviated(&self, spelling: &str) -> Option<(&str, OptionRole)> {
        if !self.abbreviates || !spelling.starts_with("--") {
            return None;
        }
        let mut longer = self
            .roles
            .iter()
            .filter(|(name, _)| name.starts_with(spelling));
        longer.next().map(|(name, role)| (name.as_str(), *role))
    }

    pub fn inert_spellings(&self) -> impl Iterator<Item = &str> {
        let inert = self.roles.iter().filter(|(_, it)| it.role == Role::Inert);
        inert.map(|(spelling, _)| spelling.as_str())
    }
}

fn takes_next_word(role: OptionRole) -> bool {
    !role.role.is_switch() && !role.optional
}

/// What is wrong with how one spelling is declared. If `must_be_declared`, so is leaving out an option with a value.
pub fn problem(
    declared: &Declared,
    option: &HelpOption,
    spelling: &str,
    must_be_declared: bool,
) -> Option<String> {
    let has_value = option.takes == Takes::Value;
    let Some(role) = declared.role(spelling) else {
        if has_value && must_be_declared {
            return Some("takes a value, but is not declared".to_owned());
        }
        let (longer, role) = declared.abbreviated(spelling)?;
        if takes_next_word(role) != has_value || role.role == Role::Inert {
            return Some(format!("is not declared, and would be read as {longer}"));
        }
        return None;
    };
    if role.role == Role::Inert {
        // `--dry-run=client` has a value, and the analysis looks at it.
        let text = format!("{} {}", option.spellings.join(" "), option.description);
        let does_nothing = Regex::new(DOES_NOTHING).unwrap();
        if does_nothing.find_all(&text).unwrap().is_empty() || (has_value && spelling.len() == 2) {
            return Some(format!("is declared `inert`, but means: {text}"));
        }
        return None;
    }
    match (has_value, takes_next_word(role)) {
        (true, false) => Some(format!("takes a value, but is declared `{role}`")),
        (false, true) => Some(format!(
            "does not take the next word, but is declared `{role}`"
        )),
        _ => None,
    }
}

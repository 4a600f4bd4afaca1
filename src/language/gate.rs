//! A cheap test, kept beside each rule's name, that spares most events the decoding of the rule.
//!
//! A gate may let through an event that the rule then refuses, but never the reverse.

use serde::{Deserialize, Serialize};

use super::condition::{CommandCondition, Conditions, OpSet};
use super::matcher::Matcher;
use crate::model::{Actions, Command, Event};
use crate::pattern::literal_prefix;

/// In place of an operand: the command must be handed SQL or other code.
const SCRIPT: &str = "<script>";

/// Its lists have an entry on each line, and an entry that ends in `*` is a prefix.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Gate<Text> {
    /// The call must be to one of these tools, if any are listed.
    tools: Text,
    /// If either this or `ops` lists anything, the call must hold one such command or file operation.
    /// An entry is a program, and perhaps one word that must be among its operands.
    commands: Text,
    /// The [`start_bit`] of every program that fits `commands`, which spares most commands the reading of that list.
    starts: u128,
    ops: OpSet,
}

impl Gate<String> {
    pub(super) fn of(conditions: &Conditions) -> Self {
        let (commands, ops) = needed_actions(conditions).unwrap_or_default();
        let tools = conditions.tool.as_ref().and_then(|tool| entries(tool, prefix_entry)).unwrap_or_default();
        let starts = commands.iter().map(|entry| start_bits(entry)).fold(0, |all, bits| all | bits);
        Self { tools: tools.join("\n"), commands: commands.join("\n"), starts, ops }
    }

    pub(super) fn borrowed(&self) -> Gate<&str> {
        Gate { tools: &self.tools, commands: &self.commands, starts: self.starts, ops: self.ops }
    }
}

impl<'a> Gate<&'a str> {
    pub fn admits_tool(&self, event: &Event) -> bool {
        self.tools.is_empty() || event.tool_names().any(|tool| self.tools.split('\n').any(|entry| fits(entry, tool)))
    }

    pub fn needs_actions(&self) -> bool {
        !(self.commands.is_empty() && self.ops.is_empty())
    }

    pub fn admits_actions(&self, actions: &Actions) -> bool {
        actions.files.iter().any(|file| self.ops.contains(file.op))
            || (!self.commands.is_empty() && actions.commands.iter().any(|command| self.admits_command(command)))
    }

    /// The programs that it names; one that ends in `*` is a prefix.
    pub fn programs(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.commands.split('\n').filter_map(|entry| entry.split(' ').next()).filter(|name| !matches!(*name, "" | "*"))
    }

    pub fn ops(&self) -> OpSet {
        self.ops
    }

    fn admits_command(&self, command: &Command) -> bool {
        if self.starts & start_bit(&command.program.text) == 0 {
            return false;
        }
        let first = command.program.text.as_bytes().first();
        self.commands.split('\n').filter(|entry| entry.starts_with('*') || entry.as_bytes().first() == first).any(
            |entry| {
                let (program, word) = entry.split_once(' ').unwrap_or((entry, ""));
                fits(program, &command.program.text)
                    && (word.is_empty()
                        || (word == SCRIPT && !command.scripts.is_empty())
                        || command.words.iter().any(|operand| fits(word, &operand.text)))
            },
        )
    }
}

/// One bit, chosen by a program's first two bytes.
fn start_bit(program: &str) -> u128 {
    1 << (program.bytes().take(2).fold(0, |hash, byte| hash * 37 + u32::from(byte)) % u128::BITS)
}

/// The bits of all the programs that fit an entry.
fn start_bits(entry: &str) -> u128 {
    let program = entry.split(' ').next().unwrap_or_default();
    if program.strip_suffix('*').is_some_and(|prefix| prefix.len() < 2) { u128::MAX } else { start_bit(program) }
}

fn fits(entry: &str, text: &str) -> bool {
    entry.strip_suffix('*').map_or(entry == text, |prefix| text.starts_with(prefix))
}

fn needed_actions(conditions: &Conditions) -> Option<(Vec<String>, OpSet)> {
    let commands: Vec<String> = conditions.command.iter().flat_map(|command| command_entries(command)).collect();
    let is_narrow = !commands.is_empty() && !commands.iter().any(|entry| entry == "*");
    if !is_narrow && !conditions.file.is_empty() {
        return Some((Vec::new(), conditions.selector().ops()));
    }
    if !commands.is_empty() {
        return Some((commands, OpSet::default()));
    }
    let alternatives: Vec<_> = conditions.any.iter().map(needed_actions).collect::<Option<_>>()?;
    let ops = alternatives.iter().map(|(_, ops)| *ops).collect();
    (!alternatives.is_empty()).then(|| (alternatives.into_iter().flat_map(|(commands, _)| commands).collect(), ops))
}

fn command_entries(command: &CommandCondition) -> Vec<String> {
    let entry = |name: &str| {
        let mut words = name.split_whitespace();
        let program = prefix_entry(words.next().unwrap_or("*"));
        match words.map(prefix_entry).rfind(|word| word != "*") {
            Some(word) => format!("{program} {word}"),
            None => program,
        }
    };
    let needs_script = matches!(&command.script, Some(Matcher::Table(table)) if table.tests_values());
    let any_program = || vec![if needs_script { format!("* {SCRIPT}") } else { "*".to_owned() }];
    command.name.as_ref().and_then(|name| entries(name, entry)).unwrap_or_else(any_program)
}

/// `None` unless the matcher is made of fixed globs.
fn entries(matcher: &Matcher, entry: impl Fn(&str) -> String) -> Option<Vec<String>> {
    let mut entries: Vec<_> = matcher.fixed_globs()?.iter().map(|glob| entry(glob)).collect();
    entries.sort();
    entries.dedup();
    Some(entries)
}

fn prefix_entry(glob: &str) -> String {
    let prefix = literal_prefix(glob);
    if prefix == glob { glob.to_owned() } else { format!("{prefix}*") }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_program_that_fits_an_entry_has_one_of_its_bits(entry in r"[abé]{0,3}\*?", program in "[abé]{0,4}") {
            let bits = start_bits(&format!("{entry} word"));
            prop_assert!(!fits(&entry, &program) || bits & start_bit(&program) != 0);
        }
    }
}

//! The keys under which a rule is filed, so that an event finds its few rules without looking at the others.
//!
//! An event may find a rule that then refuses it, but never miss one that would hold.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::condition::{CommandCondition, Conditions, FileCondition};
use super::matcher::Matcher;
use super::rule::Rule;
use crate::model::{Actions, Event, EventKind, Op, Zone};
use crate::pattern::{is_literal, literal_prefix};

/// A hash, so two keys may be equal by chance; that only lets a rule through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(pub(super) u32);

/// What is known of the program that a command condition asks for.
#[derive(Clone, Copy)]
enum ProgramKey<'a> {
    Named(&'a str),
    Initial(u8),
    Any,
}

/// And of the rest of that command.
#[derive(Clone, Copy)]
enum DetailKey<'a> {
    Operand(&'a str),
    /// The first two bytes of an operand.
    Start(&'a [u8]),
    Script,
    None,
}

impl Key {
    fn new(family: u8, first: &[u8], second: &[u8]) -> Self {
        Self(xxh3_64_with_seed(second, xxh3_64_with_seed(first, family.into())) as u32)
    }

    /// The rules whose `earlier` conditions must be shown this event.
    pub fn watching(kind: EventKind) -> Self {
        Self::new(0, &[kind as u8], &[])
    }

    fn event(kind: EventKind) -> Self {
        Self::new(1, &[kind as u8], &[])
    }

    fn tool(name: &str) -> Self {
        Self::new(2, name.as_bytes(), &[])
    }

    fn file(op: Op, zone: Option<Zone>) -> Self {
        Self::new(3, &[op as u8], zone.map(|zone| zone as u8).as_slice())
    }

    fn command(program: ProgramKey, detail: DetailKey) -> Self {
        let detail = match detail {
            DetailKey::Operand(word) => word.as_bytes(),
            DetailKey::Start(start) => start,
            DetailKey::Script => &[0],
            DetailKey::None => &[],
        };
        // Some commands have the same name in any case.
        match program {
            ProgramKey::Named(name) if name.contains(char::is_uppercase) => {
                Self::new(4, name.to_lowercase().as_bytes(), detail)
            }
            ProgramKey::Named(name) => Self::new(4, name.as_bytes(), detail),
            ProgramKey::Initial(initial) => Self::new(5, &[initial.to_ascii_lowercase()], detail),
            ProgramKey::Any => Self::new(6, &[], detail),
        }
    }

    /// Sorted. `views` are the ways in which the layers see the event's call.
    pub fn all_of<'a>(event: &Event, views: impl Iterator<Item = &'a Actions>) -> Vec<Self> {
        let mut keys: Vec<_> = event
            .tool_names()
            .map(Self::tool)
            .chain([Self::event(event.kind)])
            .collect();
        for actions in views {
            keys.extend(
                actions
                    .files
                    .iter()
                    .flat_map(|file| [None, Some(file.zone)].map(|zone| Self::file(file.op, zone))),
            );
            for command in &actions.commands {
                let name = command.program.text.as_str();
                let operands = command.words.iter().map(|word| word.text.as_str());
                let operands = operands
                    .flat_map(|word| [Some(DetailKey::Operand(word)), start(word)])
                    .flatten();
                for detail in operands
                    .chain([DetailKey::None])
                    .chain(command.scripts.first().map(|_| DetailKey::Script))
                {
                    let programs = [
                        ProgramKey::Named(name),
                        ProgramKey::Initial(name.bytes().next().unwrap_or(0)),
                        ProgramKey::Any,
                    ];
                    keys.extend(programs.map(|program| Self::command(program, detail)));
                }
            }
        }
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    pub(super) fn filing(rule: &Rule) -> Vec<Self> {
        let needed = needed_keys(&rule.when)
            .unwrap_or_else(|| rule.events().iter().map(Self::event).collect());
        needed
            .into_iter()
            .chain(rule.watched_events().iter().map(Self::watching))
            .collect()
    }
}

/// The conditions hold only for an event that has one of these keys.
fn needed_keys(conditions: &Conditions) -> Option<Vec<Key>> {
    let any_command = Key::command(ProgramKey::Any, DetailKey::None);
    let commands: Vec<_> = conditions
        .command
        .iter()
        .flat_map(|command| command_keys(command))
        .collect();
    if !commands.is_empty() && !commands.contains(&any_command) {
        return Some(commands);
    }
    if !conditions.file.is_empty() {
        return Some(
            conditions
                .file
                .iter()
                .flat_map(|file| file_keys(file))
                .collect(),
        );
    }
    let alternatives = conditions
        .any
        .iter()
        .map(needed_keys)
        .collect::<Option<Vec<_>>>();
    let tools = || {
        conditions
            .tool
            .as_ref()?
            .fixed_globs()?
            .iter()
            .map(|tool| Some(Key::tool(exact(tool)?)))
            .collect()
    };
    match alternatives {
        Some(each) if !each.is_empty() => Some(each.concat()),
        _ if !commands.is_empty() => Some(commands),
        _ => tools(),
    }
}

fn file_keys(file: &FileCondition) -> Vec<Key> {
    let zones: Vec<_> = if file.zone.is_empty() {
        vec![None]
    } else {
        file.zone.iter().copied().map(Some).collect()
    };
    file.ops()
        .iter()
        .flat_map(|op| zones.iter().map(move |zone| Key::file(op, *zone)))
        .collect()
}

fn command_keys(command: &CommandCondition) -> Vec<Key> {
    let needs_value = |matcher: &Option<Matcher>| match matcher {
        Some(Matcher::Table(table)) => table.tests_values(),
        Some(matcher) => matcher.globs().is_some(),
        None => false,
    };
    let needs_script =
        !command.sql.is_empty() || needs_value(&command.script) || needs_value(&command.call);
    let otherwise = if needs_script {
        DetailKey::Script
    } else {
        DetailKey::None
    };
    let key = |name: &String| {
        let mut words = name.split_whitespace();
        let first = words.next().unwrap_or_default();
        let initial = literal_prefix(first)
            .bytes()
            .next()
            .map_or(ProgramKey::Any, ProgramKey::Initial);
        let operand = words.clone().rev().find_map(exact).map(DetailKey::Operand);
        let detail = operand.or_else(|| words.find_map(|word| start(literal_prefix(word))));
        Key::command(
            exact(first).map_or(initial, ProgramKey::Named),
            detail.unwrap_or(otherwise),
        )
    };
    let names = command.name.as_ref().and_then(Matcher::fixed_globs);
    names.map_or_else(
        || vec![Key::command(ProgramKey::Any, otherwise)],
        |names| names.iter().map(key).collect(),
    )
}

/// The programs that these conditions name, as globs.
pub fn named_programs(conditions: &Conditions) -> Vec<String> {
    let names = conditions
        .command
        .iter()
        .filter_map(|command| command.name.as_ref()?.fixed_globs())
        .flatten();
    let programs = names.filter_map(|name| Some(name.split_whitespace().next()?.to_owned()));
    programs
        .filter(|glob| !literal_prefix(glob).is_empty())
        .chain(conditions.any.iter().flat_map(named_programs))
        .collect()
}

fn start(word: &str) -> Option<DetailKey<'_>> {
    word.as_bytes().get(..2).map(DetailKey::Start)
}

fn exact(glob: &str) -> Option<&str> {
    if is_literal(glob) { Some(glob) } else { None }
}

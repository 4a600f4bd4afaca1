//! Whether a rule's conditions hold, for each command and file in turn.
//!
//! Conditions are tried in rounds of rising cost, so that git or a program starts only when nothing cheaper, in the
//! rule or in its `unless`, has settled the matter.

mod command;
mod earlier;
mod file;
mod matcher;
mod unsaved;

use std::collections::BTreeSet;

pub use earlier::sight;
pub use matcher::json_matches;
pub use unsaved::unsaved_paths;

use super::scope::{Scope, Subject};
use crate::language::{Check, Conditions, OpSet, Selector};
use crate::model::{Failure, Seconds};
use crate::template::{self, Exposure};
use matcher::Field;

const CHECK_TIMEOUT: Seconds = 30.0;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Round {
    /// What the event itself shows.
    Event,
    /// `if`, `earlier` and `unsaved` too.
    World,
    Checks,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holds {
    Yes,
    /// It depends on something that was not tried.
    Maybe,
    No(Reason),
}

/// The key that did not hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reason {
    pub key: &'static str,
    /// The event was of the kind that the rule is about.
    pub near: bool,
}

impl Holds {
    fn unless_far(holds: bool, key: &'static str) -> Self {
        if holds {
            Self::Yes
        } else {
            Self::No(Reason { key, near: false })
        }
    }

    fn unless_near(holds: bool, key: &'static str) -> Self {
        if holds {
            Self::Yes
        } else {
            Self::No(Reason { key, near: true })
        }
    }
}

/// Returns from the enclosing function at the first `No`; otherwise gives `Yes` or `Maybe`.
macro_rules! all {
    ($($part:expr),+ $(,)?) => {{
        let mut together = Holds::Yes;
        $(match $part {
            Holds::Yes => {}
            Holds::Maybe => together = Holds::Maybe,
            no @ Holds::No(_) => return Ok(no),
        })+
        Ok(together)
    }};
}
use all;

/// What a match would mean, which decides what to make of doubt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stance {
    /// It makes a rule fire: what might match does.
    Accusing,
    /// It lets something pass: only what surely matches does.
    Excusing,
    /// It skips the host's prompt: the condition must also name all that is unusual about a command.
    Approving,
}

impl Stance {
    fn opposite(self) -> Self {
        if self == Self::Accusing {
            Self::Excusing
        } else {
            Self::Accusing
        }
    }
}

/// One attempt at conditions on one subject. What matches is bound in `scope`.
pub struct Trial {
    pub scope: Scope,
    stance: Stance,
    round: Round,
}

/// The commands and files that these conditions are tried on.
pub fn subjects(conditions: &Conditions, scope: &Scope) -> Vec<Subject> {
    let tables = conditions.tables();
    let ops = tables.iter().map(|table| table.selector().ops()).collect();
    subjects_of(
        tables.iter().any(|table| !table.command.is_empty()),
        ops,
        scope,
    )
}

fn subjects_of(wants_commands: bool, ops: OpSet, scope: &Scope) -> Vec<Subject> {
    if !wants_commands && ops.is_empty() {
        return vec![Subject::default()];
    }
    let actions = scope.actions();
    let files = actions
        .files
        .iter()
        .enumerate()
        .filter(|(_, file)| ops.contains(file.op));
    let mut subjects: Vec<_> = files
        .map(|(index, file)| Subject {
            command: file.command,
            file: Some(index),
        })
        .collect();
    if wants_commands {
        let with_files: BTreeSet<_> = subjects
            .iter()
            .filter_map(|subject| subject.command)
            .collect();
        let rest = (0..actions.commands.len())
            .filter(|at| !actions.commands[*at].inert && !with_files.contains(at));
        subjects.extend(rest.map(|index| Subject {
            command: Some(index),
            file: None,
        }));
        subjects.sort();
    }
    if subjects.is_empty() && (!wants_commands || actions.commands.is_empty()) {
        subjects.push(Subject::default());
    }
    subjects
}

impl Trial {
    /// `Maybe` only in a world that runs no checks.
    pub fn run(
        conditions: &Conditions,
        scope: Scope,
        stance: Stance,
    ) -> Result<(Holds, Scope), Failure> {
        let mut trial = Self {
            scope,
            stance,
            round: Round::Event,
        };
        let mut holds = Holds::Maybe;
        for round in [Round::Event, Round::World, Round::Checks] {
            trial.round = round;
            holds = trial.conditions(conditions)?;
            if holds != Holds::Maybe {
                break;
            }
        }
        Ok((holds, trial.scope))
    }

    fn conditions(&mut self, conditions: &Conditions) -> Result<Holds, Failure> {
        // `earlier` may start git, so an `if` that does not read it gets the first word.
        let expression = conditions.expression.as_slice();
        let (before, after) = expression.split_at(
            expression
                .iter()
                .filter(|text| !text.contains("earlier"))
                .count(),
        );
        all!(
            self.selector(conditions.selector())?,
            self.any(&conditions.any, Self::conditions)?,
            self.in_round(Round::World, before, |trial, each| trial
                .expression(&each[0]))?,
            self.in_round(Round::World, &conditions.earlier, |trial, each| trial
                .any(each, Self::earlier))?,
            self.in_round(Round::World, after, |trial, each| trial
                .expression(&each[0]))?,
            self.unless(&conditions.unless)?,
            self.in_round(Round::Checks, conditions.check.as_slice(), |trial, each| {
                trial.check(&each[0])
            })?,
        )
    }

    fn selector(&mut self, selector: Selector) -> Result<Holds, Failure> {
        let event = self.scope.facts.event.clone();
        all!(
            Holds::unless_far(
                selector.on.is_empty() || selector.on.contains(&event.kind),
                "on"
            ),
            Holds::unless_far(
                self.optional(selector.tool, || Field::texts(event.tool_names()))?,
                "tool"
            ),
            self.any(selector.command, |trial, condition| trial
                .subject_command(condition))?,
            self.any(selector.file, |trial, condition| trial
                .subject_file(condition))?,
            self.event_fields(selector)?,
        )
    }

    fn event_fields(&mut self, selector: Selector) -> Result<Holds, Failure> {
        let event = self.scope.facts.event.clone();
        for (path, matcher) in &selector.event.0 {
            if !self.matches(matcher, &Field::at_path(&event.payload, path))? {
                let near = selector.tool.is_some()
                    || !selector.command.is_empty()
                    || !selector.file.is_empty();
                return Ok(Holds::No(Reason { key: "event", near }));
            }
        }
        Ok(Holds::Yes)
    }

    fn in_round<T>(
        &mut self,
        round: Round,
        parts: &[T],
        attempt: impl FnOnce(&mut Self, &[T]) -> Result<Holds, Failure>,
    ) -> Result<Holds, Failure> {
        match parts {
            [] => Ok(Holds::Yes),
            _ if self.round < round => Ok(Holds::Maybe),
            _ => attempt(self, parts),
        }
    }

    /// A list means any of, and an absent one holds.
    fn any<T>(
        &mut self,
        alternatives: &[T],
        mut attempt: impl FnMut(&mut Self, &T) -> Result<Holds, Failure>,
    ) -> Result<Holds, Failure> {
        let mut best = None;
        for alternative in alternatives {
            let (captured, has_command) = (
                self.scope.bound.captures.len(),
                self.scope.bound.has_command,
            );
            let holds = attempt(self, alternative)?;
            match (holds, best) {
                (Holds::Yes, _) => return Ok(holds),
                (Holds::No(_), Some(Holds::Maybe | Holds::No(Reason { near: true, .. }))) => {}
                _ => best = Some(holds),
            }
            if holds != Holds::Maybe {
                self.scope.bound.captures.truncate(captured);
                self.scope.bound.has_command = has_command;
            }
        }
        Ok(best.unwrap_or(Holds::Yes))
    }

    fn unless(&mut self, excuses: &[Conditions]) -> Result<Holds, Failure> {
        if excuses.is_empty() {
            return Ok(Holds::Yes);
        }
        let mut trial = Self {
            scope: self.scope.clone(),
            stance: self.stance.opposite(),
            round: self.round,
        };
        let excused = trial.any(excuses, Self::conditions)?;
        // The message may well want to say how an excuse fell short.
        let (own, theirs) = (&mut self.scope.bound, trial.scope.bound);
        own.check = own.check.take().or(theirs.check);
        own.earlier = own.earlier.take().or(theirs.earlier);
        Ok(if excused == Holds::Maybe {
            excused
        } else {
            Holds::unless_near(excused != Holds::Yes, "unless")
        })
    }

    fn expression(&self, expression: &str) -> Result<Holds, Failure> {
        let value = template::evaluate_expression(expression, &self.scope.context(Exposure::Raw))?;
        Ok(Holds::unless_near(value.is_true(), "if"))
    }

    fn check(&mut self, check: &Check) -> Result<Holds, Failure> {
        let (scope, facts) = (&self.scope, &self.scope.facts);
        let (argv, timeout) = (
            scope.words(&check.argv)?,
            scope.duration(&check.timeout)?.unwrap_or(CHECK_TIMEOUT),
        );
        let input = format!("{}\n", facts.event.payload);
        let Some(result) = facts.world.check(&argv, scope.base(), &input, timeout)? else {
            return Ok(Holds::Maybe);
        };
        let holds = result.ok == check.ok;
        self.scope.bound.check = Some(result);
        Ok(Holds::unless_near(holds, "check"))
    }
}

//! The `earlier` condition.
//!
//! History is not searched. Each event is shown to every `earlier` condition as it happens, with the same matchers as
//! a rule's own, and a tally is kept; so asking costs the same however long the session is. Only changes made by
//! programs that we cannot see into are looked for when they are asked about.

use std::collections::BTreeSet;

use serde_json::json;

use super::matcher::try_any;
use super::{Holds, Round, Stance, Trial, subjects_of};
use crate::analyse;
use crate::engine::scope::{Scope, Subject};
use crate::engine::session::{Tally, watch_key};
use crate::language::{Earlier, Within};
use crate::model::{
    Actions, Failure, FileOperation, GitState, HistoryError, Op, Reveals, Seconds, path,
};
use crate::policy::key_matches;

/// What one event, or the start of a line, means to one `earlier` condition.
#[derive(Debug, Default)]
pub struct Sighting {
    /// Its `since` held, so all that came before no longer counts.
    pub resets: bool,
    /// It held itself, after any reset.
    pub counts: bool,
    pub files: Vec<String>,
}

/// Which part of the live event is looked at.
#[derive(Clone, Copy)]
enum Part<'a> {
    /// All of it, now that these rules have fired on it.
    Whole(&'a [&'a str]),
    /// The commands ahead of this one on its line.
    AheadOf(usize),
}

pub fn sight(earlier: &Earlier, scope: &Scope, fired: &[&str]) -> Result<Sighting, Failure> {
    sight_part(earlier, scope, Part::Whole(fired))
}

fn sight_part(earlier: &Earlier, scope: &Scope, part: Part) -> Result<Sighting, Failure> {
    let mut reset_at = None;
    for since in earlier.since.iter() {
        // A reset lifts a gate, so it must be sure.
        reset_at = reset_at.max(
            matches(since, scope, part, Stance::Excusing)?
                .last()
                .map(|subject| subject.command),
        );
    }
    let mut found = matches(earlier, scope, part, Stance::Accusing)?;
    found.retain(|subject| Some(subject.command) > reset_at);
    let files = found
        .iter()
        .filter_map(|subject| subject.file)
        .map(|index| &scope.actions().files[index]);
    let files = files.map(|file| scope.display(&file.path)).collect();
    Ok(Sighting {
        resets: reset_at.is_some(),
        counts: !found.is_empty(),
        files,
    })
}

/// The subjects for which the condition holds, in the order of the line.
fn matches(
    earlier: &Earlier,
    scope: &Scope,
    part: Part,
    stance: Stance,
) -> Result<Vec<Subject>, Failure> {
    let (event, selector) = (&scope.facts.event, earlier.selector());
    let is_wanted = |id: &&str| {
        earlier
            .rule
            .iter()
            .any(|key| key_matches(key, scope.loaded_pack().pack.name, id))
    };
    let is_shown = match part {
        Part::Whole(fired) => {
            earlier.events().contains(event.kind)
                && (earlier.rule.is_empty() || fired.iter().any(is_wanted))
        }
        Part::AheadOf(_) => earlier.on.is_empty() && earlier.rule.is_empty(),
    };
    if !is_shown {
        return Ok(Vec::new());
    }
    let actions = || scope.actions();
    let has_succeeded: BTreeSet<usize> = match part {
        Part::AheadOf(index) => {
            std::iter::successors(Some(index), |at| actions().commands[*at].requires).collect()
        }
        Part::Whole(_) => BTreeSet::new(),
    };
    let mut found = Vec::new();
    for subject in subjects_of(!selector.command.is_empty(), selector.ops(), scope) {
        let succeeded = match (part, subject.command) {
            (Part::AheadOf(index), Some(at)) if at < index => {
                has_succeeded.contains(&at).then_some(true)
            }
            (Part::AheadOf(_), _) => continue,
            (Part::Whole(_), Some(at)) => status(actions(), at, event.succeeded),
            (Part::Whole(_), None) => event.succeeded,
        };
        // A file tool that failed changed nothing.
        let is_void =
            subject.file.is_some() && subject.command.is_none() && succeeded == Some(false);
        if earlier.ok.map_or(!is_void, |ok| succeeded == Some(ok)) {
            let mut trial = Trial {
                scope: scope.about(subject),
                stance,
                round: Round::World,
            };
            if trial.selector(selector)? == Holds::Yes {
                found.push(subject);
            }
        }
    }
    found.sort();
    Ok(found)
}

fn status(actions: &Actions, command: usize, line: Option<bool>) -> Option<bool> {
    match actions.commands[command].reveals {
        Reveals::Nothing => None,
        Reveals::Success => line.filter(|succeeded| *succeeded),
        Reveals::Both => line,
    }
}

impl Trial {
    pub(super) fn earlier(&mut self, earlier: &Earlier) -> Result<Holds, Failure> {
        let scope = self.scope.clone();
        let session = &scope.facts.session;
        let ahead = match scope.subject.command {
            Some(index) => sight_part(earlier, &scope, Part::AheadOf(index))?,
            None => Sighting::default(),
        };
        let key = watch_key(scope.loaded_pack().pack.name, earlier);
        let (mut tally, mut unseen) = (Tally::default(), Vec::new());
        if !ahead.resets {
            tally = session.state()?.tally(&key, earlier.within);
            unseen = self.apply_unseen_changes(earlier, &mut tally)?;
        }
        let count = tally.count + u32::from(ahead.counts) + u32::from(!unseen.is_empty());
        let holds = earlier.optional || count >= earlier.count.unwrap_or(1);
        if !holds && !ahead.resets && session.state()?.has_gap(&tally, earlier.within) {
            return Err(HistoryError::PartlyLost.into());
        }

        let mentions = scope.mentions;
        let from = if mentions.earlier_calls || mentions.earlier_files {
            tally.first
        } else {
            tally.last.filter(|_| mentions.earlier_last)
        };
        let mut records = from
            .map(|offset| session.records_from(offset))
            .transpose()?
            .unwrap_or_default();
        records.retain(|record| record.watches.contains_key(&key));
        let stored = records
            .iter()
            .flat_map(|record| record.watches[&key].clone());
        let files: BTreeSet<String> = stored.chain(unseen).chain(ahead.files).collect();
        let calls: Vec<_> = records
            .into_iter()
            .map(|record| record.into_value())
            .collect();
        let time = (tally.count > 0).then_some(tally.last_at);
        self.scope.bound.earlier = Some(
            json!({ "count": count, "time": time, "files": files, "last": calls.last(), "calls": calls }),
        );
        Ok(Holds::unless_near(holds, "earlier"))
    }

    /// Takes account of files that this session's programs changed. Returns those that the condition itself matches.
    fn apply_unseen_changes(
        &mut self,
        earlier: &Earlier,
        tally: &mut Tally,
    ) -> Result<Vec<String>, Failure> {
        let facts = self.scope.facts.clone();
        let turn = facts
            .session
            .state()?
            .turn
            .started
            .filter(|_| earlier.within == Within::Turn);
        let mut after = tally
            .reset_at
            .unwrap_or_default()
            .max(turn.unwrap_or_default());
        let has_matches = tally.count > 0;
        for since in earlier.since.iter().filter(|_| has_matches) {
            if let Some(latest) = self
                .unseen_changes(since, tally.last_at)?
                .into_iter()
                .map(|(time, _)| time)
                .reduce(f64::max)
            {
                *tally = Tally {
                    reset_at: Some(latest),
                    ..Tally::default()
                };
                after = latest;
            }
        }
        if tally.count >= earlier.count.unwrap_or(1) && !self.scope.mentions.earlier_files {
            return Ok(Vec::new());
        }
        Ok(self
            .unseen_changes(earlier, after)?
            .into_iter()
            .map(|(_, path)| self.scope.display(&path))
            .collect())
    }

    /// Files that git sees as different, or that were committed, and whose times fall inside one of this session's calls.
    fn unseen_changes(
        &mut self,
        earlier: &Earlier,
        after: Seconds,
    ) -> Result<Vec<(Seconds, String)>, Failure> {
        let (facts, selector) = (self.scope.facts.clone(), earlier.selector());
        let asks_only_for_changes =
            selector.on.is_empty() && selector.asks_only_about_files() && earlier.rule.is_empty();
        let ops = selector.ops();
        if !asks_only_for_changes
            || earlier.ok == Some(false)
            || ![Op::Create, Op::Edit, Op::Delete]
                .into_iter()
                .any(|op| ops.contains(op))
        {
            return Ok(Vec::new());
        }
        let (world, spans) = (&*facts.world, facts.session.spans()?);
        let Some(first) = spans.first_opaque_after(after) else {
            return Ok(Vec::new());
        };
        let roots: BTreeSet<_> = [&facts.places.project, &facts.places.cwd]
            .into_iter()
            .filter_map(|at| world.git_root(at))
            .collect();
        let mut changes = Vec::new();
        for root in roots {
            let different = world
                .git_status(&root)?
                .into_iter()
                .filter(|entry| entry.state != GitState::Ignored);
            // Commit times are whole seconds.
            let committed = world.git_committed(&root, first.floor())?;
            for relative in different
                .map(|entry| entry.path)
                .chain(committed)
                .collect::<BTreeSet<_>>()
            {
                let path = path::join(&root, &relative);
                let (op, time) = match world.stat(&path) {
                    Some(stat) => (
                        if spans.made(&stat) {
                            Op::Create
                        } else {
                            Op::Edit
                        },
                        stat.modified,
                    ),
                    // Deleting a file changes the time of the nearest folder that is left.
                    None => (
                        Op::Delete,
                        path::ancestors(&path)
                            .find_map(|at| world.stat(at))
                            .map_or(0.0, |it| it.modified),
                    ),
                };
                if time > after && spans.is_opaque_at(time) {
                    let file = FileOperation::plain(
                        op,
                        path.clone(),
                        analyse::zone(&path, &facts.places, world),
                    );
                    if try_any(selector.file, |condition| {
                        Ok(self.file(condition, &file)? == Holds::Yes)
                    })? {
                        changes.push((time, path));
                    }
                }
            }
        }
        Ok(changes)
    }
}

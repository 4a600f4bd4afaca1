//! What of the live event goes into the session's history: only what the loaded rules will ask about.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::condition;
use super::facts::Facts;
use super::outcome::Outcome;
use super::scope::Scope;
use super::session::{Change, Mark, Record, Watch, watch_key};
use crate::language::{Key, Level};
use crate::model::{Decision, EventKind, Failure, Fault};
use crate::policy::{Candidate, Rank};

pub fn record(facts: &Arc<Facts>, outcome: &mut Outcome) {
    let (event, policy) = (&facts.event, &facts.policy);
    let is_refused = outcome.reply.decision == Decision::Block;
    // A prompt that is blocked begins no turn.
    let step = facts.session.step().filter(|_| !is_refused);
    outcome.changes.extend(step.cloned().map(Change::Step));

    let packs = || {
        policy
            .packs
            .iter()
            .filter(|pack| pack.on)
            .map(|pack| &pack.pack)
    };
    let bounds_call =
        (event.kind == EventKind::PreToolUse && !is_refused) || event.kind.is_after_call();
    if bounds_call && packs().any(|pack| pack.needs_spans) {
        outcome.changes.extend(
            Mark::of(
                event,
                || facts.actions(Rank::BuiltIn),
                facts.now,
                &*facts.world,
            )
            .map(Change::Mark),
        );
    }

    let fired: Vec<&str> = outcome
        .hits
        .iter()
        .filter(|hit| hit.level != Some(Level::Shadow))
        .map(|hit| &*hit.rule)
        .collect();
    let mut seen = Seen::default();
    if packs().any(|pack| pack.watched_events.contains(event.kind)) {
        for candidate in policy.rules_under(event.kind, &[Key::watching(event.kind)]) {
            if let Err(failure) = seen.show(facts, &candidate, &fired) {
                outcome.faults.push(Fault::of(candidate.id(), failure));
            }
        }
    }
    let is_of_turn = (event.kind.is_after_call() || (facts.session.begins_turn() && !is_refused))
        && packs().any(|pack| pack.needs_turn);
    let is_kept = is_of_turn || (seen.is_read && !seen.files.is_empty());
    let record = is_kept.then(|| {
        Record::new(
            event,
            facts.now,
            seen.files,
            is_of_turn || seen.is_read_whole,
        )
    });
    if record.is_some() || !seen.watches.is_empty() {
        outcome.changes.push(Change::Event {
            time: facts.now,
            watches: seen.watches,
            record,
        });
    }
}

#[derive(Default)]
struct Seen {
    watches: Vec<Watch>,
    /// For each watch that counts the event.
    files: BTreeMap<String, Vec<String>>,
    /// Some rule will want more of it than the count, and more than its files.
    is_read: bool,
    is_read_whole: bool,
}

impl Seen {
    fn show(
        &mut self,
        facts: &Arc<Facts>,
        candidate: &Candidate,
        fired: &[&str],
    ) -> Result<(), Failure> {
        let standing = facts.policy.standing(candidate);
        if standing.level == Some(Level::Off)
            || (candidate.row.watches_rules_only && fired.is_empty())
        {
            return Ok(());
        }
        let rule = facts.policy.rule(candidate)?;
        if rule.conditions_need_trust() && !candidate.is_trusted() {
            return Ok(());
        }
        let scope = Scope::new(facts, candidate, &rule, standing.authority);
        for earlier in rule.earlier() {
            let sighting = condition::sight(earlier, &scope, fired)?;
            if !sighting.resets && !sighting.counts {
                continue;
            }
            let key = watch_key(candidate.pack.pack.name, earlier);
            if sighting.counts {
                self.is_read_whole |= rule.mentions.earlier_calls || rule.mentions.earlier_last;
                self.is_read |= self.is_read_whole || rule.mentions.earlier_files;
                self.files.insert(key.clone(), sighting.files);
            }
            if self.watches.iter().all(|watch| watch.key != key) {
                self.watches.push(Watch {
                    key,
                    within: earlier.within,
                    resets: sighting.resets,
                    counts: sighting.counts,
                });
            }
        }
        Ok(())
    }
}

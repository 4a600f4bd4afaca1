//! Throttling: whether a rule may speak now, and what that would spend.

use super::facts::Facts;
use super::scope::Scope;
use super::session::{Change, Usage};
use crate::language::{Limit, Per};
use crate::model::{EffectError, Failure, Fault, RuleError};
use crate::template::Exposure;

/// What delivering a rule's effects would spend.
#[derive(Clone)]
pub struct Ticket {
    name: String,
    seen: Usage,
    next: Usage,
}

impl Ticket {
    pub fn spend(self) -> Change {
        Change::Spend {
            name: self.name,
            seen: self.seen,
            next: self.next,
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

pub enum Allowance {
    /// With no ticket if the limit cannot be kept; the rule then fires as if it had none.
    Granted(Option<Ticket>),
    Spent,
}

/// The rule's own `limit`. Subjects of one event that share a key share one use.
pub fn own(
    id: &str,
    limit: &Limit,
    scope: &Scope,
    faults: &mut Vec<Fault>,
) -> Result<Allowance, Failure> {
    let times = scope.optional(&limit.times)?.map_or(Ok(1), |times| {
        times.trim().parse().map_err(|_| RuleError::BadTimes {
            text: times.clone(),
        })
    })?;
    let per = scope
        .optional(&limit.per)?
        .map_or(Ok(Per::Session), |per| {
            Per::parse(per.trim()).map_err(Failure::from)
        })?;
    let key = format!("{id}\n{}", scope.render(&limit.key, Exposure::Raw)?);
    Ok(
        allowance(&scope.facts, &key, times, per).unwrap_or_else(|failure| {
            faults.push(Fault::of(
                id,
                EffectError::LimitNotKept {
                    cause: failure.into(),
                },
            ));
            Allowance::Granted(None)
        }),
    )
}

/// Whether a rule may keep the agent from stopping, and the tickets that this would spend.
///
/// When the agent is already working on after an objection, we object again only if the history shows that the
/// objection was ours. So a history that is lost or cannot be written never makes a loop.
pub fn at_stop(facts: &Facts, id: &str, has_own_limit: bool) -> Option<Vec<Ticket>> {
    let follows_objection = facts.event.follows_blocked_stop();
    let Ok(state) = facts.session.state() else {
        return (!follows_objection).then(Vec::new);
    };
    let agent = facts
        .event
        .text("agent_id")
        .or(facts.event.text("teammate_name"))
        .unwrap_or_default();
    let any_rule = ticket(facts, &format!("stop\n{agent}"), Per::Turn).ok()?;
    let mut this_rule = ticket(facts, &format!("stop\n{agent}\n{id}"), Per::Turn).ok()?;
    // A host that shows us no prompts has no turns, but for each stop that follows no objection.
    if state.turn.number == 0 && !follows_objection {
        this_rule.next.count = 1;
    }
    let may_object = (!follows_objection || any_rule.next.count > 1)
        && (has_own_limit || this_rule.next.count == 1);
    may_object.then(|| vec![any_rule, this_rule])
}

fn allowance(facts: &Facts, key: &str, times: u32, per: Per) -> Result<Allowance, Failure> {
    let ticket = ticket(facts, key, per)?;
    Ok(if ticket.next.count <= times {
        Allowance::Granted(Some(ticket))
    } else {
        Allowance::Spent
    })
}

fn ticket(facts: &Facts, key: &str, per: Per) -> Result<Ticket, Failure> {
    let agent = facts.event.text("agent_id").unwrap_or_default();
    let (key, period) = match per {
        Per::Turn => {
            let turn = &facts.session.state()?.turn;
            (
                key.to_owned(),
                format!("{} {}", turn.number, turn.started.unwrap_or_default()),
            )
        }
        Per::Context => (
            format!("{key}\n{agent}"),
            facts
                .session
                .state()?
                .compactions
                .get(agent)
                .unwrap_or(&0)
                .to_string(),
        ),
        Per::Session | Per::Duration(_) => (key.to_owned(), String::new()),
    };
    let (name, seen) = facts.session.usage(&key)?;
    // A clock that was set back must not silence the rule until it catches up.
    let has_lapsed =
        matches!(per, Per::Duration(length) if !(0.0..length).contains(&(facts.now - seen.first)));
    let next = if seen.count > 0 && seen.period == period && !has_lapsed {
        Usage {
            count: seen.count + 1,
            ..seen.clone()
        }
    } else {
        Usage {
            period,
            count: 1,
            first: facts.now,
        }
    };
    Ok(Ticket { name, seen, next })
}

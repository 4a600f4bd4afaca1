//! What one rule that holds has to say and to do, once its limit and its level are applied.

use std::collections::BTreeSet;

use super::effect::{self, Effect};
use super::facts::Facts;
use super::firing::{Firing, Found};
use super::limit::{self, Allowance, Ticket};
use super::outcome::{Hit, Outcome};
use super::session::Change;
use crate::language::{Level, Text};
use crate::model::{Answer, Decision, EffectError, EventKind, Fault, append};

/// How many different things one guard says about one call; the rest are counted.
const MAX_REASONS_PER_RULE: usize = 4;
/// Context is not cut down to less than this.
const MIN_CONTEXT: usize = 200;

/// A rule that is within its limit, with what it says.
pub struct Voice {
    pub firing: Firing,
    tickets: Vec<Ticket>,
    /// Spent only if it keeps the agent from stopping.
    stop_tickets: Vec<Ticket>,
    pub objection: Decision,
    pub reason: String,
    context: String,
    /// Something of it reached the host, the history or the disk, so its limit is spent.
    pub is_delivered: bool,
}

impl Voice {
    pub fn new(facts: &Facts, mut firing: Firing, found: &mut Found) -> Option<Self> {
        let (rule, mut tickets) = (firing.rule.clone(), Vec::new());
        if let Some(own) = &rule.effects.limit {
            firing.scopes.retain(|scope| {
                match limit::own(&firing.id, own, scope, &mut found.faults) {
                    Ok(Allowance::Granted(ticket)) => {
                        tickets.extend(ticket);
                        true
                    }
                    Ok(Allowance::Spent) => false,
                    Err(failure) => {
                        found.fail(facts, &firing.id, firing.level, &failure);
                        false
                    }
                }
            });
            if firing.scopes.is_empty() {
                found.miss(facts, &firing.id, "it matched, but its `limit` is spent");
                return None;
            }
        }
        let (reason, context, stop_tickets) = Default::default();
        let mut voice = Self {
            firing,
            tickets,
            stop_tickets,
            objection: Decision::Allow,
            reason,
            context,
            is_delivered: false,
        };
        voice.word(facts, found);
        if facts.event.kind.is_stop() {
            voice.limit_at_stop(facts, found);
        }
        Some(voice)
    }

    fn word(&mut self, facts: &Facts, found: &mut Found) {
        let effects = &self.firing.rule.effects;
        let mut reasons = self.say(
            if effects.block.is_some() {
                &effects.block
            } else {
                &effects.ask
            },
            found,
        );
        if reasons.len() > MAX_REASONS_PER_RULE {
            let more = reasons.len() - MAX_REASONS_PER_RULE;
            reasons.splice(
                MAX_REASONS_PER_RULE..,
                [format!("The same goes for {more} more.")],
            );
        }
        self.context = self.say(&effects.context, found).join("\n");
        // A guard whose message fails or comes out empty still objects.
        let fallback = effects.objection().map(|_| "This rule objects.".to_owned());
        self.reason = if reasons.is_empty() {
            fallback.unwrap_or_default()
        } else {
            reasons.join("\n")
        };
        self.objection = match self.firing.level {
            Some(Level::Ask) if facts.carries(Answer::Ask) || facts.event.kind.is_before_call() => {
                Decision::Ask
            }
            Some(Level::Ask | Level::Block) => Decision::Block,
            _ => Decision::Allow,
        };
        if self.objection.objects() && !facts.carries(Answer::Block) {
            let (host, event) = (facts.event.host.title(), facts.event.kind.name());
            found.faults.push(Fault::of(
                &self.firing.id,
                EffectError::CannotBlock { host, event },
            ));
            self.objection = Decision::Allow;
        }
        if self.firing.level == Some(Level::Warn) {
            self.context = format!("[{}] {}\n{}", self.firing.id, self.reason, self.context)
                .trim_end()
                .to_owned();
        }
    }

    /// There, context also keeps the agent working, so it counts as a block.
    fn limit_at_stop(&mut self, facts: &Facts, found: &mut Found) {
        let context = std::mem::take(&mut self.context);
        if self.firing.level == Some(Level::Shadow)
            || (!self.objection.objects() && context.is_empty())
        {
            return;
        }
        if self.firing.level != Some(Level::Warn) {
            self.reason = format!("{}\n{context}", self.reason).trim().to_owned();
        }
        // The host stops an unnamed subagent of its own after compaction.
        let is_internal =
            facts.event.kind == EventKind::SubagentStop && facts.event.payload["agent_type"] == "";
        let may_object = !is_internal && facts.carries(Answer::Block);
        match may_object
            .then(|| limit::at_stop(facts, &self.firing.id, !self.tickets.is_empty()))
            .flatten()
        {
            Some(tickets) => (self.objection, self.stop_tickets) = (Decision::Block, tickets),
            None => {
                found.miss(
                    facts,
                    &self.firing.id,
                    "it matched, but has already kept the agent working in this turn",
                );
                (self.objection, self.reason, self.firing.level) =
                    (Decision::Allow, String::new(), None);
            }
        }
    }

    /// The text for each subject, without repeats or empty ones.
    pub fn say(&self, text: &Option<Text>, found: &mut Found) -> Vec<String> {
        let Some(text) = text else { return Vec::new() };
        let scopes = if text.literal().is_some() {
            &self.firing.scopes[..1]
        } else {
            &self.firing.scopes
        };
        let (mut said, mut seen) = (Vec::new(), BTreeSet::new());
        for scope in scopes {
            match scope.message(text) {
                Ok(message) if message.is_empty() || !seen.insert(message.clone()) => {}
                Ok(message) => said.push(message),
                Err(failure) => {
                    found.faults.push(Fault::of(&self.firing.id, failure));
                    break;
                }
            }
        }
        said
    }

    pub fn deliver(
        &mut self,
        facts: &Facts,
        is_blocked: bool,
        outcome: &mut Outcome,
        found: &mut Found,
    ) {
        let (rule, id) = (self.firing.rule.clone(), self.firing.id.clone());
        let mut message = if self.reason.is_empty() {
            self.context.clone()
        } else {
            self.reason.clone()
        };
        if self.firing.level == Some(Level::Shadow) {
            self.is_delivered = true;
            return outcome.hits.push(Hit {
                rule: id,
                level: self.firing.level,
                message,
            });
        }
        // A refusal beats another rule's reminder, unless the call has already run.
        let is_heard = !is_blocked || self.objection.objects() || facts.event.kind.is_after_call();
        if !self.context.is_empty() && is_heard && facts.carries(Answer::Context) {
            self.add_context(facts, &mut outcome.reply.context, found);
        }
        let notice = self.say(&rule.effects.notify, found).join("\n");
        if !notice.is_empty() && facts.carries(Answer::Notify) {
            append(&mut outcome.reply.notice, "\n", &notice);
            self.is_delivered = true;
        }
        if rule.effects.status.is_some() {
            let status = self
                .say(&rule.effects.status, found)
                .pop()
                .unwrap_or_default();
            outcome.changes.push(Change::Status(status));
            self.is_delivered = true;
        }
        self.plan_effects(is_blocked, &mut outcome.effects, found);
        if message.is_empty() {
            message = notice;
        }
        let exempts = !rule.effects.exempt.is_empty() && self.firing.scopes[0].trusted;
        let rewrites = !rule.effects.rewrite.is_empty() && outcome.reply.input.is_some();
        self.is_delivered |= exempts || rewrites;
        if self.is_delivered || self.objection.objects() {
            let level = if self.objection == Decision::Block {
                Some(Level::Block)
            } else {
                self.firing.level
            };
            outcome.hits.push(Hit {
                rule: id,
                level,
                message,
            });
        } else if !self.context.is_empty() {
            let why = if is_heard {
                "this reply has no room for context"
            } else {
                "the call is blocked"
            };
            found.miss(facts, &id, format!("it matched, but {why}"));
        }
    }

    fn plan_effects(&mut self, is_blocked: bool, effects: &mut Vec<Effect>, found: &mut Found) {
        let Firing {
            id, rule, scopes, ..
        } = &self.firing;
        for scope in scopes.iter().filter(|scope| scope.trusted) {
            for planned in effect::plan(&rule.effects, scope, is_blocked) {
                match planned {
                    Ok(action)
                        if effects
                            .iter()
                            .any(|other| other.rule == *id && other.action.repeats(&action)) => {}
                    Ok(action) => {
                        effects.push(Effect {
                            rule: id.clone(),
                            action,
                        });
                        self.is_delivered = true;
                    }
                    Err(failure) => found.faults.push(Fault::of(id, failure)),
                }
            }
        }
    }

    /// The limits that it has used up.
    pub fn into_spent(self) -> impl Iterator<Item = Ticket> {
        let own = if self.is_delivered {
            self.tickets
        } else {
            Vec::new()
        };
        own.into_iter().chain(self.stop_tickets)
    }

    /// What does not fit is cut; but a rule with a limit waits for an event with room, if there can be one.
    fn add_context(&mut self, facts: &Facts, context: &mut String, found: &mut Found) {
        let (cap, length) = (facts.event.host.context_cap(), |text: &str| {
            text.encode_utf16().count()
        });
        let room = cap.saturating_sub(length(context) + if context.is_empty() { 0 } else { 2 });
        if length(&self.context) > room {
            let can_wait = !self.tickets.is_empty() && length(&self.context) <= cap;
            if !can_wait {
                let message = EffectError::ContextCut { limit: cap };
                found.faults.push(Fault::of(&self.firing.id, message));
            }
            if can_wait || room < MIN_CONTEXT {
                return;
            }
            let mut used = 0;
            self.context.retain(|letter| {
                used += letter.len_utf16();
                used < room
            });
            self.context.push('…');
        }
        append(context, "\n\n", &self.context);
        self.is_delivered = true;
    }
}

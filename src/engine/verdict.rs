//! From the rules that hold to one reply, the effects to perform, and the limits that this spends.

use std::cmp::Reverse;
use std::sync::Arc;

use serde_json::Value;

use super::approval;
use super::facts::Facts;
use super::firing::Found;
use super::limit::Ticket;
use super::outcome::{Hit, Outcome};
use super::scope::Scope;
use super::voice::Voice;
use crate::model::{Answer, Decision};
use crate::policy::Rank;

const ASK_BY_PROXY: &str = "This needs the user's consent, and this agent cannot prompt for it. Ask the user, who can run it.";

pub fn decide(facts: &Arc<Facts>, mut found: Found, input: Option<Value>) -> Outcome {
    let firings = std::mem::take(&mut found.firings);
    let mut voices: Vec<Voice> = firings
        .into_iter()
        .filter_map(|firing| Voice::new(facts, firing, &mut found))
        .collect();
    let mut outcome = Outcome {
        actions: facts.explain.then(|| facts.actions(Rank::BuiltIn).clone()),
        ..Outcome::default()
    };

    let doubt = if found.doubts.is_empty() {
        Decision::Allow
    } else {
        Decision::Ask
    };
    let decision = voices
        .iter()
        .map(|voice| voice.objection)
        .fold(doubt, Decision::max);
    outcome.reply.reason = objections(&voices, &found.doubts);
    outcome.reply.decision = decision;
    if decision == Decision::Ask && !facts.carries(Answer::Ask) {
        outcome.reply.decision = Decision::Block;
        outcome.reply.reason = format!("{}\n{ASK_BY_PROXY}", outcome.reply.reason);
    }
    let is_blocked = outcome.reply.decision == Decision::Block;
    if !is_blocked {
        outcome.reply.input = input;
    }
    if !decision.objects() {
        approve(facts, &mut voices, &mut outcome, &mut found);
    }

    let mut tickets: Vec<Ticket> = Vec::new();
    for mut voice in voices {
        voice.is_delivered |= voice.objection.objects() && voice.objection == decision;
        voice.deliver(facts, is_blocked, &mut outcome, &mut found);
        for ticket in voice.into_spent() {
            if !tickets.iter().any(|other| other.is_same(&ticket)) {
                tickets.push(ticket);
            }
        }
    }
    outcome
        .changes
        .extend(tickets.into_iter().map(Ticket::spend));
    outcome.effects.sort_by_key(|effect| effect.action.order());
    outcome.hits.append(&mut found.doubts);
    (outcome.misses, outcome.faults) = (found.misses, found.faults);
    outcome
}

/// The strictest first, and our own doubts last.
fn objections(voices: &[Voice], doubts: &[Hit]) -> String {
    let mut objecting: Vec<_> = voices
        .iter()
        .filter(|voice| voice.objection.objects())
        .collect();
    objecting.sort_by_key(|voice| Reverse(voice.objection));
    let of_rules = objecting
        .iter()
        .map(|voice| (&voice.firing.id, &voice.reason));
    let all = of_rules.chain(doubts.iter().map(|doubt| (&doubt.rule, &doubt.message)));
    all.map(|(id, reason)| format!("[{id}] {reason}"))
        .collect::<Vec<_>>()
        .join("\n")
}

fn approve(facts: &Facts, voices: &mut [Voice], outcome: &mut Outcome, found: &mut Found) {
    let approves = |voice: &&mut Voice| {
        voice.firing.rule.effects.approve.is_some() && voice.firing.level.is_none()
    };
    let mut approvers: Vec<_> = voices
        .iter_mut()
        .filter(approves)
        .filter(|voice| voice.firing.scopes[0].trusted)
        .collect();
    let scopes: Vec<&Scope> = approvers
        .iter()
        .flat_map(|voice| &voice.firing.scopes)
        .collect();
    if !facts.carries(Answer::Approve) || !approval::covers_call(&scopes) {
        for voice in approvers {
            found.miss(
                facts,
                &voice.firing.id,
                "it matched, but no rule approves the rest of the call",
            );
        }
        return;
    }
    let mut reasons = Vec::new();
    for voice in &mut approvers {
        voice.reason = voice
            .say(&voice.firing.rule.effects.approve, found)
            .join("\n");
        voice.is_delivered = true;
        reasons.push(format!("[{}] {}", voice.firing.id, voice.reason));
    }
    (outcome.reply.decision, outcome.reply.reason) = (Decision::Approve, reasons.join("\n"));
}

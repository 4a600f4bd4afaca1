//! Finding the rules whose conditions hold.

use std::sync::Arc;

use super::condition::{self, Holds, Reason, Stance, Trial};
use super::facts::Facts;
use super::outcome::{Hit, Miss};
use super::scope::{Scope, Subject};
use crate::language::{Haystack, Key, Level, Rule};
use crate::model::{Failure, Fault};
use crate::policy::{Candidate, Rank, Standing, key_matches};
use crate::redact;

/// A rule, with each subject for which it holds.
pub struct Firing {
    pub id: String,
    pub rule: Arc<Rule>,
    pub level: Option<Level>,
    pub scopes: Vec<Scope>,
}

#[derive(Default)]
pub struct Found {
    pub firings: Vec<Firing>,
    /// Asks that no rule's conditions led to: we could not be sure that the call is safe.
    pub doubts: Vec<Hit>,
    pub misses: Vec<Miss>,
    pub faults: Vec<Fault>,
}

impl Found {
    pub fn doubt(&mut self, rule: &str, message: String) {
        self.doubts.push(Hit {
            rule: rule.to_owned(),
            level: Some(Level::Ask),
            message,
        });
    }

    /// Guards fail closed, all else fails open, and nothing fails silently.
    pub fn fail(&mut self, facts: &Facts, id: &str, level: Option<Level>, failure: &Failure) {
        if level >= Some(Level::Ask) && facts.event.kind.is_before_call() {
            let why = failure.to_string();
            let why = redact::mask(&why);
            self.doubt(
                id,
                format!("This guard could not tell whether the call is safe: {why}."),
            );
        }
        self.faults.push(Fault::of(id, failure.clone()));
    }

    pub fn miss(&mut self, facts: &Facts, id: &str, why: impl Into<String>) {
        if facts.explain {
            self.misses.push(Miss {
                rule: id.to_owned(),
                why: why.into(),
                awaits_check: false,
            });
        }
    }

    pub fn keep_rewriters_and_add(&mut self, mut later: Self) {
        self.firings
            .retain(|firing| !firing.rule.effects.rewrite.is_empty());
        later.firings.splice(0..0, self.firings.drain(..));
        later.faults.append(&mut self.faults);
        *self = later;
    }
}

pub fn find(facts: &Arc<Facts>, wanted: impl Fn(&Rule) -> bool) -> Found {
    let mut found = Found::default();
    let admitted = admitted(facts);
    for candidate in &admitted {
        let standing = facts.policy.standing(candidate);
        if standing.level == Some(Level::Off) && !facts.explain {
            continue;
        }
        let tried = match facts.policy.rule(candidate) {
            Ok(rule) if wanted(&rule) => {
                attempt(facts, candidate, rule, standing, &admitted, &mut found)
            }
            other => other.map(drop),
        };
        if let Err(failure) = tried {
            found.fail(facts, &candidate.id(), standing.level, &failure);
        }
    }
    found
}

pub fn find_alone(facts: &Arc<Facts>, candidate: &Candidate) -> Found {
    let mut found = Found::default();
    let standing = Standing {
        level: candidate.row.level,
        authority: candidate.pack.authority(),
    };
    if candidate.row.events.contains(facts.event.kind)
        && let Err(failure) = facts
            .policy
            .rule(candidate)
            .and_then(|rule| attempt(facts, candidate, rule, standing, &[], &mut found))
    {
        found.fail(facts, &candidate.id(), standing.level, &failure);
    }
    found
}

/// The rules that could hold. To explain an event, every rule is tried, so that a near miss shows.
fn admitted(facts: &Facts) -> Vec<Candidate<'_>> {
    let (policy, event) = (&facts.policy, &*facts.event);
    let is_on_event = |rule: &Candidate| rule.row.events.contains(event.kind);
    if facts.explain {
        return policy.rules().filter(is_on_event).collect();
    }
    if !policy
        .packs
        .iter()
        .any(|pack| pack.on && pack.pack.events.contains(event.kind))
    {
        return Vec::new();
    }
    let views = facts.views();
    let (keys, haystack) = (
        Key::all_of(event, views.iter().copied()),
        Haystack::new(event, &views),
    );
    let filed = policy.rules_under(event.kind, &keys).filter(is_on_event);
    filed
        .filter(|rule| {
            rule.row
                .needles
                .is_none_or(|needles| haystack.holds(&needles))
        })
        .collect()
}

fn attempt(
    facts: &Arc<Facts>,
    candidate: &Candidate,
    rule: Arc<Rule>,
    standing: Standing,
    admitted: &[Candidate],
    found: &mut Found,
) -> Result<(), Failure> {
    if rule.conditions_need_trust() && !candidate.is_trusted() {
        return Ok(());
    }
    let stance = match &rule.effects {
        effects if effects.approve.is_some() => Stance::Approving,
        effects if !effects.exempt.is_empty() => Stance::Excusing,
        _ => Stance::Accusing,
    };
    let (mut scopes, nearest) = holding(
        &rule,
        Scope::new(facts, candidate, &rule, standing.authority),
        stance,
    )?;
    if scopes.is_empty() {
        if let Some(nearest) = nearest
            && (facts.explain || nearest == Holds::Maybe)
        {
            found.misses.push(miss(candidate.id(), nearest));
        }
        return Ok(());
    }
    let id = candidate.id();
    if standing.level == Some(Level::Off) {
        found.miss(facts, &id, "it matched, but its level is `off`");
        return Ok(());
    }
    for exempter in admitted
        .iter()
        .filter(|other| other.row.exempts && other.pack.origin.rank >= standing.authority)
    {
        match exempted(facts, exempter, &id, standing.authority) {
            Ok(subjects) => {
                scopes.retain(|scope| !subjects.iter().any(|subject| subject.covers(scope.subject)))
            }
            Err(failure) => found.faults.push(Fault::of(exempter.id(), failure)),
        }
        if scopes.is_empty() {
            found.miss(
                facts,
                &id,
                format!("it matched, but `{}` exempts that", exempter.id()),
            );
            return Ok(());
        }
    }
    found.firings.push(Firing {
        id,
        rule,
        level: standing.level,
        scopes,
    });
    Ok(())
}

/// The scopes in which the rule holds, and the nearest that it came in the others.
fn holding(
    rule: &Rule,
    scope: Scope,
    stance: Stance,
) -> Result<(Vec<Scope>, Option<Holds>), Failure> {
    let (mut scopes, mut nearest) = (Vec::new(), None);
    for subject in condition::subjects(&rule.when, &scope) {
        match Trial::run(&rule.when, scope.about(subject), stance)? {
            (Holds::Yes, scope) => scopes.push(scope),
            (Holds::No(Reason { near: false, .. }), _) => {}
            _ if nearest == Some(Holds::Maybe) => {}
            (near, _) => nearest = Some(near),
        }
    }
    Ok((scopes, nearest))
}

/// The subjects that `exempter` lets past a rule, in that rule's own view of the call.
fn exempted(
    facts: &Arc<Facts>,
    exempter: &Candidate,
    id: &str,
    authority: Rank,
) -> Result<Vec<Subject>, Failure> {
    let (rule, standing) = (
        facts.policy.rule(exempter)?,
        facts.policy.standing(exempter),
    );
    let names_rule = rule
        .effects
        .exempt
        .iter()
        .any(|key| key_matches(key, exempter.pack.pack.name, id));
    if !names_rule || !exempter.is_trusted() || standing.level.is_some() {
        return Ok(Vec::new());
    }
    let scope = Scope {
        view: authority,
        ..Scope::new(facts, exempter, &rule, standing.authority.max(authority))
    };
    Ok(holding(&rule, scope, Stance::Excusing)?
        .0
        .iter()
        .map(|scope| scope.subject)
        .collect())
}

fn miss(rule: String, holds: Holds) -> Miss {
    let why = match holds {
        Holds::No(Reason { key: "unless", .. }) => "it matched, but `unless` excuses that".to_owned(),
        Holds::No(Reason { key: "approve", .. }) => {
            "the command has a path, assignment, wrapper or unknown word that the rule does not name".to_owned()
        }
        Holds::No(Reason { key, .. }) => format!("`{key}` does not hold"),
        Holds::Yes | Holds::Maybe => "all else holds, and its `check` was not run".to_owned(),
    };
    Miss {
        rule,
        why,
        awaits_check: holds == Holds::Maybe,
    }
}

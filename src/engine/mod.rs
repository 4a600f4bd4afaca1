//! The one evaluator: from an event and the rules in force to an [`Outcome`].
//!
//! It writes nothing and does no I/O of its own. The clock, the disk, git and programs reach it through
//! [`World`], and the session's history through a [`Store`], which [`Outcome::commit`] then updates.

mod approval;
mod condition;
mod effect;
mod facts;
mod fail_closed;
mod firing;
mod limit;
mod outcome;
mod rewrite;
mod scope;
mod session;
mod settings;
mod values;
mod verdict;
mod voice;
mod watch;

use std::sync::Arc;

use serde_json::json;

pub use effect::{Action, GitEffect, LogEffect, RunEffect, Target, Verdict, WriteEffect};
pub use outcome::{Hit, Outcome};
pub use session::{Committed, Session};
pub use settings::{setting_value, words_of};
pub use values::{FIXED_NAMES, NAMES};

use crate::model::{Event, EventKind, Places, Store, World};
use crate::policy::{Candidate, Policy};
use facts::Facts;

#[derive(Clone)]
pub struct Request {
    pub policy: Arc<Policy>,
    pub event: Arc<Event>,
    pub places: Arc<Places>,
    pub world: Arc<dyn World>,
    /// `None` if the event names no session.
    pub store: Option<Arc<dyn Store>>,
    /// Also say which rules nearly fired, and what the call would do.
    pub explain: bool,
}

impl Request {
    /// For asking about a policy's settings when there is no event.
    pub fn idle(policy: Arc<Policy>, places: Arc<Places>, world: Arc<dyn World>) -> Self {
        let event = Event::new(EventKind::SessionStart, json!({ "cwd": places.cwd })).into();
        Self {
            policy,
            event,
            places,
            world,
            store: None,
            explain: false,
        }
    }
}

pub fn evaluate(request: &Request) -> Outcome {
    let mut facts = Facts::new(request.clone());
    let mut found = firing::find(&facts, |_| true);
    let mut input = None;
    if let Some(rewritten) = rewrite::rewritten_input(&facts, &mut found) {
        let mut event = (*request.event).clone();
        event.payload["tool_input"] = rewritten.clone();
        // The original call will never run, so only the rules that rewrote it keep their say on it.
        facts = Facts::new(Request {
            event: event.into(),
            ..request.clone()
        });
        found.keep_rewriters_and_add(firing::find(&facts, |rule| rule.effects.rewrite.is_empty()));
        input = Some(rewritten);
    }
    fail_closed::add_objections(&facts, &mut found);
    let mut outcome = verdict::decide(&facts, found, input);
    watch::record(&facts, &mut outcome);
    outcome
}

/// What one rule makes of an event as it is written: with no other rule, and whatever its level.
pub fn evaluate_alone(request: &Request, candidate: &Candidate) -> Outcome {
    let facts = Facts::new(request.clone());
    let mut found = firing::find_alone(&facts, candidate);
    let input = rewrite::rewritten_input(&facts, &mut found);
    verdict::decide(&facts, found, input)
}

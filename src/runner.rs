//! One event, from standard input to the reply, and what happens when any part of that fails.

use std::io::Read;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use crate::engine::{self, Committed, Outcome, Request, Session};
use crate::host::{self, Hint, HookOutput};
use crate::language::Level;
use crate::model::{Answer, Decision, Event, EventKind, Fault, HistoryError, Reply, append};
use crate::redact::{escape_controls, mask_and_cut};
use crate::system::decisions::{self, Kind, Row};
use crate::system::folders::Folders;
use crate::system::store::{self, DiskStore};
use crate::system::world::RealWorld;
use crate::system::{effects, layers, registrations};

pub const MAX_EVENT_BYTES: usize = 64 << 20;
/// `doctor` calls this made-up tool, which is refused with these words and leaves no trace.
pub const PROBE_TOOL: &str = "HookrulesProbe";
pub const PROBE_ANSWER: &str = concat!(
    "hookrules is running, at version ",
    env!("CARGO_PKG_VERSION")
);
/// Each retry means that another hook got its turn, so this is only ever reached by a store that lies.
const MAX_ATTEMPTS: usize = 200;
const FAULT_LENGTH: usize = 600;

/// `rule_folders` are those of `--rules`.
pub fn run(input: impl Read, hint: &Hint, rule_folders: &[String]) -> HookOutput {
    // Enough for most events in one read, and never touched beyond what is read.
    let mut raw = Vec::with_capacity(16 << 10);
    let read = input.take(MAX_EVENT_BYTES as u64 + 1).read_to_end(&mut raw);
    // The reply says why; a message on stderr would change its meaning for some hosts.
    panic::set_hook(Box::new(|_| {}));
    let answered = match read {
        Err(error) => Err(format!("the event could not be read: {error}")),
        Ok(length) if length > MAX_EVENT_BYTES => Err(format!(
            "the event is larger than {} MB",
            MAX_EVENT_BYTES >> 20
        )),
        Ok(_) => panic::catch_unwind(AssertUnwindSafe(|| answer(&raw, hint, rule_folders)))
            .unwrap_or_else(|panic| {
                let what = panic
                    .downcast_ref::<String>()
                    .map(String::as_str)
                    .or(panic.downcast_ref::<&str>().copied());
                Err(format!(
                    "hookrules has a bug: {}",
                    mask_and_cut(what.unwrap_or("it panicked"), 200, "…")
                ))
            }),
    };
    answered.unwrap_or_else(|why| {
        let folders = Folders::here();
        drop(decisions::append(
            &folders,
            &[Row::new(
                &folders,
                None,
                Kind::Fault,
                "hookrules/input",
                &why,
            )],
        ));
        host::refuse_unreadable(&raw, hint, &why)
    })
}

fn answer(raw: &[u8], hint: &Hint, rule_folders: &[String]) -> Result<HookOutput, String> {
    let payload =
        host::parse_json(raw).map_err(|error| format!("the event is not valid JSON: {error}"))?;
    let incoming = host::read(payload, hint, &|name| std::env::var(name).ok())
        .map_err(|error| error.to_string())?;
    let Some(event) = incoming.event else {
        return Ok(HookOutput::default());
    };
    let folders = Folders::new(incoming.project.as_deref(), event.text("cwd"));
    if event.tool() == Some(PROBE_TOOL) {
        let reply = Reply {
            decision: Decision::Block,
            reason: PROBE_ANSWER.to_owned(),
            ..Reply::default()
        };
        return Ok(incoming.wire.answer(&reply));
    }
    if !registrations::is_our_turn(&folders, &event, hint) {
        return Ok(incoming.wire.answer(&Reply::default()));
    }
    let request = Request {
        policy: layers::load(&folders, rule_folders).into(),
        places: folders.places.clone().into(),
        world: Arc::new(RealWorld::running_checks()),
        store: event
            .session_id()
            .map(|session| DiskStore::open(&folders, session)),
        event: event.into(),
        explain: false,
    };
    let mut outcome = decide(&request);
    effects::perform(&folders, &request, &mut outcome);
    if request.event.kind == EventKind::SessionStart {
        store::prune(&folders);
    }
    outcome.faults.extend(request.policy.faults());
    report(&folders, &request, &mut outcome);
    let output = incoming.wire.answer(&outcome.reply);
    // The process is about to end, and freeing would only touch more pages.
    std::mem::forget((request, outcome));
    Ok(output)
}

/// Evaluates the event and adds it to the session's history.
fn decide(request: &Request) -> Outcome {
    let mut attempts = 0;
    loop {
        let mut outcome = engine::evaluate(request);
        attempts += 1;
        let failure = match request.store.as_ref().map(|store| outcome.commit(store)) {
            Some(Ok(Committed::Yes)) => return outcome,
            Some(Ok(Committed::Raced)) if attempts < MAX_ATTEMPTS => continue,
            Some(Ok(Committed::Raced)) => HistoryError::Contended.into(),
            Some(Err(failure)) => failure,
            None if request.event.kind == EventKind::SessionStart => {
                HistoryError::NoSessionId.into()
            }
            None => return outcome,
        };
        let message = format!(
            "this session's history is not being kept, so rules that need it are off: {failure}"
        );
        outcome.faults.push(Fault::new("hookrules/state", message));
        // An objection that was not recorded would be made again and again.
        if request.event.kind.is_stop() && request.event.follows_blocked_stop() {
            (outcome.reply.decision, outcome.reply.reason) = (Decision::Allow, String::new());
        }
        return outcome;
    }
}

/// Logs what was decided, and tells the user and the model of each fault once a session.
fn report(folders: &Folders, request: &Request, outcome: &mut Outcome) {
    let event = &*request.event;
    let row = |kind, rule: &str, message: &str| Row::new(folders, Some(event), kind, rule, message);
    let kind = |level| match level {
        Level::Block => Some(Kind::Block),
        Level::Ask => Some(Kind::Ask),
        Level::Warn => Some(Kind::Warn),
        Level::Shadow => Some(Kind::Shadow),
        Level::Off => None,
    };
    let mut rows: Vec<_> = outcome
        .hits
        .iter()
        .filter_map(|hit| Some(row(kind(hit.level?)?, &hit.rule, &hit.message)))
        .collect();
    if let Some(store) = request.store.as_deref() {
        if outcome.reply.decision == Decision::Ask {
            // Without the note, `stats` only takes the ask for refused.
            drop(decisions::await_approval(store, event, &mut rows));
        } else if event.kind.is_after_call() {
            rows.splice(0..0, decisions::take_approvals(store, event));
        }
    }
    let session = Session::open(request.store.clone());
    outcome.faults.dedup();
    let is_new = |fault: &&Fault| {
        session
            .is_first(&format!("logged {}", history_key(fault)))
            .unwrap_or(true)
    };
    rows.extend(
        outcome
            .faults
            .iter()
            .filter(is_new)
            .map(|fault| row(Kind::Fault, &fault.source, &fault.message)),
    );
    if let Err(failure) = decisions::append(folders, &rows) {
        outcome.faults.push(Fault::of("hookrules/log", failure));
    }
    // With no history to say what has been told, faults go only where they interrupt nothing.
    let is_opportune = outcome.reply != Reply::default()
        || event.kind == EventKind::SessionStart
        || (event.kind == EventKind::UserPromptSubmit && request.store.is_some());
    for fault in &outcome.faults {
        let is_untold = |whom| {
            session
                .is_first(&format!("told {whom} {}", history_key(fault)))
                .unwrap_or(is_opportune)
        };
        tell(event, fault, &mut outcome.reply, is_untold);
    }
}

/// Names a fault in the session's history. Stored sessions hold hashes of this text, so its form must stay.
fn history_key(fault: &Fault) -> String {
    let Fault {
        source, message, ..
    } = fault;
    format!("Fault {{ source: {source:?}, message: {message:?} }}")
}

fn tell(event: &Event, fault: &Fault, reply: &mut Reply, is_untold: impl Fn(&'static str) -> bool) {
    let text = mask_and_cut(
        &format!("⚠ hookrules: {}: {}", fault.source, fault.message),
        FAULT_LENGTH,
        "…",
    );
    let text = escape_controls(&text, &[]);
    let carries = |answer| event.host.carries(event.kind, answer);
    if carries(Answer::Notify) && is_untold("user") {
        append(&mut reply.notice, "\n", &text);
    }
    // On a stop, context would keep the agent working; beside a refused prompt, the model never sees it.
    let reaches_model = carries(Answer::Context)
        && !event.kind.is_stop()
        && (event.kind.has_call() || !reply.decision.objects())
        && reply.context.encode_utf16().count() + text.len() < event.host.context_cap();
    if reaches_model && is_untold("model") {
        append(&mut reply.context, "\n", &text);
    }
}

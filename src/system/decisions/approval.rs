//! Learning that the user approved an ask. No host says so; but a call that was put to the user and then ends has run.
//!
//! An ask leaves a note with its session, named after the call. Every other call that ends pays for one failed `open`.

use xxhash_rust::xxh3::xxh3_64;

use super::row::{LogRow, LoggedVerdict, stamp};
use crate::model::{Event, Failure, Store};

/// A host that gives its calls no ids leaves only their input to know them by.
fn call_of(event: &Event) -> String {
    let hash_of_input = || {
        format!(
            "{:016x}",
            xxh3_64(event.tool_input().to_string().as_bytes())
        )
    };
    event
        .text("tool_use_id")
        .map_or_else(hash_of_input, str::to_owned)
}

fn note_for(call: &str) -> String {
    format!("asked-{:016x}.json", xxh3_64(call.as_bytes()))
}

/// Marks the asks among `rows` as put to the user, and keeps them until the call ends.
pub fn await_approval(
    store: &dyn Store,
    event: &Event,
    rows: &mut [LogRow],
) -> Result<(), Failure> {
    let call = call_of(event);
    let mut asks: Vec<_> = rows
        .iter_mut()
        .filter(|row| row.verdict == LoggedVerdict::Ask)
        .collect();
    asks.iter_mut()
        .for_each(|ask| ask.call = Some(call.clone()));
    store.write(
        &note_for(&call),
        &serde_json::to_vec(&asks).expect("a row is plain data"),
    )
}

/// A row for each ask that this call, which has now ended, was held up by.
pub fn take_approvals(store: &dyn Store, event: &Event) -> Vec<LogRow> {
    let note = note_for(&call_of(event));
    let Some(bytes) = store.read_from(&note, 0).ok().flatten() else {
        return Vec::new();
    };
    let asks: Vec<LogRow> = serde_json::from_slice(&bytes).unwrap_or_default();
    // A note that cannot be cleared would be counted again.
    if asks.is_empty() || store.write(&note, b"[]").is_err() {
        return Vec::new();
    }
    asks.into_iter()
        .map(|ask| LogRow {
            time: stamp(),
            verdict: LoggedVerdict::Approved,
            message: String::new(),
            ..ask
        })
        .collect()
}

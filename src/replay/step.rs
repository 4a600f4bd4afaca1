//! One event of a past session, before and after its payload is put together.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::context::SharedFields;
use crate::model::{Event, EventKind, Seconds};

pub struct ReplayStep {
    pub time: Seconds,
    pub kind: EventKind,
    pub shared: SharedFields,
    /// The fields of this event alone.
    pub fields: Vec<(&'static str, Value)>,
    /// As the transcript has it: `HEAD` if it is detached.
    pub branch: Option<Arc<str>>,
    /// The text that the call's `file_path` had, or `Some(None)` if it was missing, where the result tells.
    pub original: Option<Option<String>>,
}

/// Builds each payload in the one before it. Hashing and copying the shared fields anew took a tenth of a replay.
#[derive(Default)]
pub struct EventBuilder {
    /// The fields with which the last event started.
    shared: Option<SharedFields>,
    /// That event's payload, once it has been handed back.
    spare: Option<Map<String, Value>>,
}

impl EventBuilder {
    /// Takes the step's own fields.
    pub fn build(&mut self, step: &mut ReplayStep) -> Event {
        let starts_alike = self
            .shared
            .as_ref()
            .is_some_and(|last| Arc::ptr_eq(last, &step.shared));
        let mut payload = match self.spare.take() {
            Some(mut spare) if starts_alike => {
                let mut count = 0;
                spare.retain(|_, _| {
                    count += 1;
                    count <= step.shared.len()
                });
                spare
            }
            _ => Map::clone(&step.shared),
        };
        self.shared = Some(step.shared.clone());
        payload["hook_event_name"] = step.kind.name().into();
        for (name, value) in step.fields.drain(..) {
            payload.insert(name.to_owned(), value);
        }
        Event::new(step.kind, payload.into())
    }

    /// `event` must be the one that was built last.
    pub fn hand_back(&mut self, event: Arc<Event>) {
        if let Some(Event {
            payload: Value::Object(payload),
            ..
        }) = Arc::into_inner(event)
        {
            self.spare = Some(payload);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn step(shared: &SharedFields, kind: EventKind, field: &'static str) -> ReplayStep {
        ReplayStep {
            time: 0.0,
            kind,
            shared: shared.clone(),
            fields: vec![(field, json!(1))],
            branch: None,
            original: None,
        }
    }

    #[test]
    fn a_payload_that_is_used_again_keeps_nothing_of_its_last_event() {
        let shared = |cwd: &str| -> SharedFields {
            serde_json::from_value::<Map<_, _>>(json!({ "cwd": cwd, "hook_event_name": "" }))
                .unwrap()
                .into()
        };
        let first = shared("/a");
        let mut builder = EventBuilder::default();
        let event = builder.build(&mut step(&first, EventKind::PreToolUse, "old"));
        builder.hand_back(event.into());
        assert!(builder.spare.is_some());
        let event = builder.build(&mut step(&first, EventKind::Stop, "new"));
        assert_eq!(
            event.payload,
            json!({ "cwd": "/a", "hook_event_name": "Stop", "new": 1 })
        );
        builder.hand_back(event.into());
        let event = builder.build(&mut step(&shared("/b"), EventKind::Stop, "new"));
        assert_eq!(event.payload["cwd"], "/b");
    }
}

//! A session's history: what is kept, how it is read, and how one event's changes are added.
//!
//! Evaluation reads a snapshot and holds no lock, so a slow check delays no other hook. [`Session::commit`] then
//! applies the changes under the lock, and refuses if another hook has meanwhile spent a limit that this one needs.

mod record;
mod spans;
mod state;

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

pub use record::Record;
pub use spans::{Mark, Spans};
pub use state::{State, Step, Tally, Watch};

use crate::language::Earlier;
use crate::model::{Event, Failure, HistoryError, Seconds, Store};

const STATE: &str = "state.json";
const RECORDS: &str = "records.jsonl";
const MARKS: &str = "marks.jsonl";

pub struct Session {
    store: Option<Arc<dyn Store>>,
    /// What the live event itself does to the state, which its rules already see.
    step: Option<Step>,
    state: OnceLock<Result<State, Failure>>,
}

pub enum Change {
    Step(Step),
    Status(String),
    Mark(Mark),
    /// `record` is stored if any watch counts it or the turn needs it.
    Event {
        time: Seconds,
        watches: Vec<Watch>,
        record: Option<Record>,
    },
    Spend {
        name: String,
        seen: Usage,
        next: Usage,
    },
}

/// How much of one limit is spent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub period: String,
    pub count: u32,
    pub first: Seconds,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Committed {
    Yes,
    /// Nothing was changed: evaluate again.
    Raced,
}

/// Names one `earlier` condition by what it asks, so that rewording a message keeps its history.
pub fn watch_key(pack: &str, earlier: &Earlier) -> String {
    short_hash(&postcard::to_stdvec(&(pack, earlier)).unwrap_or_default())
}

fn short_hash(bytes: &[u8]) -> String {
    format!("{:016x}", xxh3_64(bytes))
}

impl Session {
    pub fn open(store: Option<Arc<dyn Store>>) -> Self {
        Self {
            store,
            step: None,
            state: OnceLock::new(),
        }
    }

    pub(super) fn during(store: Option<Arc<dyn Store>>, event: &Event, now: Seconds) -> Self {
        Self {
            step: Step::of(event, now),
            ..Self::open(store)
        }
    }

    pub(super) fn step(&self) -> Option<&Step> {
        self.step.as_ref()
    }

    pub(super) fn begins_turn(&self) -> bool {
        matches!(
            self.step,
            Some(Step::Prompt {
                by_person: true,
                ..
            })
        )
    }

    fn store(&self) -> Result<&dyn Store, Failure> {
        self.store.as_deref().ok_or(HistoryError::NoSession.into())
    }

    /// Under the lock, which also shows that the history can be written: one that cannot is as good as lost.
    fn read(&self, name: &str) -> Result<Option<Vec<u8>>, Failure> {
        let (store, mut bytes) = (self.store()?, None);
        store.exclusively(&mut || store.read_from(name, 0).map(|read| bytes = read))?;
        Ok(bytes)
    }

    pub(super) fn state(&self) -> Result<&State, Failure> {
        let load = || {
            let mut state = State::parse(self.read(STATE)?.as_deref());
            if let Some(step) = &self.step {
                state.advance(step);
            }
            Ok(state)
        };
        self.state
            .get_or_init(load)
            .as_ref()
            .map_err(Failure::clone)
    }

    /// What the last `status` effect set.
    pub fn status(&self) -> Result<String, Failure> {
        Ok(self.state()?.status.clone())
    }

    pub(super) fn records_from(&self, offset: u64) -> Result<Vec<Record>, Failure> {
        Ok(parse_lines(
            &self
                .store()?
                .read_from(RECORDS, offset)?
                .unwrap_or_default(),
        )
        .collect())
    }

    /// A call that finishes late, for a prompt before this turn's, is not among them.
    pub(super) fn turn_records(&self) -> Result<Vec<Record>, Failure> {
        let turn = &self.state()?.turn;
        let mut records = turn
            .offset
            .map(|offset| self.records_from(offset))
            .transpose()?
            .unwrap_or_default();
        let is_this_turn =
            |id: &str| turn.prompt_ids.is_empty() || turn.prompt_ids.iter().any(|own| own == id);
        records.retain(|record| {
            record.payload["prompt_id"]
                .as_str()
                .is_none_or(is_this_turn)
        });
        Ok(records)
    }

    pub(super) fn spans(&self) -> Result<Spans, Failure> {
        Ok(Spans::new(parse_lines(
            &self.store()?.read_from(MARKS, 0)?.unwrap_or_default(),
        )))
    }

    /// Each limit is kept apart, since a rule may have one for every file that the session touches.
    pub(super) fn usage(&self, key: &str) -> Result<(String, Usage), Failure> {
        let name = format!("limit-{}.json", short_hash(key.as_bytes()));
        let usage = parse_usage(self.read(&name)?);
        Ok((name, usage))
    }

    /// True for the first hook of this session that asks about `key`.
    pub fn is_first(&self, key: &str) -> Result<bool, Failure> {
        let (name, seen) = self.usage(key)?;
        let spend = |seen| Change::Spend {
            name,
            seen,
            next: Usage {
                count: 1,
                ..Usage::default()
            },
        };
        Ok(seen.count == 0 && Self::commit(self.store()?, &[spend(seen)])? == Committed::Yes)
    }

    pub(super) fn commit(store: &dyn Store, changes: &[Change]) -> Result<Committed, Failure> {
        // Most calls only leave a mark, and one append needs no lock.
        if let [Change::Mark(mark)] = changes {
            return store.append(MARKS, &line(mark)).map(|_| Committed::Yes);
        }
        let mut committed = Committed::Yes;
        if !changes.is_empty() {
            store.exclusively(&mut || apply(store, changes).map(|result| committed = result))?;
        }
        Ok(committed)
    }
}

fn apply(store: &dyn Store, changes: &[Change]) -> Result<Committed, Failure> {
    for change in changes {
        if let Change::Spend { name, seen, .. } = change
            && parse_usage(store.read_from(name, 0)?) != *seen
        {
            return Ok(Committed::Raced);
        }
    }
    // A limit, such as on telling of a fault, must be kept even when the summary is what cannot be read.
    if let [Change::Spend { name, next, .. }] = changes {
        return store.write(name, &line(next)).map(|()| Committed::Yes);
    }
    let before = store.read_from(STATE, 0)?;
    let mut state = State::parse(before.as_deref());
    for change in changes {
        match change {
            Change::Step(step) => state.advance(step),
            Change::Status(status) => state.status.clone_from(status),
            Change::Mark(mark) => drop(store.append(MARKS, &line(mark))?),
            Change::Spend { name, next, .. } => store.write(name, &line(next))?,
            Change::Event {
                time,
                watches,
                record,
            } => {
                let offset = record
                    .as_ref()
                    .map(|record| store.append(RECORDS, &line(record)))
                    .transpose()?;
                state.observe(*time, watches, offset);
            }
        }
    }
    let after = line(&state);
    if after.trim_ascii() != before.unwrap_or_default().trim_ascii() {
        store.write(STATE, &after)?;
    }
    Ok(Committed::Yes)
}

/// A newline goes first, so that a line torn by a full disk cannot swallow the next.
fn line(value: &impl Serialize) -> Vec<u8> {
    let mut line = vec![b'\n'];
    serde_json::to_writer(&mut line, value).expect("session data is plain");
    line
}

fn parse_lines<T: for<'de> Deserialize<'de>>(bytes: &[u8]) -> impl Iterator<Item = T> {
    bytes
        .split(|byte| *byte == b'\n')
        .filter(|line| !line.is_empty())
        .filter_map(|line| serde_json::from_slice(line).ok())
}

fn parse_usage(bytes: Option<Vec<u8>>) -> Usage {
    bytes
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .unwrap_or_default()
}

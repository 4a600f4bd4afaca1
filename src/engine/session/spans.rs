//! When this session's calls ran, which tells the files that it made or changed from everyone else's.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::model::{Actions, Command, Event, Op, Seconds, Stat, World};

/// How long before its reported duration a call may really have started.
const START_SLACK: Seconds = 2.0;
const MAX_FILES_PER_MARK: usize = 256;

/// The start or the end of one call.
#[derive(Debug, Serialize, Deserialize)]
pub struct Mark {
    call: u64,
    time: Seconds,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    end: Option<End>,
    /// For each file that the call writes to, a hash of its path and its time of birth.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    births: Vec<(u64, Seconds)>,
}

#[derive(Debug, Serialize, Deserialize)]
struct End {
    duration: Option<Seconds>,
    /// It ran a program, which may have changed any file.
    opaque: bool,
    /// It moves files or brings stashed ones back, so what is born in it may be old.
    moves: bool,
}

impl Mark {
    /// `None` for a call that cannot change a file itself; a subagent's calls have marks of their own.
    pub fn of(event: &Event, actions: &Actions, time: Seconds, world: &dyn World) -> Option<Self> {
        let opaque =
            !actions.commands.is_empty() || !actions.unreadable.is_empty() || event.tool()?.starts_with("mcp__");
        let written = actions.files.iter().filter(|file| matches!(file.op, Op::Create | Op::Edit | Op::Overwrite));
        let written: Vec<_> = written.filter(|file| file.zone.is_local()).take(MAX_FILES_PER_MARK).collect();
        if !opaque && written.is_empty() {
            return None;
        }
        let call = match event.text("tool_use_id") {
            Some(id) => xxh3_64(id.as_bytes()),
            None => xxh3_64(event.tool_input().to_string().as_bytes()),
        };
        let births =
            written.iter().filter_map(|file| Some((xxh3_64(file.path.as_bytes()), world.stat(&file.path)?.born?)));
        let end = event.kind.is_after_call().then(|| End {
            duration: event.payload["duration_ms"].as_f64().map(|milliseconds| milliseconds / 1000.0),
            opaque,
            moves: actions.files.iter().any(|file| file.op == Op::Move) || actions.commands.iter().any(is_stash),
        });
        Some(Self { call, time, end, births: births.collect() })
    }
}

fn is_stash(command: &Command) -> bool {
    command.program.text == "git" && command.words.first().is_some_and(|word| word.text == "stash")
}

#[derive(Default)]
pub struct Spans {
    /// Of every call, of those that are opaque, and of those that move files.
    all: Intervals,
    opaque: Intervals,
    moving: Intervals,
    /// The births of files that a call put in the place of someone else's, as `sed -i` does.
    inherited: Vec<Seconds>,
}

impl Spans {
    /// A call that never finished has no span: it may never have run.
    pub(super) fn new(marks: impl Iterator<Item = Mark>) -> Self {
        let (mut spans, mut started) = (Self::default(), BTreeMap::new());
        for mark in marks {
            let Some(end) = &mark.end else {
                started.insert(mark.call, mark);
                continue;
            };
            let before = started.remove(&mark.call);
            // The wait for the user's permission lies between the first mark and the real start.
            let start = match (&before, end.duration) {
                (Some(before), Some(duration)) => before.time.max(mark.time - duration - START_SLACK),
                (Some(before), None) => before.time,
                (None, duration) => mark.time - duration.unwrap_or_default(),
            };
            for (path, old) in before.map(|before| before.births).unwrap_or_default() {
                if !spans.is_own_birth(old) {
                    spans.inherited.extend(mark.births.iter().filter(|(same, _)| *same == path).map(|(_, new)| *new));
                }
            }
            for (intervals, applies) in
                [(&mut spans.all, true), (&mut spans.opaque, end.opaque), (&mut spans.moving, end.moves)]
            {
                if applies {
                    intervals.add(start, mark.time);
                }
            }
        }
        spans
    }

    fn is_own_birth(&self, born: Seconds) -> bool {
        self.all.contains(born) && !self.inherited.contains(&born)
    }

    /// This session made the file, and nobody else has changed it since.
    pub fn made(&self, file: &Stat) -> bool {
        let Some(born) = file.born.filter(|born| self.is_own_birth(*born)) else { return false };
        // Unpacking gives a new file an old time.
        !self.moving.contains(born) && (self.all.contains(file.modified) || file.modified < born)
    }

    pub fn is_opaque_at(&self, time: Seconds) -> bool {
        self.opaque.contains(time)
    }

    /// When the first opaque call started that ended after `time`.
    pub fn first_opaque_after(&self, time: Seconds) -> Option<Seconds> {
        self.opaque.0.iter().find(|(_, end)| *end > time).map(|(start, _)| *start)
    }
}

/// Sorted, and none overlapping.
#[derive(Default)]
struct Intervals(Vec<(Seconds, Seconds)>);

impl Intervals {
    fn add(&mut self, start: Seconds, end: Seconds) {
        if start > end {
            return;
        }
        let from = self.0.partition_point(|(_, other_end)| *other_end < start);
        let to = self.0.partition_point(|(other_start, _)| *other_start <= end);
        let merged =
            self.0[from..to].iter().fold((start, end), |(start, end), other| (start.min(other.0), end.max(other.1)));
        self.0.splice(from..to, [merged]);
    }

    fn contains(&self, time: Seconds) -> bool {
        self.0.get(self.0.partition_point(|(_, end)| *end < time)).is_some_and(|(start, _)| *start <= time)
    }
}

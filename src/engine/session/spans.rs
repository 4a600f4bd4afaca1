//! When this session's calls ran, which tells the files that it made or changed from everyone else's.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::model::{Actions, Command, Event, Op, Seconds, Stat, World, Zone};

/// How long before its reported duration a call may really have started.
const START_SLACK: Seconds = 2.0;
const MAX_BIRTHS_PER_MARK: usize = 256;
const SHELL_TOOLS: [&str; 3] = ["Bash", "PowerShell", "Monitor"];
const WRITING_TOOLS: [&str; 4] = ["Write", "Edit", "MultiEdit", "NotebookEdit"];

/// The start or the end of one call.
#[derive(Debug, Serialize, Deserialize)]
pub struct Mark {
    call: u64,
    time: Seconds,
    edge: Edge,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Edge {
    Start {
        /// It moves files or brings stashed ones back.
        moves: bool,
        /// When each of the files that it will write to was born.
        births: Vec<Seconds>,
    },
    End {
        duration: Option<Seconds>,
        /// It ran a program, which may have changed any file.
        opaque: bool,
    },
}

impl Mark {
    /// `None` for a call that cannot change a file itself; a subagent's calls have marks of their own.
    pub fn of<'a>(
        event: &Event,
        actions: impl FnOnce() -> &'a Actions,
        time: Seconds,
        world: &dyn World,
    ) -> Option<Self> {
        let opaque = event
            .tool_names()
            .any(|tool| SHELL_TOOLS.contains(&tool) || tool.starts_with("mcp__"));
        if !opaque && !event.tool_names().any(|tool| WRITING_TOOLS.contains(&tool)) {
            return None;
        }
        let call = match event.text("tool_use_id") {
            Some(id) => xxh3_64(id.as_bytes()),
            None => xxh3_64(event.tool_input().to_string().as_bytes()),
        };
        if event.kind.is_after_call() {
            let duration = event.payload["duration_ms"]
                .as_f64()
                .map(|milliseconds| milliseconds / 1000.0);
            return Some(Self {
                call,
                time,
                edge: Edge::End { duration, opaque },
            });
        }
        let Actions {
            files, commands, ..
        } = actions();
        let rewritten = files
            .iter()
            .filter(|file| matches!(file.op, Op::Edit | Op::Overwrite));
        let kept =
            rewritten.filter(|file| matches!(file.zone, Zone::Project | Zone::Home | Zone::System));
        let births = kept
            .take(MAX_BIRTHS_PER_MARK)
            .filter_map(|file| world.stat(&file.path)?.born)
            .collect();
        let moves = files.iter().any(|file| file.op == Op::Move) || commands.iter().any(is_stash);
        Some(Self {
            call,
            time,
            edge: Edge::Start { moves, births },
        })
    }
}

fn is_stash(command: &Command) -> bool {
    command.program.text == "git"
        && command
            .words
            .first()
            .is_some_and(|word| word.text == "stash")
}

#[derive(Default)]
pub struct Spans {
    all: Intervals,
    opaque: Intervals,
    /// The calls in which a new file may hold old work: they move files, or rewrite someone else's as `sed -i` does.
    inheriting: Intervals,
}

impl Spans {
    /// A call that never finished has no span: it may never have run.
    pub(super) fn new(marks: impl Iterator<Item = Mark>) -> Self {
        let (mut spans, mut started) = (Self::default(), BTreeMap::new());
        for Mark { call, time, edge } in marks {
            let (duration, opaque) = match edge {
                Edge::Start { moves, births } => {
                    started.insert(
                        call,
                        (
                            time,
                            moves || births.iter().any(|born| !spans.is_own_birth(*born)),
                        ),
                    );
                    continue;
                }
                Edge::End { duration, opaque } => (duration, opaque),
            };
            // The wait for the user's permission lies between the first mark and the real start.
            let (start, inherits) = match (started.remove(&call), duration) {
                (Some((asked, inherits)), Some(duration)) => {
                    (asked.max(time - duration - START_SLACK), inherits)
                }
                (Some(start), None) => start,
                (None, duration) => (time - duration.unwrap_or_default(), false),
            };
            for (intervals, applies) in [
                (&mut spans.all, true),
                (&mut spans.opaque, opaque),
                (&mut spans.inheriting, inherits),
            ] {
                if applies {
                    intervals.add(start, time);
                }
            }
        }
        spans
    }

    fn is_own_birth(&self, born: Seconds) -> bool {
        self.all.contains(born) && !self.inheriting.contains(born)
    }

    /// This session made the file, and nobody else has changed it since. Unpacking gives a new file an old time.
    pub fn made(&self, file: &Stat) -> bool {
        file.born.is_some_and(|born| {
            self.is_own_birth(born) && (self.all.contains(file.modified) || file.modified < born)
        })
    }

    pub fn is_opaque_at(&self, time: Seconds) -> bool {
        self.opaque.contains(time)
    }

    /// When the first opaque call started that ended after `time`.
    pub fn first_opaque_after(&self, time: Seconds) -> Option<Seconds> {
        self.opaque
            .0
            .iter()
            .find(|(_, end)| *end > time)
            .map(|(start, _)| *start)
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
        let to = self
            .0
            .partition_point(|(other_start, _)| *other_start <= end);
        let merged = self.0[from..to]
            .iter()
            .fold((start, end), |(start, end), other| {
                (start.min(other.0), end.max(other.1))
            });
        self.0.splice(from..to, [merged]);
    }

    fn contains(&self, time: Seconds) -> bool {
        self.0
            .get(self.0.partition_point(|(_, end)| *end < time))
            .is_some_and(|(start, _)| *start <= time)
    }
}

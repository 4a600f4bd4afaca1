//! The record of every block, ask, shadow hit and fault: one JSON object on each line, masked, and bounded in size.

mod approval;
mod reader;

use std::fs;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use approval::{await_approval, take_approvals};
pub use reader::{Filter, Head, Latest, Reader};

use super::clock;
use super::files::{Appender, failure};
use super::folders::Folders;
use crate::model::{Event, Failure, Host, Seconds};
use crate::redact::Masker;

const VERSION: u32 = 1;
const FILE: &str = "log/decisions.jsonl";
/// The log moves to `FILE.1` at this size, and the one there to `FILE.2`, up to this many.
const MAX_BYTES: u64 = 64 << 20;
const OLDER_FILES: usize = 5;
pub const TEXT_LENGTH: usize = 1000;

/// One decision or fault.
// The fields ahead of `host` are a row's `Head`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "A row of the hookrules log")]
pub struct Row {
    /// The version of this format.
    pub v: u32,
    /// Seconds since 1970.
    pub time: Seconds,
    pub verdict: Kind,
    /// The rule's full id; for a fault, also a file or a part of hookrules.
    pub rule: String,
    /// The call's id, on an ask that was put to the user and on the `approved` row that may follow it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    /// The folder that the agent was launched in.
    pub project: String,
    pub session: String,
    pub host: Host,
    pub event: String,
    pub tool: String,
    /// The shell line, file or prompt that it was about.
    pub subject: String,
    pub message: String,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Block,
    Ask,
    /// A call that was put to the user has run.
    Approved,
    Warn,
    Shadow,
    Fault,
}

impl Kind {
    pub const ALL: [Self; 6] = [
        Self::Block,
        Self::Ask,
        Self::Approved,
        Self::Warn,
        Self::Shadow,
        Self::Fault,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Block => "block",
            Self::Ask => "ask",
            Self::Approved => "approved",
            Self::Warn => "warn",
            Self::Shadow => "shadow",
            Self::Fault => "fault",
        }
    }
}

/// The shell line, file or prompt that an event is about. It is not masked.
pub fn subject_of(event: &Event) -> &str {
    let fields = ["command", "file_path", "notebook_path", "url", "path"];
    let input = fields
        .into_iter()
        .find_map(|field| event.tool_input()[field].as_str());
    input.or_else(|| event.text("prompt")).unwrap_or_default()
}

fn stamp() -> Seconds {
    (clock::now() * 1000.0).round() / 1000.0
}

impl Row {
    pub fn new(
        folders: &Folders,
        masker: &Masker,
        event: Option<&Event>,
        verdict: Kind,
        rule: &str,
        message: &str,
    ) -> Self {
        let text = |field| {
            event
                .and_then(|event| event.text(field))
                .map(|text| masker.mask_and_cut(text, 200, "…"))
                .unwrap_or_default()
        };
        Self {
            v: VERSION,
            time: stamp(),
            verdict,
            rule: rule.to_owned(),
            call: None,
            project: folders.places.project.clone(),
            session: text("session_id"),
            host: event.map(|event| event.host).unwrap_or_default(),
            event: text("hook_event_name"),
            tool: text("tool_name"),
            subject: masker.mask_and_cut(
                event.map(subject_of).unwrap_or_default(),
                TEXT_LENGTH,
                "…",
            ),
            message: masker.mask_and_cut(message, TEXT_LENGTH, "…"),
        }
    }
}

pub fn append(folders: &Folders, rows: &[Row]) -> Result<(), Failure> {
    if rows.is_empty() {
        return Ok(());
    }
    let path = folders.state(FILE)?;
    let lines: String = rows
        .iter()
        .filter_map(|row| serde_json::to_string(row).ok())
        .map(|line| line + "\n")
        .collect();
    let rotate = || {
        for older in (1..OLDER_FILES).rev() {
            drop(fs::rename(
                format!("{path}.{older}"),
                format!("{path}.{}", older + 1),
            ));
        }
        fs::rename(&path, format!("{path}.1"))
    };
    Appender::open_within(&path, lines.len(), MAX_BYTES, rotate)
        .and_then(|log| log.add_json_rows(&lines))
        .map_err(failure("write", &path))
}

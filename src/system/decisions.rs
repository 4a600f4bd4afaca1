//! The record of every block, ask, shadow hit and fault: one JSON object on each line, masked, and bounded in size.

use std::fs;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::clock;
use super::files::{Appender, failure};
use super::folders::Folders;
use crate::model::{Event, Failure, Host, Seconds};
use crate::redact::mask_and_cut;

pub const VERSION: u32 = 1;
pub const FILE: &str = "log/decisions.jsonl";
/// The log moves to `FILE.1` at this size, and the one there to `FILE.2`, up to this many.
const MAX_BYTES: u64 = 64 << 20;
pub const OLDER_FILES: usize = 5;
const TEXT_LENGTH: usize = 1000;

/// One decision or fault.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Row {
    /// The version of this format.
    pub v: u32,
    /// Seconds since 1970.
    pub time: Seconds,
    pub verdict: Kind,
    /// The rule's full id; for a fault, also a file or a part of hookrules.
    pub rule: String,
    pub project: String,
    pub session: String,
    pub host: Host,
    pub event: String,
    pub tool: String,
    /// The shell line, file or prompt that it was about.
    pub subject: String,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Block,
    Ask,
    Warn,
    Shadow,
    Fault,
}

impl Row {
    pub fn new(folders: &Folders, event: Option<&Event>, verdict: Kind, rule: &str, message: &str) -> Self {
        let text = |field| {
            event.and_then(|event| event.text(field)).map(|text| mask_and_cut(text, 200, "…")).unwrap_or_default()
        };
        let input = |field: &str| event?.tool_input()[field].as_str();
        let subject = ["command", "file_path", "notebook_path", "url", "path"].into_iter().find_map(input);
        Self {
            v: VERSION,
            time: (clock::now() * 1000.0).round() / 1000.0,
            verdict,
            rule: rule.to_owned(),
            project: folders.places.project.clone(),
            session: text("session_id"),
            host: event.map(|event| event.host).unwrap_or_default(),
            event: text("hook_event_name"),
            tool: text("tool_name"),
            subject: mask_and_cut(subject.or_else(|| event?.text("prompt")).unwrap_or_default(), TEXT_LENGTH, "…"),
            message: mask_and_cut(message, TEXT_LENGTH, "…"),
        }
    }
}

pub fn append(folders: &Folders, rows: &[Row]) -> Result<(), Failure> {
    if rows.is_empty() {
        return Ok(());
    }
    let path = folders.state(FILE)?;
    let lines: String = rows.iter().filter_map(|row| serde_json::to_string(row).ok()).map(|line| line + "\n").collect();
    let rotate = || {
        for older in (1..OLDER_FILES).rev() {
            drop(fs::rename(format!("{path}.{older}"), format!("{path}.{}", older + 1)));
        }
        fs::rename(&path, format!("{path}.1"))
    };
    Appender::open_within(&path, lines.len(), MAX_BYTES, rotate)
        .and_then(|log| log.add_lines(&lines))
        .map_err(failure("write", &path))
}

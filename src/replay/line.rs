//! One line of a Claude Code transcript. The format is the client's own business, so every field is optional.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::model::Seconds;

/// How far into a line its `attachment` key may stand.
const HEAD_BYTES: usize = 160;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TranscriptLine<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    pub subtype: Option<&'a str>,
    timestamp: Option<&'a str>,
    #[serde(borrow)]
    pub cwd: Cow<'a, str>,
    pub git_branch: Option<String>,
    pub session_id: Option<&'a str>,
    /// On a line that a fork copied, the session that it was copied from.
    pub request_session_id: Option<&'a str>,
    pub agent_id: Option<&'a str>,
    pub prompt_id: Option<&'a str>,
    pub permission_mode: Option<&'a str>,
    /// The client wrote this in the user's name.
    pub is_meta: bool,
    pub is_compact_summary: bool,
    /// The call was refused, by a hook or the user, and never ran.
    pub tool_denial_kind: Option<&'a RawValue>,
    pub tool_use_result: Option<&'a RawValue>,
    pub compact_metadata: Value,
    #[serde(borrow)]
    message: Message<'a>,
}

#[derive(Default, Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ContentBlock<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    text: String,
    pub id: String,
    pub name: String,
    pub input: Value,
    pub tool_use_id: &'a str,
    pub content: Option<&'a RawValue>,
    pub is_error: Option<bool>,
}

/// Whether a line's start shows that it is no part of the conversation. Most of a transcript's bytes are in such lines.
pub fn is_bookkeeping(line: &[u8]) -> bool {
    match line.strip_prefix(br#"{"type":""#) {
        Some(kind) => !["user\"", "assistant\"", "system\""]
            .iter()
            .any(|wanted| kind.starts_with(wanted.as_bytes())),
        None => {
            let head = &line[..line.len().min(HEAD_BYTES)];
            // Only while no other object has opened is it the line's own key.
            let nested = head.iter().skip(1).position(|byte| *byte == b'{');
            nested.is_some_and(|at| head[..=at].ends_with(br#","attachment":"#))
        }
    }
}

impl<'a> TranscriptLine<'a> {
    pub fn time(&self) -> Option<Seconds> {
        let time = chrono::DateTime::parse_from_rfc3339(self.timestamp?).ok()?;
        Some(time.timestamp_millis() as Seconds / 1000.0)
    }

    pub fn blocks(&self) -> serde_json::Result<Vec<ContentBlock<'a>>> {
        blocks(self.message.content)
    }
}

/// Content is a list of blocks, or a string that stands for one block of text.
pub fn blocks(content: Option<&RawValue>) -> serde_json::Result<Vec<ContentBlock<'_>>> {
    match content.map(RawValue::get) {
        Some(text) if text.starts_with('"') => Ok(vec![ContentBlock {
            kind: "text",
            text: serde_json::from_str(text)?,
            ..ContentBlock::default()
        }]),
        Some(list) => serde_json::from_str(list),
        None => Ok(Vec::new()),
    }
}

pub fn text_of(blocks: &[ContentBlock]) -> String {
    blocks
        .iter()
        .filter(|block| block.kind == "text")
        .map(|block| &*block.text)
        .collect::<Vec<_>>()
        .join("\n")
}

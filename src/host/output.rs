//! What the hook process hands back to its host.

use serde::Serialize;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct HookOutput {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
}

impl HookOutput {
    /// An empty object is printed as nothing.
    pub(super) fn json(answer: &impl Serialize) -> Self {
        let text = serde_json::to_string(answer).expect("an answer is plain data");
        if text == "{}" {
            return Self::default();
        }
        Self {
            stdout: text + "\n",
            ..Self::default()
        }
    }
}

/// Joins two texts, either of which may be empty, with a blank line.
pub fn paragraphs(first: &str, second: &str) -> String {
    if first.is_empty() || second.is_empty() {
        format!("{first}{second}")
    } else {
        format!("{first}\n\n{second}")
    }
}

/// `None` for an empty text, which is then left out of the answer.
pub fn present(text: &str) -> Option<&str> {
    if text.is_empty() { None } else { Some(text) }
}

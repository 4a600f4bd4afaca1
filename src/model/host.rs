//! The agents that run us, and what each of their events can carry back.

use serde::{Deserialize, Serialize};

use super::EventKind;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    #[default]
    Claude,
    Codex,
    Gemini,
    Copilot,
    Cursor,
}

/// An effect that travels in the reply, and so depends on the host and the event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Block,
    Ask,
    Context,
    Notify,
    Approve,
    Rewrite,
}

impl Answer {
    /// The rule key that asks for it.
    pub fn key(self) -> &'static str {
        match self {
            Self::Block => "block",
            Self::Ask => "ask",
            Self::Context => "context",
            Self::Notify => "notify",
            Self::Approve => "approve",
            Self::Rewrite => "rewrite",
        }
    }
}

impl Host {
    pub const ALL: [Self; 5] = [Self::Claude, Self::Codex, Self::Gemini, Self::Copilot, Self::Cursor];

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Copilot => "copilot",
            Self::Cursor => "cursor",
        }
    }

    /// The most context that one reply can hold, in UTF-16 code units.
    pub fn context_cap(self) -> usize {
        10_000
    }

    /// Whether the host honours this answer to this event.
    pub fn carries(self, kind: EventKind, answer: Answer) -> bool {
        use EventKind::*;
        match answer {
            Answer::Block => matches!(
                kind,
                PreToolUse
                    | PreSkillShellCommand
                    | PermissionRequest
                    | PostToolUse
                    | PostToolUseFailure
                    | PostToolBatch
                    | UserPromptSubmit
                    | UserPromptExpansion
                    | Stop
                    | SubagentStop
                    | PreCompact
                    | PreModelSwitch
                    | TaskCreated
                    | TaskCompleted
                    | TeammateIdle
                    | Elicitation
                    | ElicitationResult
                    | ConfigChange
            ),
            Answer::Ask => matches!(kind, PreToolUse | PreSkillShellCommand | PermissionRequest | PreModelSwitch),
            Answer::Context => matches!(
                kind,
                PreToolUse
                    | PostToolUse
                    | PostToolUseFailure
                    | PostToolBatch
                    | UserPromptSubmit
                    | UserPromptExpansion
                    | Stop
                    | SubagentStop
                    | SubagentStart
                    | SessionStart
                    | PostModelSwitch
                    | DirectoryAdded
            ),
            Answer::Notify => {
                !matches!(kind, SessionEnd | StopFailure | DirectoryAdded | WorktreeCreate | WorktreeRemove)
            }
            Answer::Approve => matches!(kind, PreToolUse | PermissionRequest | PreModelSwitch),
            Answer::Rewrite => kind == PreToolUse,
        }
    }
}

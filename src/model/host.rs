//! The agents that run us, and what each of their events can carry back.

use serde::{Deserialize, Serialize};

use super::EventKind::{self, *};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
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
    pub const ALL: [Self; 5] = [
        Self::Claude,
        Self::Codex,
        Self::Gemini,
        Self::Copilot,
        Self::Cursor,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Copilot => "copilot",
            Self::Cursor => "cursor",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|host| host.name() == name)
    }

    /// The product's name, for people.
    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Copilot => "Copilot CLI",
            Self::Cursor => "Cursor",
        }
    }

    /// The most context that one reply can hold, in UTF-16 code units.
    pub fn context_cap(self) -> usize {
        match self {
            // Codex cuts near 2,500 tokens, which it counts as four bytes each.
            Self::Codex => 9_000,
            // Only Claude Code states a cap; the others get the same.
            _ => 10_000,
        }
    }

    /// Whether the host honours this answer to this event.
    pub fn carries(self, kind: EventKind, answer: Answer) -> bool {
        match self {
            Self::Claude => claude_carries(kind, answer),
            Self::Codex => codex_carries(kind, answer),
            Self::Gemini => gemini_carries(kind, answer),
            Self::Copilot => copilot_carries(kind, answer),
            Self::Cursor => cursor_carries(kind, answer),
        }
    }
}

fn claude_carries(kind: EventKind, answer: Answer) -> bool {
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
        Answer::Ask => matches!(
            kind,
            PreToolUse | PreSkillShellCommand | PermissionRequest | PreModelSwitch
        ),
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
        Answer::Notify => !matches!(
            kind,
            SessionEnd | StopFailure | DirectoryAdded | WorktreeCreate | WorktreeRemove
        ),
        Answer::Approve => matches!(kind, PreToolUse | PermissionRequest | PreModelSwitch),
        Answer::Rewrite => kind == PreToolUse,
    }
}

fn codex_carries(kind: EventKind, answer: Answer) -> bool {
    match answer {
        Answer::Block => {
            matches!(
                kind,
                PreToolUse
                    | PermissionRequest
                    | PostToolUse
                    | UserPromptSubmit
                    | Stop
                    | SubagentStop
            )
        }
        Answer::Ask | Answer::Approve => kind == PermissionRequest,
        Answer::Context => matches!(
            kind,
            PreToolUse
                | PostToolUse
                | UserPromptSubmit
                | SessionStart
                | SubagentStart
                | Stop
                | SubagentStop
        ),
        Answer::Notify => kind != SessionEnd,
        Answer::Rewrite => kind == PreToolUse,
    }
}

fn gemini_carries(kind: EventKind, answer: Answer) -> bool {
    match answer {
        Answer::Block => matches!(
            kind,
            PreToolUse | PostToolUse | PostToolUseFailure | UserPromptSubmit | Stop
        ),
        Answer::Context => matches!(
            kind,
            PostToolUse | PostToolUseFailure | UserPromptSubmit | SessionStart | Stop
        ),
        Answer::Notify => true,
        Answer::Rewrite => kind == PreToolUse,
        // On `ask` a headless run ends without a word, and nothing tells us whether a run is headless.
        Answer::Ask | Answer::Approve => false,
    }
}

fn copilot_carries(kind: EventKind, answer: Answer) -> bool {
    let speaks_to_model =
        kind.is_after_call() || matches!(kind, PreToolUse | UserPromptSubmit | Stop | SubagentStop);
    match answer {
        Answer::Block => speaks_to_model || kind == PermissionRequest,
        Answer::Ask | Answer::Approve => matches!(kind, PreToolUse | PermissionRequest),
        Answer::Context => speaks_to_model || matches!(kind, SessionStart | SubagentStart),
        Answer::Notify => false,
        Answer::Rewrite => kind == PreToolUse,
    }
}

fn cursor_carries(kind: EventKind, answer: Answer) -> bool {
    match answer {
        Answer::Block => matches!(
            kind,
            PreToolUse | PostToolUse | UserPromptSubmit | Stop | SubagentStop
        ),
        Answer::Context => matches!(kind, PostToolUse | SessionStart | Stop | SubagentStop),
        Answer::Notify => kind == PreCompact,
        Answer::Rewrite => kind == PreToolUse,
        Answer::Ask | Answer::Approve => false,
    }
}

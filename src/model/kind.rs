//! The events that rules can name, which are Claude Code's, and the payload fields of each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! event_kinds {
    ($($kind:ident: $fields:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum EventKind { $($kind,)* }

        impl EventKind {
            pub const ALL: &[Self] = &[$(Self::$kind,)*];

            /// Each with its name.
            pub const NAMED: &[(&str, Self)] = &[$((stringify!($kind), Self::$kind),)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => stringify!($kind),)* }
            }

            fn own_fields(self) -> &'static str {
                match self { $(Self::$kind => $fields,)* }
            }
        }
    };
}

event_kinds! {
    PreToolUse: "tool_name tool_input tool_use_id mcp_server",
    PreSkillShellCommand: "tool_name tool_input tool_use_id command_name command_source invoked_by",
    PermissionRequest: "tool_name tool_input permission_suggestions mcp_server",
    PermissionDenied: "tool_name tool_input tool_use_id reason mcp_server",
    PostToolUse: "tool_name tool_input tool_use_id mcp_server tool_response duration_ms",
    PostToolUseFailure: "tool_name tool_input tool_use_id mcp_server error is_interrupt duration_ms",
    PostToolBatch: "tool_calls",
    UserPromptSubmit: "prompt source session_title attachments",
    UserPromptExpansion: "expansion_type command_name command_args command_source prompt",
    Stop: "stop_hook_active last_assistant_message background_tasks session_crons",
    SubagentStop: "stop_hook_active last_assistant_message background_tasks session_crons agent_transcript_path",
    SubagentStart: "",
    SessionStart: "source session_title seconds_since_last_response context_tokens prompt_cache_likely_expired \
                   estimated_cache_write_usd",
    SessionEnd: "reason",
    Setup: "trigger",
    StopFailure: "error error_details last_assistant_message",
    Interrupt: "source reason via",
    Notification: "message title notification_type",
    PreCompact: "trigger custom_instructions",
    PostCompact: "trigger compact_summary",
    PreModelSwitch: "from_model to_model requested_model source context_tokens prompt_cache_warm cache_ttl \
                     estimated_cache_write_usd pricing",
    PostModelSwitch: "from_model to_model requested_model source context_tokens prompt_cache_warm cache_ttl \
                      estimated_cache_write_usd pricing",
    TaskCreated: "task_id task_subject task_description teammate_name team_name",
    TaskCompleted: "task_id task_subject task_description teammate_name team_name",
    TeammateIdle: "teammate_name team_name",
    Elicitation: "mcp_server_name message mode url elicitation_id requested_schema",
    ElicitationResult: "mcp_server_name action content mode elicitation_id",
    ConfigChange: "source file_path",
    InstructionsLoaded: "file_path memory_type load_reason globs trigger_file_path parent_file_path",
    CwdChanged: "old_cwd new_cwd",
    FileChanged: "file_path event",
    DirectoryAdded: "directory source",
    WorktreeCreate: "name",
    WorktreeRemove: "worktree_path",
    MessageDisplay: "turn_id message_id index final delta",
}

const COMMON_FIELDS: &str = "session_id transcript_path cwd hook_event_name prompt_id permission_mode effort model \
                             context_window agent_id agent_type";

impl EventKind {
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }

    /// Every top-level field that the payload may have.
    pub fn fields(self) -> impl Iterator<Item = &'static str> {
        COMMON_FIELDS
            .split_whitespace()
            .chain(self.own_fields().split_whitespace())
    }

    /// The event describes one tool call, so it has commands and file operations.
    pub fn has_call(self) -> bool {
        self.is_before_call() || self.is_after_call() || self == Self::PermissionDenied
    }

    /// The call has not run yet, so a failure of ours must not let it through.
    pub fn is_before_call(self) -> bool {
        matches!(
            self,
            Self::PreToolUse | Self::PreSkillShellCommand | Self::PermissionRequest
        )
    }

    pub fn is_after_call(self) -> bool {
        matches!(self, Self::PostToolUse | Self::PostToolUseFailure)
    }

    /// Blocking this event keeps an agent working, so it can loop.
    pub fn is_stop(self) -> bool {
        matches!(self, Self::Stop | Self::SubagentStop | Self::TeammateIdle)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EventSet(u64);

impl EventSet {
    pub const NONE: Self = Self(0);
    pub const EVERY: Self = Self::of(EventKind::ALL);

    pub const fn of(kinds: &[EventKind]) -> Self {
        match kinds {
            [] => Self::NONE,
            [first, rest @ ..] => Self(Self::of(rest).0 | 1 << *first as u8),
        }
    }

    pub const fn all_but(kinds: &[EventKind]) -> Self {
        Self(Self::EVERY.0 & !Self::of(kinds).0)
    }

    pub fn contains(self, kind: EventKind) -> bool {
        self.0 & (1 << kind as u8) != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = EventKind> {
        EventKind::ALL
            .iter()
            .copied()
            .filter(move |kind| self.contains(*kind))
    }
}

impl FromIterator<EventKind> for EventSet {
    fn from_iter<I: IntoIterator<Item = EventKind>>(kinds: I) -> Self {
        Self(
            kinds
                .into_iter()
                .fold(0, |bits, kind| bits | (1 << kind as u8)),
        )
    }
}

//! What each host's settings must say for it to start us, and where those settings are.

mod document;
mod handler;

pub use document::{parse, with_entries};
pub use handler::{Handler, Options, PROGRAM, entry, handlers, is_plain, settings};

use serde::{Deserialize, Serialize};

use super::{Env, Hint};
use crate::model::EventKind::{self, *};
use crate::model::{EventSet, Host, path};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Scope {
    #[default]
    User,
    Project,
    /// Claude Code's plugin, which runs beside any registration in settings.
    Plugin,
}

/// Where a host starts several handlers of ours for one event, the first of these handles it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Main,
    /// It was registered with `--spare`.
    Spare,
    /// It was registered for Claude Code, and another host started it.
    Borrowed,
}

impl Role {
    pub fn of(sender: Host, hint: &Hint) -> Self {
        match sender {
            Host::Copilot | Host::Cursor if hint.host.is_none() => Self::Borrowed,
            _ if hint.spare => Self::Spare,
            _ => Self::Main,
        }
    }
}

/// A client's version, as its numbers.
pub type Version = [u32; 3];

/// The file in which the user's hooks go.
pub fn user_file(host: Host, home: &str, env: Env) -> String {
    let (variable, folder, file) = match host {
        Host::Claude => (Some("CLAUDE_CONFIG_DIR"), ".claude", "settings.json"),
        Host::Codex => (Some("CODEX_HOME"), ".codex", "hooks.json"),
        Host::Gemini => (Some("GEMINI_CLI_HOME"), "", ".gemini/settings.json"),
        Host::Copilot => (Some("COPILOT_HOME"), ".copilot", "hooks/hookrules.json"),
        Host::Cursor => (None, ".cursor", "hooks.json"),
    };
    let moved = variable.and_then(env).filter(|folder| !folder.is_empty());
    path::join(
        &path::join(
            home,
            &moved.map_or(folder.to_owned(), |folder| path::from_native(&folder)),
        ),
        file,
    )
}

pub fn project_file(host: Host, project: &str) -> String {
    let file = match host {
        Host::Claude => ".claude/settings.json",
        Host::Codex => ".codex/hooks.json",
        Host::Gemini => ".gemini/settings.json",
        Host::Copilot => ".github/hooks/hookrules.json",
        Host::Cursor => ".cursor/hooks.json",
    };
    path::join(project, file)
}

/// The events to register, by the host's names: all that are safe and that this version knows, and those that rules
/// name. A client of unknown version counts as a current one.
pub fn events(
    host: Host,
    version: Option<Version>,
    named: EventSet,
) -> Vec<(&'static str, EventKind)> {
    let mut events = super::events(host);
    if host == Host::Claude {
        events.retain(|(_, kind)| {
            let is_wanted = match kind {
                // Any hook here replaces the making of worktrees.
                WorktreeCreate => false,
                // The first holds up drawing; the others fire only once another hook has asked for them.
                MessageDisplay | FileChanged | WorktreeRemove => named.contains(*kind),
                _ => true,
            };
            is_wanted && version.is_none_or(|version| version >= known_since(*kind))
        });
    }
    events
}

/// A version of Claude Code that knows the event, if not always the first. An unknown name stops it at a warning.
fn known_since(kind: EventKind) -> Version {
    match kind {
        PreToolUse | PostToolUse | UserPromptSubmit | Stop | SubagentStop | SessionStart
        | SessionEnd | PreCompact | Notification => [0, 0, 0],
        PreSkillShellCommand => [2, 1, 332],
        Interrupt | PreModelSwitch | PostModelSwitch => [2, 1, 358],
        _ => [2, 1, 240],
    }
}

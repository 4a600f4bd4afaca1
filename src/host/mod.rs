//! The wire formats of the agents that run us, one module for each.
//!
//! Going in, a payload is rewritten into Claude Code's vocabulary; going out, a [`Reply`] takes the one form that
//! this host honours for this event. Nothing here touches the disk.

mod call;
mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod json;
pub mod registration;
mod schema;
mod unreadable;

use serde::Serialize;
use serde_json::Value;

use crate::model::{Decision, Event, EventKind, Host, Reply, path};
use call::Tool;
pub use json::parse_json;
pub use schema::{event_schema, forbid_null, reply_schema};
pub use unreadable::refuse_unreadable;

/// Some hosts hand a Stop reason back as a prompt. This opening tells it from a person's.
const STOP_FEEDBACK: &str = "hookrules, on your stopping:\n";

type Env<'a> = &'a dyn Fn(&str) -> Option<String>;

/// What the command line says. Hosts may drop arguments, or start a hook that was registered for another.
#[derive(Clone, Debug, Default)]
pub struct Hint {
    pub host: Option<Host>,
    pub event: Option<String>,
    /// Another registration may be handling the same event.
    pub spare: bool,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("the event is not a JSON object")]
    NotAnObject,
    #[error("the event describes a tool call but has no `hook_event_name`")]
    NoEventName,
    #[error("the event names no tool")]
    NoTool,
    #[error("the shell tool's `command` is not text")]
    NoCommand,
}

#[derive(Debug)]
pub struct Incoming {
    /// `None` for an event that we do not know, or that has no counterpart in Claude Code.
    pub event: Option<Event>,
    /// The folder that the agent was launched in, if the host says.
    pub project: Option<String>,
    pub wire: Wire,
}

/// What it takes to answer one event.
#[derive(Clone, Debug)]
pub struct Wire {
    host: Host,
    kind: Option<EventKind>,
    /// The tool whose fields were renamed, so that a rewritten input can be renamed back.
    tool: Option<&'static Tool>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Output {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
}

impl Output {
    /// Silence stands for an empty object.
    fn json(answer: &impl Serialize) -> Self {
        let text = serde_json::to_string(answer).expect("an answer is plain data");
        Self {
            stdout: if text == "{}" {
                String::new()
            } else {
                text + "\n"
            },
            ..Self::default()
        }
    }
}

pub fn read(
    payload: Value,
    hint: &Hint,
    env: &dyn Fn(&str) -> Option<String>,
) -> Result<Incoming, Error> {
    if !payload.is_object() {
        return Err(Error::NotAnObject);
    }
    let host = recognise(&payload, hint, env);
    let name = payload["hook_event_name"]
        .as_str()
        .or(payload["hookName"].as_str())
        .or(hint.event.as_deref());
    let name = name.or_else(|| {
        (host == Host::Copilot)
            .then(|| copilot::infer_name(&payload))
            .flatten()
    });
    if name.is_none() && !payload["tool_input"].is_null() {
        return Err(Error::NoEventName);
    }
    let Some(kind) = name.and_then(|name| kind_of(host, name)) else {
        return Ok(Incoming {
            event: None,
            project: None,
            wire: Wire {
                host,
                kind: None,
                tool: None,
            },
        });
    };

    let mut event = match host {
        Host::Claude => Event::new(kind, payload),
        _ => Event {
            host,
            kind,
            payload,
            tool_aliases: Vec::new(),
            succeeded: None,
        },
    };
    let project = match host {
        Host::Claude => env("CLAUDE_PROJECT_DIR"),
        // Its `cwd` never moves, and a project variable could only be inherited from another agent.
        Host::Codex => event.text("cwd").map(str::to_owned),
        Host::Gemini => env("GEMINI_PROJECT_DIR").or_else(|| event.text("cwd").map(str::to_owned)),
        Host::Copilot => env("COPILOT_PROJECT_DIR"),
        Host::Cursor => cursor::workspace(&event).or_else(|| env("CURSOR_PROJECT_DIR")),
    };
    let project = project
        .map(|folder| path::from_native(&folder))
        .filter(|folder| path::is_absolute(folder));
    if let Some(cwd) = event
        .text("cwd")
        .is_none()
        .then(|| env("CLAUDE_CWD"))
        .flatten()
    {
        event.payload["cwd"] = cwd.into();
    }
    settle_cwd(&mut event, project.as_deref());

    let tool = match host {
        Host::Claude => None,
        Host::Codex => codex::translate(&mut event),
        Host::Gemini => gemini::translate(&mut event),
        Host::Copilot => copilot::translate(&mut event),
        Host::Cursor => cursor::translate(&mut event),
    };
    if kind.is_before_call() && event.tool().is_none() {
        return Err(Error::NoTool);
    }
    if kind.is_before_call() && call::is_shell(&event) && !event.tool_input()["command"].is_string()
    {
        return Err(Error::NoCommand);
    }
    if event.payload["hook_event_name"] != event.kind.name() {
        event.payload["hook_event_name"] = event.kind.name().into();
    }
    let event = (host == Host::Claude || !is_false_turn(&event)).then_some(event);
    Ok(Incoming {
        event,
        project,
        wire: Wire {
            host,
            kind: Some(kind),
            tool,
        },
    })
}

/// It looks like the start or the end of a person's turn, but is a subagent's, or our own Stop reason coming back.
fn is_false_turn(event: &Event) -> bool {
    let in_subagent = event.text("agent_id").is_some();
    match event.kind {
        EventKind::UserPromptSubmit => {
            in_subagent
                || event
                    .text("prompt")
                    .is_some_and(|text| text.starts_with(STOP_FEEDBACK))
        }
        EventKind::Stop => in_subagent,
        _ => false,
    }
}

/// The payload counts for more than the environment, which one agent inherits when another starts it.
fn recognise(payload: &Value, hint: &Hint, env: Env) -> Host {
    match hint.host {
        Some(host) if host != Host::Claude => host,
        _ if cursor::sent(payload) => Host::Cursor,
        _ if gemini::sent(payload, env) => Host::Gemini,
        _ if copilot::sent(payload, env) => Host::Copilot,
        _ if codex::sent(payload) => Host::Codex,
        _ => Host::Claude,
    }
}

/// The events of a host that have a counterpart in Claude Code, each with the host's own name for it.
pub fn events(host: Host) -> Vec<(&'static str, EventKind)> {
    match host {
        Host::Claude => EventKind::ALL
            .iter()
            .map(|kind| (kind.name(), *kind))
            .collect(),
        Host::Codex => codex::EVENTS
            .iter()
            .map(|kind| (kind.name(), *kind))
            .collect(),
        Host::Gemini => gemini::EVENTS.to_vec(),
        Host::Copilot => copilot::EVENTS.to_vec(),
        Host::Cursor => cursor::EVENTS.to_vec(),
    }
}

/// The host's event through which rules get this one, if any does.
pub fn source_of(host: Host, kind: EventKind) -> Option<(&'static str, EventKind)> {
    let sent_as = match (host, kind) {
        (Host::Gemini, EventKind::PostToolUseFailure) => EventKind::PostToolUse,
        (Host::Cursor, EventKind::StopFailure | EventKind::Interrupt) => EventKind::Stop,
        _ => kind,
    };
    events(host).into_iter().find(|(_, kind)| *kind == sent_as)
}

/// Claude Code's names count everywhere, since other hosts also run the hooks that are registered for it.
pub fn kind_of(host: Host, name: &str) -> Option<EventKind> {
    EventKind::from_name(name).or_else(|| {
        events(host)
            .into_iter()
            .find(|(own, _)| *own == name)
            .map(|(_, kind)| kind)
    })
}

fn settle_cwd(event: &mut Event, project: Option<&str>) {
    let cwd = path::from_native(event.text("cwd").unwrap_or_default());
    let cwd = match project {
        Some(project) if !path::is_absolute(&cwd) => path::join(project, &cwd),
        _ => cwd,
    };
    if !cwd.is_empty() && event.payload["cwd"] != cwd {
        event.payload["cwd"] = cwd.into();
    }
}

impl Wire {
    pub fn answer(&self, reply: &Reply) -> Output {
        let Some(kind) = self.kind else {
            return Output::default();
        };
        if self.host == Host::Claude {
            return claude::answer(kind, reply);
        }
        let reply = self.adapt(kind, reply.clone());
        match self.host {
            Host::Claude | Host::Codex => codex::answer(kind, &reply),
            Host::Gemini => gemini::answer(kind, &reply),
            Host::Copilot => copilot::answer(kind, &reply),
            Host::Cursor => cursor::answer(kind, &reply),
        }
    }

    /// What all hosts but Claude Code need.
    fn adapt(&self, kind: EventKind, mut reply: Reply) -> Reply {
        if let (Some(tool), Some(input)) = (self.tool, &mut reply.input) {
            tool.rename_back(input);
        }
        let blocks = reply.decision == Decision::Block;
        if kind.is_after_call() && blocks {
            // A block there would hide the tool's result from the model, or be ignored.
            return claude::reason_as_context(&reply);
        }
        if kind.is_stop() && (blocks || !reply.context.is_empty()) {
            reply.reason = format!(
                "{STOP_FEEDBACK}{}",
                paragraphs(&reply.reason, &reply.context)
            );
            reply.decision = Decision::Block;
            reply.context.clear();
        }
        reply
    }
}

fn paragraphs(first: &str, second: &str) -> String {
    let gap = if first.is_empty() || second.is_empty() {
        ""
    } else {
        "\n\n"
    };
    format!("{first}{gap}{second}")
}

/// An empty text is left out of an answer: a `null` would cancel a deny.
fn present(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

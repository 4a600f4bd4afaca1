//! Cursor, as its documentation describes it. It sends the same payloads to its own hooks and to Claude Code's.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::call::{self, Tool};
use super::claude::Permission;
use super::{Output, present};
use crate::model::EventKind::{self, *};
use crate::model::{Event, Reply, path};

/// The events for one kind of tool, such as `beforeShellExecution`, are left out: they repeat these.
pub const EVENTS: &[(&str, EventKind)] = &[
    ("preToolUse", PreToolUse),
    ("postToolUse", PostToolUse),
    ("postToolUseFailure", PostToolUseFailure),
    ("beforeSubmitPrompt", UserPromptSubmit),
    ("stop", Stop),
    ("subagentStop", SubagentStop),
    ("sessionStart", SessionStart),
    ("sessionEnd", SessionEnd),
    ("preCompact", PreCompact),
];

const FIELDS: &[(&str, &str)] = &[
    ("conversation_id", "session_id"),
    ("subagent_type", "agent_type"),
    ("tool_output", "tool_response"),
    ("error_message", "error"),
    ("duration", "duration_ms"),
];

const TOOLS: &[Tool] = &[
    Tool {
        theirs: &["Shell"],
        ours: "Bash",
        fields: &[],
    },
    Tool {
        theirs: &["Write"],
        ours: "Write",
        fields: &[],
    },
    Tool {
        theirs: &["Read"],
        ours: "Read",
        fields: &[],
    },
    Tool {
        theirs: &["Delete"],
        ours: "Delete",
        fields: &[],
    },
    Tool {
        theirs: &["Task"],
        ours: "Agent",
        fields: &[],
    },
];

pub fn sent(payload: &Value) -> bool {
    payload["cursor_version"].is_string() || payload["workspace_roots"].is_array()
}

/// The root that holds the working folder, or else the first.
pub fn workspace(event: &Event) -> Option<String> {
    let roots = event.payload["workspace_roots"]
        .as_array()?
        .iter()
        .filter_map(Value::as_str);
    // On Windows a root is spelt as in a URI: `/c:/Users`.
    let roots: Vec<String> = roots
        .map(|root| {
            path::from_native(if root.get(2..3) == Some(":") {
                &root[1..]
            } else {
                root
            })
        })
        .collect();
    let cwd = path::from_native(event.text("cwd").unwrap_or_default());
    roots
        .iter()
        .find(|root| path::is_within(&cwd, root))
        .or(roots.first())
        .cloned()
}

pub fn translate(event: &mut Event) -> Option<&'static Tool> {
    for (theirs, ours) in FIELDS {
        call::rename(&mut event.payload, theirs, ours);
    }
    match event.kind {
        SessionStart if event.payload["source"].is_null() => {
            event.payload["source"] = "startup".into()
        }
        Stop if event.payload["status"] == "aborted" => event.kind = Interrupt,
        Stop if event.payload["status"] == "error" => event.kind = StopFailure,
        Stop | SubagentStop => {
            event.payload["stop_hook_active"] = event.payload["loop_count"]
                .as_u64()
                .is_some_and(|n| n > 0)
                .into();
        }
        PostToolUseFailure if event.payload["is_interrupt"] != true => {
            event.succeeded = Some(false)
        }
        _ => {}
    }
    event
        .kind
        .has_call()
        .then(|| translate_call(event))
        .flatten()
}

fn translate_call(event: &mut Event) -> Option<&'static Tool> {
    call::unpack(&mut event.payload["tool_input"]);
    let tool = call::translate(event, TOOLS);
    match event.tool().unwrap_or_default() {
        "Write" if event.tool_input()["new_string"].is_string() => call::set_tool(event, "Edit"),
        // An edit may arrive as a write of the whole file.
        "Write" => call::add_aliases(event, ["Edit".to_owned()]),
        name => {
            if let Some(mcp_tool) = name.strip_prefix("MCP:") {
                call::set_tool(event, &format!("mcp__unknown__{mcp_tool}"));
            }
        }
    }
    call::follow_folder(
        event,
        if event.tool_input()["cwd"].is_string() {
            "cwd"
        } else {
            "working_directory"
        },
    );
    call::follow_platform_shell(event);
    if event.kind == PostToolUse {
        call::unpack(&mut event.payload["tool_response"]);
        let response = &event.payload["tool_response"];
        if call::is_shell(event) {
            let output = response["stdout"]
                .as_str()
                .or(response["output"].as_str())
                .or(response.as_str());
            let (output, exit_code) = (
                output.unwrap_or_default().to_owned(),
                response["exitCode"].as_i64(),
            );
            // Only `postToolUse` can answer the model, so a failed command stays that event.
            call::finish_command(event, &output, exit_code.filter(|code| *code == 0));
            event.succeeded = exit_code.map(|code| code == 0);
        } else {
            event.succeeded = Some(true);
        }
    }
    tool
}

/// An answer to Cursor.
#[derive(Default, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "CursorAnswer")]
pub struct Answer<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    permission: Option<Permission>,
    #[serde(skip_serializing_if = "Option::is_none")]
    r#continue: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    user_message: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent_message: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    updated_input: Option<&'a Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    additional_context: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    followup_message: Option<&'a str>,
}

pub fn answer(kind: EventKind, reply: &Reply) -> Output {
    let objection = reply.decision.objects().then_some(reply.reason.as_str());
    let mut answer = Answer {
        additional_context: present(&reply.context),
        ..Answer::default()
    };
    match kind {
        // Under `failClosed` silence is a failure, so a call that nothing objects to needs an `allow`.
        PreToolUse => {
            answer.permission = Some(if objection.is_some() {
                Permission::Deny
            } else {
                Permission::Allow
            });
            (answer.user_message, answer.agent_message) = (objection, objection);
            answer.updated_input = reply.input.as_ref();
        }
        UserPromptSubmit => {
            (answer.r#continue, answer.user_message) = (objection.map(|_| false), objection)
        }
        Stop | SubagentStop => answer.followup_message = objection,
        _ => answer.user_message = present(&reply.notice),
    }
    Output::json(&answer)
}

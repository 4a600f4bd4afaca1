//! Gemini CLI, which has its own names for events and tools, and reads a decision only at the top level.

use serde_json::Value;

use super::call::{self, Tool};
use super::claude::{Answer, Specific};
use super::{Env, Output, present};
use crate::model::EventKind::{self, *};
use crate::model::{Event, Reply};

/// `PreCompress` is left out: it fires before every request to the model, not before a compaction.
pub const EVENTS: &[(&str, EventKind)] = &[
    ("BeforeTool", PreToolUse),
    ("AfterTool", PostToolUse),
    ("BeforeAgent", UserPromptSubmit),
    ("AfterAgent", Stop),
    ("SessionStart", SessionStart),
    ("SessionEnd", SessionEnd),
    ("Notification", Notification),
];

const TOOLS: &[Tool] = &[
    Tool {
        theirs: &["run_shell_command"],
        ours: "Bash",
        fields: &[("is_background", "run_in_background")],
    },
    Tool {
        theirs: &["write_file"],
        ours: "Write",
        fields: &[],
    },
    Tool {
        theirs: &["replace"],
        ours: "Edit",
        fields: &[("allow_multiple", "replace_all")],
    },
    Tool {
        theirs: &["read_file"],
        ours: "Read",
        fields: &[],
    },
    Tool {
        theirs: &["grep_search"],
        ours: "Grep",
        fields: &[("dir_path", "path"), ("include_pattern", "glob")],
    },
    Tool {
        theirs: &["glob"],
        ours: "Glob",
        fields: &[("dir_path", "path")],
    },
    Tool {
        theirs: &["web_fetch"],
        ours: "WebFetch",
        fields: &[],
    },
    Tool {
        theirs: &["google_web_search"],
        ours: "WebSearch",
        fields: &[],
    },
    Tool {
        theirs: &["invoke_agent"],
        ours: "Agent",
        fields: &[("agent_name", "subagent_type")],
    },
];

pub fn sent(payload: &Value, env: Env) -> bool {
    let Some(name) = payload["hook_event_name"].as_str() else {
        return false;
    };
    let shared_name_is_theirs = || {
        payload["timestamp"].is_string()
            && payload["transcript_path"]
                .as_str()
                .is_some_and(|transcript| {
                    transcript.contains(".gemini") || env("GEMINI_PROJECT_DIR").is_some()
                })
    };
    EVENTS
        .iter()
        .any(|(own, kind)| *own == name && (name != kind.name() || shared_name_is_theirs()))
}

pub fn translate(event: &mut Event) -> Option<&'static Tool> {
    call::rename(
        &mut event.payload,
        "prompt_response",
        "last_assistant_message",
    );
    // Context from the start of the session arrives ahead of the first prompt.
    let after_context = event
        .text("prompt")
        .and_then(|prompt| prompt.strip_prefix("<hook_context>"));
    if let Some((_, typed)) = after_context.and_then(|rest| rest.split_once("</hook_context>")) {
        event.payload["prompt"] = typed.trim_start().to_owned().into();
    }
    if event.payload["notification_type"] == "ToolPermission" {
        event.payload["notification_type"] = "permission_prompt".into();
    }

    let tool = call::translate(event, TOOLS);
    let mcp = &event.payload["mcp_context"];
    if let (Some(server), Some(name)) = (mcp["server_name"].as_str(), mcp["tool_name"].as_str()) {
        call::set_tool(event, &format!("mcp__{server}__{name}"));
    }
    call::follow_folder(event, "dir_path");
    call::follow_platform_shell(event);
    if event.kind == PostToolUse {
        finish(event);
    }
    tool
}

fn finish(event: &mut Event) {
    let response = &event.payload["tool_response"];
    let content = response["llmContent"]
        .as_str()
        .unwrap_or_default()
        .to_owned();
    if !response["error"].is_null() {
        call::fail(event, content);
    } else if call::is_shell(event) {
        let (output, exit_code) = shell_result(&content);
        call::finish_command(event, output, exit_code);
    } else {
        event.succeeded = Some(true);
    }
}

/// A finished command's output is followed by labelled lines, with an exit code only if that is not zero.
fn shell_result(content: &str) -> (&str, Option<i64>) {
    let content = content
        .strip_prefix("<untrusted_context>\n")
        .unwrap_or(content);
    let content = content
        .strip_suffix("\n</untrusted_context>")
        .unwrap_or(content);
    let Some(mut output) = content.strip_prefix("Output: ") else {
        return (content, None);
    };
    let mut take_last = |label: &str| {
        let (rest, line) = output.rsplit_once('\n')?;
        let value = line.strip_prefix(label)?;
        output = rest;
        Some(value)
    };
    let finished = take_last("Process Group PGID: ").is_some();
    take_last("Background PIDs: ");
    let killed = take_last("Signal: ").is_some();
    let exit_code = match take_last("Exit Code: ") {
        Some(code) => code.parse().ok(),
        None => (finished && !killed).then_some(0),
    };
    (output, exit_code)
}

pub fn answer(kind: EventKind, reply: &Reply) -> Output {
    let mut answer = Answer {
        system_message: present(&reply.notice),
        hook_specific_output: Specific {
            hook_event_name: EVENTS
                .iter()
                .find(|(_, ours)| *ours == kind)
                .map_or(kind.name(), |(own, _)| own),
            tool_input: reply.input.as_ref(),
            additional_context: present(&reply.context),
            ..Specific::default()
        },
        ..Answer::default()
    };
    if reply.decision.objects() {
        answer.block(&reply.reason);
    }
    Output::json(&answer)
}

//! Codex, whose payloads and answers follow Claude Code's. It ignores an answer that has a key it does not know.

use serde_json::Value;

use super::Output;
use super::call::{self, PATCH, Tool};
use super::claude::{Answer, Permission};
use crate::model::EventKind::{self, *};
use crate::model::{Event, Reply};

pub const EVENTS: &[EventKind] = &[
    PreToolUse,
    PermissionRequest,
    PostToolUse,
    UserPromptSubmit,
    Stop,
    SubagentStart,
    SubagentStop,
    SessionStart,
    SessionEnd,
    PreCompact,
    PostCompact,
    Interrupt,
];

const TOOLS: &[Tool] = &[
    Tool {
        theirs: &[PATCH],
        ours: PATCH,
        fields: &[],
    },
    Tool {
        theirs: &["spawn_agent"],
        ours: "Agent",
        fields: &[("message", "prompt")],
    },
];

pub fn sent(payload: &Value) -> bool {
    match payload["transcript_path"].as_str() {
        Some(transcript) => transcript
            .rsplit(['/', '\\'])
            .next()
            .is_some_and(|name| name.starts_with("rollout-")),
        None => payload["turn_id"].is_string(),
    }
}

pub fn translate(event: &mut Event) -> Option<&'static Tool> {
    call::rename(&mut event.payload, "turn_id", "prompt_id");
    let tool = call::translate(event, TOOLS);
    call::follow_platform_shell(event);
    if let Some(response) = event.text("tool_response").map(str::to_owned) {
        if call::is_shell(event) {
            // It sends the output alone, whether or not the command succeeded.
            call::finish_command(event, &response, None);
        } else if event.tool() == Some(PATCH) {
            event.succeeded = response
                .strip_prefix("Exit code: ")
                .map(|rest| rest.starts_with("0\n"));
        }
    }
    tool
}

pub fn answer(kind: EventKind, reply: &Reply) -> Output {
    let mut answer = Answer::new(kind, reply);
    let specific = &mut answer.hook_specific_output;
    // Here `allow` only accepts the new input; Codex still asks for whatever approval the call needs.
    if specific.updated_input.is_some() {
        specific
            .permission_decision
            .get_or_insert(Permission::Allow);
    }
    Output::json(&answer)
}

//! Claude Code's answer. Its payloads need no translation, and Codex and Gemini CLI answer in forms of this one.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::{Output, paragraphs, present};
use crate::model::{Decision, EventKind, Reply};

/// An answer to Claude Code, Codex or Gemini CLI.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "NestedAnswer")]
pub struct Answer<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<Objection>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'a str>,
    /// Shown to the user.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system_message: Option<&'a str>,
    #[serde(skip_serializing_if = "Specific::is_empty")]
    pub hook_specific_output: Specific<'a>,
}

#[derive(Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Specific<'a> {
    pub hook_event_name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permission_decision: Option<Permission>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permission_decision_reason: Option<&'a str>,
    /// The answer to a permission prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<Behavior<'a>>,
    /// Replaces the tool's input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_input: Option<&'a Value>,
    /// Gemini CLI merges this into the tool's input.
    #[serde(rename = "tool_input", skip_serializing_if = "Option::is_none")]
    pub tool_input: Option<&'a Value>,
    /// Handed to the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub additional_context: Option<&'a str>,
}

impl Specific<'_> {
    fn is_empty(&self) -> bool {
        *self
            == Self {
                hook_event_name: self.hook_event_name,
                ..Self::default()
            }
    }
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Objection {
    Block,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    Allow,
    Ask,
    Deny,
}

impl Permission {
    pub fn of(decision: Decision) -> Option<Self> {
        match decision {
            Decision::Allow => None,
            Decision::Approve => Some(Self::Allow),
            Decision::Ask => Some(Self::Ask),
            Decision::Block => Some(Self::Deny),
        }
    }
}

#[derive(PartialEq, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Behavior<'a> {
    pub behavior: Permission,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<&'a str>,
}

impl<'a> Behavior<'a> {
    /// The user is about to be asked anyway, so `ask` needs no answer.
    pub fn of(reply: &'a Reply) -> Option<Self> {
        let behavior =
            Permission::of(reply.decision).filter(|permission| *permission != Permission::Ask)?;
        Some(Self {
            behavior,
            message: present(&reply.reason).filter(|_| behavior == Permission::Deny),
        })
    }
}

impl<'a> Answer<'a> {
    pub fn new(kind: EventKind, reply: &'a Reply) -> Self {
        let mut answer = Self {
            system_message: present(&reply.notice),
            ..Self::default()
        };
        let specific = &mut answer.hook_specific_output;
        specific.hook_event_name = kind.name();
        specific.additional_context = present(&reply.context);
        match kind {
            EventKind::PreToolUse | EventKind::PreSkillShellCommand | EventKind::PreModelSwitch => {
                specific.permission_decision = Permission::of(reply.decision);
                specific.permission_decision_reason =
                    specific.permission_decision.and(present(&reply.reason));
                specific.updated_input = reply
                    .input
                    .as_ref()
                    .filter(|_| reply.decision != Decision::Block);
            }
            EventKind::PermissionRequest => specific.decision = Behavior::of(reply),
            // This event alone hands its message to the model.
            EventKind::DirectoryAdded => answer.system_message = specific.additional_context.take(),
            _ if reply.decision == Decision::Block => answer.block(&reply.reason),
            _ => {}
        }
        answer
    }

    pub fn block(&mut self, reason: &'a str) {
        self.decision = Some(Objection::Block);
        self.reason = Some(reason);
    }
}

pub fn answer(kind: EventKind, reply: &Reply) -> Output {
    match (kind, reply.decision) {
        // These have no JSON for a refusal.
        (EventKind::TaskCompleted | EventKind::TeammateIdle, Decision::Block) => Output {
            stderr: format!("{}\n", reply.reason),
            status: 2,
            ..Output::default()
        },
        // A block would end the turn, where after a tool it should only hand the model the text.
        (EventKind::PostToolBatch, Decision::Block) => {
            Output::json(&Answer::new(kind, &reason_as_context(reply)))
        }
        _ if *reply == Reply::default() => Output::default(),
        _ => Output::json(&Answer::new(kind, reply)),
    }
}

pub fn reason_as_context(reply: &Reply) -> Reply {
    Reply {
        context: paragraphs(&reply.reason, &reply.context),
        notice: reply.notice.clone(),
        ..Reply::default()
    }
}

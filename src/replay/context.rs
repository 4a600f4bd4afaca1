//! The fields that all of one transcript's events share.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::line::Line;
use crate::model::{Event, EventKind, Seconds, path};

/// As the latest line has it.
#[derive(Default)]
pub struct Context {
    pub time: Seconds,
    session: String,
    transcript: String,
    pub cwd: String,
    pub branch: Option<Arc<str>>,
    prompt_id: Option<String>,
    permission_mode: Option<String>,
    pub agent_id: Option<String>,
    agent_type: String,
}

impl Context {
    /// What is known before the first line: the file's name, and a subagent's type from the file beside it.
    pub fn of(file: &Path) -> Self {
        let about: Option<Value> = fs::read(file.with_extension("meta.json"))
            .ok()
            .and_then(|about| serde_json::from_slice(&about).ok());
        let agent_type = about
            .as_ref()
            .and_then(|about| about["agentType"].as_str())
            .unwrap_or("general-purpose");
        Self {
            session: file
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            transcript: file.to_string_lossy().into(),
            agent_type: agent_type.into(),
            ..Self::default()
        }
    }

    pub fn update(&mut self, line: &Line, time: Seconds) {
        self.time = self.time.max(time);
        if !line.cwd.is_empty() {
            self.cwd = path::from_native(&line.cwd);
        }
        if self.branch.as_deref() != line.git_branch.as_deref() {
            self.branch = line.git_branch.as_deref().map(Arc::from);
        }
        if let Some(session) = line.session_id {
            session.clone_into(&mut self.session);
        }
        if let Some(id) = line.prompt_id {
            id.clone_into(self.prompt_id.get_or_insert_default());
        }
        if let Some(mode) = line.permission_mode {
            mode.clone_into(self.permission_mode.get_or_insert_default());
        }
    }

    pub fn event(
        &self,
        kind: EventKind,
        fields: impl IntoIterator<Item = (&'static str, Value)>,
    ) -> Event {
        let common = [
            ("session_id", Some(&*self.session)),
            ("transcript_path", Some(&self.transcript)),
            ("cwd", Some(&self.cwd)),
            ("hook_event_name", Some(kind.name())),
            ("prompt_id", self.prompt_id.as_deref()),
            ("permission_mode", self.permission_mode.as_deref()),
            ("agent_id", self.agent_id.as_deref()),
            (
                "agent_type",
                self.agent_id.as_ref().and(Some(&self.agent_type)),
            ),
        ];
        let mut payload = Map::with_capacity(14);
        payload.extend(
            common
                .into_iter()
                .filter_map(|(name, text)| Some((name.to_owned(), text?.into()))),
        );
        payload.extend(
            fields
                .into_iter()
                .map(|(name, value)| (name.to_owned(), value)),
        );
        Event::new(kind, payload.into())
    }
}

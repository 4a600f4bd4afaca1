//! Registering the hook with a host, and undoing that.

mod change;
pub mod client;
pub mod codex;

use std::io;

use serde_json::Value;

use crate::host::registration::{self, Options};
use crate::model::{EventKind, Host};
pub use change::Change;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {path}: {cause}")]
    Read { path: String, cause: io::Error },
    #[error("cannot write {path}: {cause}")]
    Write { path: String, cause: io::Error },
    #[error("{path} is left as it is, because {cause}")]
    Refused { path: String, cause: String },
}

/// The settings file of one host in one scope.
pub struct Target {
    pub host: Host,
    pub file: String,
    /// The folder in which we keep what it takes to restore a file.
    pub receipts: String,
}

impl Target {
    pub fn install(
        &self,
        events: &[(&str, EventKind)],
        options: &Options,
    ) -> Result<Change, Error> {
        let entries: Vec<_> = events
            .iter()
            .map(|event| (event.0, registration::entry(self.host, *event, options)))
            .collect();
        Change::adding(
            &self.file,
            &self.receipts,
            |text| self.edit(text, &entries),
            |text| self.edit(text, &[]),
        )
    }

    pub fn uninstall(&self) -> Result<Change, Error> {
        Change::removing(&self.file, &self.receipts, |text| self.edit(text, &[]))
    }

    fn edit(
        &self,
        text: Option<&str>,
        entries: &[(&str, Value)],
    ) -> Result<Option<String>, String> {
        registration::with_entries(self.host, text, entries).map_err(|error| error.to_string())
    }
}

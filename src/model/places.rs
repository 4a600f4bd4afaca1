//! The folders that give a path its meaning.

use super::path;

/// Each is absolute and normalised.
#[derive(Clone, Debug, Default)]
pub struct Places {
    /// The folder that the agent was launched in.
    pub project: String,
    /// The agent's working folder when the call starts.
    pub cwd: String,
    /// `None` if the environment names no home.
    pub home: Option<String>,
    /// Names that differ only in case are the same file, as is usual on macOS and Windows.
    pub ignore_case: bool,
}

impl Places {
    /// `text` as an absolute path: `~` is home, and a relative path starts at `base`.
    pub fn resolve(&self, base: &str, text: &str) -> String {
        match (text.strip_prefix('~'), &self.home) {
            (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with('/') => {
                path::join(home, rest.trim_start_matches('/'))
            }
            _ => path::join(base, text),
        }
    }
}

//! Starting git. A query takes no optional locks, and runs none of a repository's configured programs.

use std::process::Command;

use crate::model::{Failure, Seconds};
use crate::system::process;

const QUERY_TIMEOUT: Seconds = 20.0;

/// Git in the checkout at `root`, whatever repository our own environment may name.
pub fn command(root: &str) -> Command {
    let mut git = Command::new("git");
    git.args(["-C", root, "--literal-pathspecs"])
        .env("GIT_TERMINAL_PROMPT", "0");
    for name in [
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_COMMON_DIR",
    ] {
        if std::env::var_os(name).is_some() {
            git.env_remove(name);
        }
    }
    git
}

pub fn query(root: &str, arguments: &[&str]) -> Result<String, Failure> {
    query_with(root, &[], arguments)
}

/// `settings` are given to git with `-c`.
pub fn query_with(root: &str, settings: &[String], arguments: &[&str]) -> Result<String, Failure> {
    let mut git = command(root);
    git.args(["--no-optional-locks", "-c", "core.fsmonitor=false"])
        .env("GIT_NO_LAZY_FETCH", "1");
    git.args(settings.iter().flat_map(|setting| ["-c", setting]))
        .args(arguments);
    process::run(git, "", QUERY_TIMEOUT)?.checked(&format!("git {}", arguments[0]))
}

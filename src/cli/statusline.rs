//! `hookrules statusline`.

use std::io::{self, IsTerminal, Write};

use anyhow::Context;
use serde_json::Value;

use super::output::plain;
use super::status::SUCCESS;
use crate::engine::Session;
use crate::system::folders::Folders;
use crate::system::store::DiskStore;

/// Print what a `status` effect last set for the session named on stdin
#[derive(clap::Args)]
#[command(after_help = "Example, in Claude Code's settings.json:\n  \
    \"statusLine\": { \"type\": \"command\", \"command\": \"hookrules statusline\" }")]
pub struct StatuslineArgs {}

pub fn run(_: &StatuslineArgs) -> anyhow::Result<u8> {
    anyhow::ensure!(
        !io::stdin().is_terminal(),
        "this reads Claude Code's status JSON on stdin; see --help"
    );
    let input: Value = serde_json::from_reader(io::stdin().lock()).context("stdin is not JSON")?;
    let session = input["session_id"]
        .as_str()
        .context("the input has no `session_id`")?;
    let folders = Folders::new(
        input["workspace"]["project_dir"].as_str(),
        input["cwd"].as_str(),
    );
    let Some(store) = DiskStore::existing(&folders, session) else {
        return Ok(SUCCESS);
    };
    for line in Session::open(Some(store)).status()?.lines() {
        writeln!(io::stdout(), "{}", plain(line))?;
    }
    Ok(SUCCESS)
}

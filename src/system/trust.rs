//! Which parts of which projects' rule files the user has trusted.

use std::collections::BTreeSet;
use std::fs;

use serde::{Deserialize, Serialize};

use super::files::{self, Readers, failure};
use super::folders::{Folders, PROJECT_RULES, name_for, to_text};
use super::git;
use crate::model::{Failure, path};
use crate::policy::Trust;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct TrustRecord {
    version: u32,
    folder: String,
    parts: BTreeSet<String>,
}

fn file(folders: &Folders, rules: &str) -> Result<String, Failure> {
    folders.state(&format!("trust/{}.json", name_for(rules)))
}

/// `rules` is a project's folder of rule files. A record that cannot be read, or is of another version,
/// trusts nothing.
pub fn of(folders: &Folders, rules: &str) -> Trust {
    let read = |rules: &str| {
        let record: TrustRecord =
            serde_json::from_slice(&fs::read(file(folders, rules).ok()?).ok()?).ok()?;
        (record.version == VERSION && record.folder == rules).then_some(Trust::Parts(record.parts))
    };
    read(rules)
        .or_else(|| read(&usual_name(rules)))
        .or_else(|| read(&in_main_checkout(rules)?))
        .unwrap_or(Trust::None)
}

/// A host may reach the project through a link.
fn usual_name(rules: &str) -> String {
    let project = path::ancestors(rules)
        .nth(2)
        .and_then(|project| fs::canonicalize(project).ok());
    project.map_or_else(
        || rules.to_owned(),
        |project| path::join(&to_text(&project), PROJECT_RULES),
    )
}

/// The same parts are as trusted in a worktree as in the checkout that it was added to.
fn in_main_checkout(rules: &str) -> Option<String> {
    let root = path::ancestors(rules).find(|folder| git::is_checkout(folder))?;
    let main = git::main_checkout(root)?;
    Some(path::join(&main, path::relative(rules, root)?))
}

/// Replaces what is trusted in this folder with the parts that have these hashes.
pub fn record(folders: &Folders, rules: &str, parts: BTreeSet<String>) -> Result<(), Failure> {
    let folder = usual_name(rules);
    let path = file(folders, &folder)?;
    let json = serde_json::to_vec_pretty(&TrustRecord {
        version: VERSION,
        folder,
        parts,
    })
    .expect("hashes and paths are plain data");
    files::replace(&path, &json, Readers::Owner).map_err(failure("write", &path))
}

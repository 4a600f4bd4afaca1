//! Finding the folders of rule files, and loading the policy that they make.

use std::fs;

use super::folders::{Folders, MANAGED, PROJECT_RULES};
use super::{cache, git, trust};
use crate::model::path;
use crate::policy::{Layer, Origin, Policy, Rank};

/// `extra` are further folders, given by `--rules`, which count as trusted project layers.
pub fn load(folders: &Folders, extra: &[String]) -> Policy {
    Policy::new(all(folders, extra))
}

pub fn all(folders: &Folders, extra: &[String]) -> Vec<Layer> {
    from_folders(folders, rule_folders(folders, extra), extra)
}

/// The built-in layer and just these, of which those in `extra` are trusted.
pub fn from_folders(
    folders: &Folders,
    rule_folders: Vec<(Rank, String)>,
    extra: &[String],
) -> Vec<Layer> {
    let mut layers = vec![Layer::built_in()];
    for (rank, folder) in rule_folders {
        let packs = cache::packs(folders, &folder);
        if !packs.is_empty() {
            layers.push(Layer {
                origin: origin(folders, rank, folder, extra),
                packs,
            });
        }
    }
    layers
}

pub fn origin(folders: &Folders, rank: Rank, folder: String, extra: &[String]) -> Origin {
    let mut base = None;
    if rank == Rank::Project {
        base = folder.strip_suffix(PROJECT_RULES).map(path::from_native);
    }
    if rank != Rank::Project || extra.contains(&folder) {
        return Origin {
            base,
            ..Origin::trusted(rank, folder)
        };
    }
    Origin {
        rank,
        trust: trust::of(folders, &folder),
        folder,
        base,
    }
}

/// Highest first. The managed and the user's folder need not exist.
pub fn rule_folders(folders: &Folders, extra: &[String]) -> Vec<(Rank, String)> {
    let mut found = vec![(Rank::Managed, path::join(MANAGED, "rules"))];
    found.extend(folders.user_rules().map(|folder| (Rank::User, folder)));
    for folder in extra.iter().cloned().chain(project_folders(folders)) {
        if found.iter().all(|(_, other)| *other != folder) {
            found.push((Rank::Project, folder));
        }
    }
    found
}

/// The folders of rule files that the project supplies, which need trust.
pub fn project_folders(folders: &Folders) -> Vec<String> {
    let mut found = enclosing_folders(folders);
    if let Some(redirected) = &folders.redirected_rules
        && !found.contains(redirected)
        && exists(redirected)
    {
        found.push(redirected.clone());
    }
    found
}

/// Each one from the launch folder up to its git root, nearest first; without git, only the nearest.
fn enclosing_folders(folders: &Folders) -> Vec<String> {
    let mut found = Vec::new();
    for folder in path::ancestors(&folders.places.project) {
        let rules = path::join(folder, PROJECT_RULES);
        // What lies in the home folder is the user's.
        if folders.places.home.as_deref() != Some(folder) && exists(&rules) {
            found.push(rules);
        }
        if git::is_checkout(folder) {
            return found;
        }
    }
    found.truncate(1);
    found
}

fn exists(path: &str) -> bool {
    fs::metadata(path).is_ok()
}

//! Deleting every entry of a folder is reported as deleting the folder too, so `rm -r ~/*` counts as `rm -r ~`.
//!
//! The same goes for moving them all out of it, and for a recursive change such as `chmod -R`.

use std::collections::BTreeMap;

use crate::analyse::record::{DataFlow, FileEntry};
use crate::model::{FileOperation, Op};

/// `globbed` has each folder that a `*` was expanded in, with the paths that it matched.
pub fn with_whole_folders(
    files: Vec<FileEntry>,
    globbed: Vec<(FileOperation, Vec<String>)>,
) -> Vec<FileEntry> {
    if globbed.is_empty() {
        return files;
    }
    let mut added: BTreeMap<usize, FileOperation> = BTreeMap::new();
    for op in [Op::Delete, Op::Move, Op::Edit] {
        let mut first_on_path: BTreeMap<&str, usize> = BTreeMap::new();
        for (index, FileEntry { file, flow, .. }) in files.iter().enumerate() {
            if file.op == op && flow.reaches_into_folders && !flow.stays_in_folder {
                first_on_path.entry(&file.path).or_insert(index);
            }
        }
        for (folder, entries) in &globbed {
            let indices: Option<Vec<usize>> = entries
                .iter()
                .map(|entry| first_on_path.get(entry.as_str()).copied())
                .collect();
            if let Some(first) = indices.and_then(|indices| indices.into_iter().min()) {
                let FileOperation {
                    to,
                    command,
                    certainty,
                    origin,
                    ..
                } = files[first].file.clone();
                added.insert(
                    first,
                    FileOperation {
                        op,
                        to,
                        command,
                        certainty,
                        origin,
                        ..folder.clone()
                    },
                );
            }
        }
    }
    let mut all = Vec::with_capacity(files.len() + added.len());
    for (index, entry) in files.into_iter().enumerate() {
        if let Some(file) = added.remove(&index) {
            all.push(FileEntry {
                file,
                is_repeat: entry.is_repeat,
                flow: DataFlow::default(),
            });
        }
        all.push(entry);
    }
    all
}

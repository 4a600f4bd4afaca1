//! The settings files that `install` writes.

use crate::host::adapter::Env;
use crate::host::table::adapter;
use crate::model::{Host, path};

pub fn user_file(host: Host, home: &str, env: Env) -> String {
    let files = &adapter(host).files;
    let folder = match files.user_folder_variable.and_then(env) {
        Some(moved) if !moved.is_empty() => path::join(home, &path::from_native(&moved)),
        _ => path::join(home, files.user_folder),
    };
    path::join(&folder, files.user_file)
}

pub fn project_file(host: Host, project: &str) -> String {
    path::join(project, adapter(host).files.project_file)
}

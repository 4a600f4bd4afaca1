//! Files that the code generates are committed, and must not drift from it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::sandbox::Sandbox;

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// With `HOOKRULES_UPDATE` set, writes the file instead.
#[track_caller]
pub fn assert_current(path: &str, expected: &str) {
    let file = in_repository(path);
    let committed = fs::read_to_string(&file)
        .unwrap_or_default()
        .replace("\r\n", "\n");
    if committed != expected && std::env::var_os("HOOKRULES_UPDATE").is_some() {
        return fs::write(file, expected).unwrap();
    }
    let diff = similar::TextDiff::from_lines(committed.as_str(), expected)
        .unified_diff()
        .to_string();
    assert!(
        committed == expected,
        "{path} is out of date; run `HOOKRULES_UPDATE=1 cargo test`\n{diff}"
    );
}

/// The same for the part of a page between `<!-- generated: NAME -->` and `<!-- end -->`.
#[track_caller]
pub fn assert_section_current(path: &str, name: &str, expected: &str) {
    let page = fs::read_to_string(in_repository(path))
        .unwrap()
        .replace("\r\n", "\n");
    let marker = format!("<!-- generated: {name} -->\n");
    let (before, rest) = page.split_once(&marker).unwrap();
    let (_, after) = rest.split_once("<!-- end -->").unwrap();
    assert_current(
        path,
        &format!("{before}{marker}{expected}<!-- end -->{after}"),
    );
}

#[test]
fn the_schemas_are_current() {
    for name in ["rule", "event", "reply", "log"] {
        assert_current(
            &format!("schemas/{name}.json"),
            &Sandbox::new().run(&["schema", name]).stdout,
        );
    }
}

//! `tests/lint/CODE.toml` has the mistakes that get one code, and `CODE.txt` what lint prints for them.

use std::fs;

use hookrules::lint::Code;

use super::{assert_clean, problems};
use crate::generated::{assert_current, assert_section_current, in_repository};
use crate::sandbox::Sandbox;

#[test]
fn each_code_says_what_where_and_what_to_do() {
    for code in Code::ALL {
        let (sandbox, name) = (Sandbox::new(), code.name());
        let file = format!(".claude/rules/{name}.toml");
        match code {
            Code::UnreadableFile => sandbox.write(&file, b"\xff\xfe[\0"),
            Code::IgnoredFile => {
                for place in [
                    "rules/a.toml.txt",
                    "rules/b.TOML",
                    "rules/team/c.toml",
                    "rules.toml",
                    "rule/d.toml",
                ] {
                    sandbox.write(&format!(".claude/{place}"), "[[rule]]\n");
                }
            }
            _ => sandbox.write(
                &file,
                fs::read(in_repository(&format!("tests/lint/{name}.toml"))).unwrap(),
            ),
        }
        assert_current(
            &format!("tests/lint/{name}.txt"),
            &sandbox.run(&["lint"]).stdout,
        );
        let found = problems(&sandbox, &[]);
        assert!(
            found
                .iter()
                .any(|problem| problem.starts_with(&format!("{name} "))),
            "{name}: {found:?}"
        );
    }
}

#[test]
fn rules_that_only_look_like_mistakes_pass() {
    assert_clean(&fs::read_to_string(in_repository("tests/lint/clean.toml")).unwrap());
}

#[test]
fn the_manual_lists_every_code() {
    let rows: String = Code::ALL
        .iter()
        .map(|code| format!("| `{}` | {} |\n", code.name(), code.meaning()))
        .collect();
    assert_section_current(
        "docs/lint.md",
        "codes",
        &format!("| Code | Meaning |\n|---|---|\n{rows}"),
    );
}

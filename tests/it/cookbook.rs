//! The rule files in `examples/`: their index, and their effects through the real hook.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::sandbox::Sandbox;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");

fn text_of(file: &str) -> String {
    fs::read_to_string(Path::new(EXAMPLES).join(file)).unwrap()
}

fn with_example(name: &str) -> Sandbox {
    let sandbox = Sandbox::with_repository(&[]);
    sandbox.user_rules(name, &text_of(&format!("{name}.toml")));
    sandbox
}

#[test]
fn the_index_lists_every_file_and_marks_those_that_need_trust() {
    let index = text_of("README.md");
    for file in glob::glob(&format!("{EXAMPLES}/*.toml")).unwrap().flatten() {
        let (name, sandbox) = (file.file_stem().unwrap().to_str().unwrap(), Sandbox::new());
        sandbox.project_rules(name, &fs::read_to_string(&file).unwrap());
        let needs_trust = sandbox
            .send("SessionStart", json!({}))
            .notice()
            .contains("hookrules trust");
        let entry = format!(
            "[{name}]({name}.toml){} |",
            if needs_trust { " †" } else { "" }
        );
        assert!(index.contains(&entry), "examples/README.md lacks {entry}");
    }
}

#[test]
fn the_transcript_is_copied_before_compaction() {
    let sandbox = with_example("transcript-backup");
    sandbox.write(
        "~/.claude/projects/p/session.jsonl",
        "{\"type\":\"user\"}\n",
    );
    sandbox
        .send("PreCompact", json!({ "trigger": "auto" }))
        .assert_silent();
    let copy = fs::read_dir(sandbox.path("~/.claude/transcript-backups"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(
        fs::read_to_string(copy.path()).unwrap(),
        "{\"type\":\"user\"}\n"
    );
}

#[test]
fn commands_are_logged_with_their_verdicts_outside_git() {
    let mut sandbox = with_example("command-log");
    sandbox.set("HOOKRULES_NOW", "1772323200");
    sandbox.bash("make");
    sandbox.bash("git push --force origin main");
    let log = sandbox.read(".claude/logs/commands-2026-03-01.log");
    assert_eq!(
        log,
        "00:00:00 allow make\n00:00:00 block git push --force origin main\n"
    );
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_server_is_moved_to_the_background() {
    let reply = with_example("background-servers")
        .bash("npm run dev")
        .json();
    assert_eq!(
        reply["hookSpecificOutput"]["updatedInput"],
        json!({ "command": "npm run dev", "run_in_background": true })
    );
}

#[test]
fn the_schema_is_found_beside_its_rule() {
    let sandbox = with_example("mcp-schema");
    sandbox.write(
        "~/.claude/rules/mcp-schema.json",
        text_of("mcp-schema.json"),
    );
    let issue =
        |label| json!({ "title": "The cart loses items", "body": "Often.", "labels": [label] });
    let decide = |label| {
        sandbox
            .before_tool("mcp__github__create_issue", issue(label))
            .decision()
    };
    assert_eq!(["bug", "misc"].map(decide), ["allow", "block"]);
}

/// With shell scripts standing in for the programs that the rules start.
#[cfg(unix)]
mod programs {
    use std::os::unix::fs::PermissionsExt;
    use std::time::Duration;

    use super::*;

    fn with_program(example: &str, path: &str, script: &str) -> Sandbox {
        let mut sandbox = with_example(example);
        sandbox.write(path, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(sandbox.path(path), fs::Permissions::from_mode(0o755)).unwrap();
        sandbox.set(
            "PATH",
            format!(
                "{}:{}",
                sandbox.path("~/bin").display(),
                std::env::var("PATH").unwrap()
            ),
        );
        sandbox
    }

    fn write(sandbox: &Sandbox, file: &str) {
        sandbox.write(file, "raw");
        let call = json!({ "tool_name": "Write", "tool_input": { "file_path": sandbox.path(file), "content": "raw" } });
        sandbox.send("PostToolUse", call).assert_silent();
    }

    #[test]
    fn a_written_file_is_formatted() {
        let sandbox = with_program(
            "format-on-write",
            "~/bin/prettier",
            r#"printf pretty > "$2""#,
        );
        write(&sandbox, "src/my cart.ts");
        write(&sandbox, "notes.txt");
        assert_eq!(
            ["src/my cart.ts", "notes.txt"].map(|file| sandbox.read(file)),
            ["pretty", "raw"]
        );
    }

    #[test]
    fn the_notifier_gets_the_message_as_one_argument() {
        let script = r#"printf '%s|' "$@" > ~/draft && mv ~/draft ~/shown"#;
        let sandbox = with_program("desktop-notification", "~/bin/notify-send", script);
        sandbox
            .send(
                "Notification",
                json!({ "notification_type": "idle_prompt", "message": "Your $turn" }),
            )
            .assert_silent();
        for _ in (0..3000).take_while(|_| !sandbox.path("~/shown").exists()) {
            std::thread::sleep(Duration::from_millis(10));
        }
        assert_eq!(sandbox.read("~/shown"), "--|Claude Code|Your $turn|");
    }

    #[test]
    fn a_merge_waits_for_the_checks_of_its_own_pull_request() {
        let sandbox = with_program(
            "green-before-merge",
            "~/bin/gh",
            r#"echo "$*"; test "$3" = 7"#,
        );
        sandbox.bash("gh pr merge --squash 7").assert_silent();
        assert!(
            sandbox
                .bash("gh pr merge -R dev/shop -t Done 8")
                .reason()
                .ends_with("pr checks 8 --repo dev/shop")
        );
    }

    #[test]
    fn an_existing_script_reads_the_event_and_gives_the_reason() {
        let script = "if grep -q primary; then echo 'Use the replica.' >&2; exit 2; fi";
        let sandbox = with_program("existing-script", ".claude/hooks/validate-sql.sh", script);
        sandbox.bash("psql -h replica").assert_silent();
        assert_eq!(
            sandbox.bash("psql -h primary").reason(),
            "[existing-script/validate-sql] Use the replica."
        );
    }

    #[test]
    fn a_failing_type_check_objects_twice_and_no_more() {
        let sandbox = with_program(
            "typecheck-before-stopping",
            "~/bin/npx",
            "echo TS2322; exit 1",
        );
        sandbox.send("UserPromptSubmit", json!({ "prompt": "Go." }));
        write(&sandbox, "cart.ts");
        let stop = |again| {
            sandbox
                .send("Stop", json!({ "stop_hook_active": again }))
                .decision()
        };
        assert_eq!([false, true, true].map(stop), ["block", "block", "allow"]);
    }
}

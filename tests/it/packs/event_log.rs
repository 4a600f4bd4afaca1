//! The `handover` pack's log, status and settings file.

use serde_json::{Value, json};

use super::{EVENT_LOG, JOURNAL, TOKEN, assert_says, in_parallel};
use crate::sandbox::Sandbox;

const SETTINGS: &str = ".claude/skogai-core.local.md";

fn handover(front_matter: &str) -> Sandbox {
    let sandbox = Sandbox::with_repository(&[]).with_pack("handover", "");
    if !front_matter.is_empty() {
        configure(&sandbox, front_matter);
    }
    sandbox
}

fn configure(sandbox: &Sandbox, front_matter: &str) {
    sandbox.write(SETTINGS, format!("---\n{front_matter}\n---\nNotes.\n"));
}

fn events(sandbox: &Sandbox, log: &str) -> Vec<Value> {
    sandbox
        .json_rows(log)
        .iter()
        .map(|row| row["event"].clone())
        .collect()
}

fn status(sandbox: &Sandbox, session: &str) -> String {
    let input = json!({ "session_id": session }).to_string();
    sandbox
        .run_with_input(&["statusline"], input.as_bytes())
        .stdout
        .trim_end()
        .to_owned()
}

#[test]
fn a_row_has_the_time_in_utc_the_event_and_the_whole_payload() {
    let mut sandbox = handover("");
    sandbox.set("TZ", "JST-9");
    sandbox.at(0).say("").assert_silent();
    let input = sandbox.payload("UserPromptSubmit", json!({ "prompt": "" }));
    let row =
        json!({ "ts": "2021-01-02T06:29:01.123Z", "event": "UserPromptSubmit", "input": input });
    assert_eq!(sandbox.read(EVENT_LOG), format!("{row}\n"));
}

#[test]
fn a_star_logs_all_thirteen_events() {
    let sandbox = handover("events: ['*']");
    let names = "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure Notification SubagentStart \
                 SubagentStop PreCompact PostCompact Stop StopFailure SessionEnd";
    for name in names.split(' ') {
        sandbox
            .send(name, json!({ "tool_name": "Glob", "tool_input": {} }))
            .assert_silent();
    }
    assert_eq!(
        events(&sandbox, EVENT_LOG),
        names.split(' ').collect::<Vec<_>>()
    );
}

#[test]
fn the_settings_file_filters_and_moves_the_log_but_spares_the_journal() {
    for (key, newline) in [("log_path", "\n"), ("log-path", "\r\n")] {
        let sandbox = handover("");
        let text = format!(
            "---\nevents:\n  - \"Post*\"\n{key}: other.jsonl # comment\nstatus_line: ~\n---\n"
        );
        sandbox.write(SETTINGS, text.replace('\n', newline));
        sandbox.say("The prompt.");
        sandbox.agent_runs("true");
        sandbox.end_turn().assert_silent();
        assert_eq!(events(&sandbox, "other.jsonl"), ["PostToolUse"]);
        assert_says(&sandbox.read(JOURNAL), &["> The prompt.", "- Bash: `true`"]);
        assert_eq!(sandbox.run(&["lint"]).status, Some(0));
    }
}

#[test]
fn enabled_false_switches_everything_off() {
    for text in [
        "---\nenabled: false\n---\n",
        "\u{feff}---\r\nenabled: \"false\"\r\n---",
    ] {
        let mut sandbox = handover("");
        sandbox.write("~/elsewhere.md", text);
        sandbox.set(
            "SKOGAI_SETTINGS",
            sandbox.path("~/elsewhere.md").display().to_string(),
        );
        sandbox.say("Go.").assert_silent();
        sandbox.agent_writes("a.txt", "a");
        sandbox.end_turn().assert_silent();
        assert!(!sandbox.holds(".skogai") && sandbox.staged().is_empty());
    }
}

#[test]
fn lint_refuses_a_bad_settings_file() {
    assert_eq!(handover("").run(&["lint"]).status, Some(0));
    for (text, cause) in [
        ("---\nenabled: maybe\n---\n", "maybe"),
        ("---\nstatus_line: 2\n---\n", "status_line"),
        ("---\nlog_path: /var/log.jsonl\n---\n", "/var/log.jsonl"),
        ("---\nlog_path: ../log.jsonl\n---\n", "../log.jsonl"),
        ("---\nenabled: true\nenabled: false\n---\n", "duplicate"),
        ("---\nenabled: true\n", "closing"),
        ("enabled: true\n", "first line"),
    ] {
        let sandbox = handover("");
        sandbox.write(SETTINGS, text);
        let run = sandbox.run(&["lint"]);
        assert!(
            run.status == Some(1) && format!("{run:?}").contains(cause),
            "{run:?}"
        );
    }
}

#[test]
fn an_unknown_key_is_pointed_out_at_the_start() {
    assert_says(
        &handover("enable: false").session_start().notice(),
        &["enable,"],
    );
}

#[test]
fn outside_git_a_stop_is_only_logged_in_the_working_folder() {
    let sandbox = Sandbox::new().with_pack("handover", "");
    sandbox.write("sub/a.txt", "");
    sandbox
        .send("Stop", json!({ "cwd": sandbox.path("sub") }))
        .assert_silent();
    let rows = sandbox.json_rows(&format!("sub/{EVENT_LOG}"));
    assert_eq!((rows.len(), &rows[0]["action"]), (1, &Value::Null));
    assert!(!sandbox.holds(JOURNAL) && !sandbox.holds(&format!("sub/{JOURNAL}")));
}

#[test]
fn simultaneous_events_leave_whole_rows() {
    let sandbox = handover("");
    in_parallel(50, |index| {
        sandbox
            .send(
                "Notification",
                json!({ "message": index.to_string().repeat(9000) }),
            )
            .assert_silent();
    });
    assert_eq!(sandbox.json_rows(EVENT_LOG).len(), 50);
}

#[test]
fn the_status_follows_each_sessions_last_row_until_a_switch_hides_it() {
    for switch in [
        "status_line: false",
        "status-line: 'false'",
        "enabled: false",
    ] {
        let sandbox = handover("");
        sandbox.write(EVENT_LOG, "{}\n".repeat(1_500_000));
        sandbox.say("Go.");
        sandbox.send("Notification", json!({ "session_id": "other" }));
        assert_eq!(status(&sandbox, "session"), "hook: UserPromptSubmit");
        assert_eq!(status(&sandbox, "other"), "hook: Notification");
        configure(&sandbox, "events: [PreToolUse]");
        sandbox.agent_runs("true");
        assert_eq!(status(&sandbox, "session"), "hook: PreToolUse");
        configure(&sandbox, switch);
        sandbox.say("Go.");
        assert_eq!(status(&sandbox, "session"), "");
    }
}

#[test]
fn secrets_are_masked_and_the_log_is_private() {
    let sandbox = handover("");
    sandbox.say(&format!("Use {TOKEN}."));
    let input = json!({ "command": format!("{} {TOKEN}", "x".repeat(105)) });
    sandbox.send(
        "PostToolUse",
        json!({ "tool_name": "Bash", "tool_input": input, "tool_response": { "stdout": TOKEN } }),
    );
    sandbox.send(
        "Stop",
        json!({ "last_assistant_message": format!("I used {TOKEN}.") }),
    );
    assert_says(&sandbox.read(JOURNAL), &["> Use ", "I used ", "xxx"]);
    for file in sandbox.files_under("~/") {
        assert!(
            !String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains(&TOKEN[..10]),
            "{file:?}"
        );
    }
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&sandbox.path(EVENT_LOG).metadata().unwrap()) & 0o777,
        0o600
    );
}

#[cfg(unix)]
#[test]
fn a_log_path_that_escapes_is_no_log_or_is_tracked_is_refused() {
    for path in [
        "../out.jsonl",
        "link/out.jsonl",
        "notes.txt",
        "tracked.jsonl",
    ] {
        let sandbox = Sandbox::with_repository(&[("tracked.jsonl", "")]).with_pack("handover", "");
        std::os::unix::fs::symlink(&sandbox.home, sandbox.path("link")).unwrap();
        configure(&sandbox, &format!("log_path: {path}"));
        assert_says(&sandbox.say("Go.").notice(), &["⚠", "handover/log"]);
        assert!(!sandbox.holds("~/out.jsonl") && !sandbox.holds("notes.txt"));
        assert_eq!(sandbox.read("tracked.jsonl"), "");
    }
}

#[test]
fn the_log_is_bounded_and_the_journal_does_not_read_it() {
    let sandbox = handover("").with_pack("handover", "max_size = '3MB'");
    sandbox.say("Read it all.");
    for index in 0..8 {
        let input = json!({ "file_path": format!("{index}.txt") });
        let result = "some words ".repeat(90_000);
        sandbox.send(
            "PostToolUse",
            json!({ "tool_name": "Read", "tool_input": input, "tool_response": result }),
        );
    }
    let sizes: Vec<_> = sandbox
        .files_under(".skogai/logs")
        .iter()
        .map(|log| log.metadata().unwrap().len())
        .collect();
    assert!(
        sizes.len() == 2 && sizes.iter().all(|size| *size <= 3 << 20),
        "{sizes:?}"
    );
    std::fs::remove_dir_all(sandbox.path(".skogai/logs")).unwrap();
    sandbox.end_turn().assert_silent();
    assert_says(
        &sandbox.read(JOURNAL),
        &["> Read it all.", "- Read `0.txt`", "- Read `7.txt`"],
    );
}

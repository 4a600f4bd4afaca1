//! The `session` pack.

use serde_json::json;

use super::{DAY, assert_says};
use crate::sandbox::Sandbox;

const LOG: &str = "~/.claude/audit/sessions.log";
const SUMMARIES: &str = "~/.claude/sessions";

fn session() -> Sandbox {
    let mut sandbox = Sandbox::new().with_pack("session", "");
    sandbox.at(0);
    sandbox
}

#[test]
fn the_start_is_logged_and_reports_exactly_what_exists() {
    let sandbox = session();
    sandbox.session_start().assert_silent();
    assert_says(
        &sandbox.read(LOG),
        &["2021-01-02 06:29:01 | Session started | Agent: unknown | Session: session"],
    );
    sandbox.write("CLAUDE.md", "");
    sandbox.write(".claude/skills/a/SKILL.md", "");
    assert_eq!(
        sandbox.session_start().context(),
        "The working folder has `CLAUDE.md`, `.claude/skills/`."
    );
}

#[test]
fn three_turns_leave_one_end_and_for_the_pm_one_summary() {
    for (agent, summaries) in [("pm", 1), ("developer", 0)] {
        let mut sandbox = session();
        sandbox.session_start();
        for turn in 1..=3 {
            sandbox
                .at(turn)
                .send("Stop", json!({ "agent_type": agent }))
                .assert_silent();
        }
        assert!(!sandbox.read(LOG).contains("ended"));
        sandbox
            .send("SessionEnd", json!({ "agent_type": agent }))
            .assert_silent();
        assert_eq!(
            sandbox
                .read(LOG)
                .matches(&format!("Session ended | Agent: {agent}"))
                .count(),
            1
        );
        assert_eq!(sandbox.files_under(SUMMARIES).len(), summaries);
        if summaries > 0 {
            let summary = sandbox.read(&format!("{SUMMARIES}/session-summary.txt"));
            assert_says(
                &summary,
                &[
                    "Started: 2021-01-02 06:29:01",
                    "06:29:04",
                    "/.claude/audit/2021-01-02.log",
                ],
            );
        }
    }
}

#[test]
fn only_summaries_older_than_a_week_are_removed() {
    let sandbox = session();
    let files = [
        ("a-summary.txt", 8),
        ("b-summary.txt", 6),
        ("1234.json", 30),
    ];
    for (name, days) in files {
        sandbox.write_dated(&format!("{SUMMARIES}/{name}"), -days * DAY);
    }
    sandbox.send("Stop", json!({ "agent_type": "pm" }));
    assert_eq!(
        files.map(|(name, _)| sandbox.holds(&format!("{SUMMARIES}/{name}"))),
        [false, true, true]
    );
}

#[test]
fn a_session_id_cannot_move_the_summary() {
    let mut sandbox = session();
    sandbox.set("CLAUDE_SESSION_ID", "../../y");
    for id in [Some("../../x"), None] {
        sandbox
            .send("Stop", json!({ "agent_type": "pm", "session_id": id }))
            .assert_silent();
    }
    let summaries: Vec<_> = sandbox
        .files_under("~/")
        .into_iter()
        .filter(|it| it.extension() == Some("txt".as_ref()))
        .collect();
    assert_eq!(
        (summaries.len(), summaries),
        (2, sandbox.files_under(SUMMARIES))
    );
}

#[test]
fn the_payload_beats_the_variables() {
    let mut sandbox = session().with_pack("audit", "");
    sandbox.write("~/other/CLAUDE.md", "");
    sandbox.set("CLAUDE_AGENT_TYPE", "from-env");
    sandbox.set("CLAUDE_SESSION_ID", "env-session");
    sandbox.set("CLAUDE_CWD", sandbox.path("~/other").display().to_string());
    sandbox
        .send("SessionStart", json!({ "agent_type": "pm" }))
        .assert_silent();
    assert_says(
        &sandbox
            .run_with_input(&["hook", "SessionStart"], b"{}")
            .context(),
        &["CLAUDE.md"],
    );
    assert_says(
        &sandbox.read(LOG),
        &[
            "Agent: pm | Session: session",
            "Agent: from-env | Session: env-session",
        ],
    );
    sandbox.send(
        "PostToolUse",
        json!({ "tool_name": "Glob", "tool_input": {}, "session_id": null }),
    );
    assert_says(
        &sandbox.read("~/.claude/audit/2021-01-02.log"),
        &["Agent: from-env | Tool: Glob | Session: env-session"],
    );
}

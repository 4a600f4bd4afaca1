//! The `audit` pack.

use serde_json::{Value, json};

use super::{DAY, TOKEN, assert_says, in_parallel};
use crate::sandbox::Sandbox;

const LOG: &str = "~/.claude/audit/2021-01-02.log";
const PROMPTS: &str = "~/.claude/prompt-log.txt";

fn audit() -> Sandbox {
    let mut sandbox = Sandbox::with_repository(&[]).with_pack("audit", "");
    sandbox.at(0);
    sandbox
}

fn bash(line: &str) -> Value {
    json!({ "tool_name": "Bash", "tool_input": { "command": line }, "agent_type": "pm" })
}

#[test]
fn a_shell_call_takes_two_lines_and_any_other_one_in_local_time() {
    let mut sandbox = audit();
    sandbox.set("TZ", "HST10");
    sandbox.send("PreToolUse", bash("ls -l")).assert_silent();
    sandbox.send("PostToolUse", bash("ls -l")).assert_silent();
    sandbox.agent_writes("a.txt", "a").assert_silent();
    assert_eq!(
        sandbox.read("~/.claude/audit/2021-01-01.log"),
        "2021-01-01 20:29:01 | Agent: pm | Tool: Bash | Session: session\n  Command: ls -l\n\
         2021-01-01 20:29:01 | Agent: unknown | Tool: Write | Session: session\n"
    );
}

#[test]
fn a_command_is_masked_then_cut_at_200_characters_and_stays_on_its_line() {
    let sandbox = audit();
    let full = "é".repeat(200);
    for line in [
        &full,
        &format!("{full}x"),
        &format!("{} {TOKEN}", "x".repeat(185)),
        "a\n2021-01-02 forged\r",
    ] {
        sandbox.send("PostToolUse", bash(line));
    }
    let log = sandbox.read(LOG);
    let commands: Vec<_> = log
        .lines()
        .skip(1)
        .step_by(2)
        .map(|line| line.strip_prefix("  Command: ").unwrap())
        .collect();
    assert_eq!(
        [commands[0], commands[1], commands[3]],
        [&full, &full, r"a\n2021-01-02 forged\r"]
    );
    assert!(
        !log.contains(&TOKEN[..8]) && log.lines().count() == 8,
        "{log}"
    );
}

#[test]
fn only_daily_logs_older_than_thirty_days_are_removed() {
    let sandbox = audit();
    let files = [
        ("2020-12-02.log", 31),
        ("2020-12-04.log", 29),
        ("sessions.log", 90),
        ("notes-2020-01-01.log", 90),
    ];
    for (name, days) in files {
        sandbox.write_dated(&format!("~/.claude/audit/{name}"), -days * DAY);
    }
    sandbox.send("PostToolUse", bash("ls"));
    assert_eq!(
        files.map(|(name, _)| sandbox.holds(&format!("~/.claude/audit/{name}"))),
        [false, true, true, true]
    );
}

#[test]
fn refused_and_failed_calls_are_logged_as_such() {
    let sandbox = audit();
    assert_eq!(
        sandbox
            .send("PreToolUse", bash("git push -f origin main"))
            .decision(),
        "block"
    );
    sandbox.send("PermissionDenied", bash("make denied"));
    sandbox.send("PostToolUseFailure", bash("false"));
    assert_says(
        &sandbox.read(LOG),
        &[
            "session | Result: refused\n  Command: git push -f origin main\n",
            "session | Result: refused\n  Command: make denied\n",
            "session | Result: failed\n  Command: false\n",
        ],
    );
}

#[test]
fn parallel_calls_keep_their_two_lines_together() {
    let sandbox = audit();
    in_parallel(30, |index| {
        let mut call = bash(&format!("echo {index}"));
        call["session_id"] = index.to_string().into();
        sandbox.send("PostToolUse", call).assert_silent();
    });
    let log = sandbox.read(LOG);
    for index in 0..30 {
        assert_says(
            &log,
            &[&format!("Session: {index}\n  Command: echo {index}\n")],
        );
    }
}

#[test]
fn a_prompt_leaves_only_its_time_and_is_never_blocked() {
    let sandbox = audit();
    sandbox.say("Something private.").assert_silent();
    assert_eq!(sandbox.read(PROMPTS), "2021-01-02 06:29:01\n");
    let sandbox = audit();
    std::fs::create_dir(sandbox.path(PROMPTS)).unwrap();
    let run = sandbox.say("Go.");
    assert_eq!(run.decision(), "allow");
    assert_says(&run.notice(), &["audit/prompt"]);
}

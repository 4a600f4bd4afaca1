//! The `vault` pack's indexer, with a script in its place.

use std::time::Duration;

use serde_json::json;

use super::in_parallel;
use crate::sandbox::Sandbox;

/// Each run notes how many notes there are, waits for as long as `~/hold` exists, and notes its end.
fn vault() -> Sandbox {
    let mut sandbox = Sandbox::with_repository(&[("00_Inbox/first.md", "")]).with_pack("vault", "");
    let script = "echo \"$1 $(($(ls 00_Inbox | wc -l)))\" >> ~/runs; echo noise; \
                  while [ -e ~/hold ]; do sleep 0.02; done; echo end >> ~/runs";
    sandbox.install_program("qmd", script);
    sandbox.write("~/runs", "");
    sandbox
}

#[track_caller]
fn await_runs(sandbox: &Sandbox, expected: &str) {
    let is_there = |_: &u32| {
        std::thread::sleep(Duration::from_millis(20));
        sandbox.read("~/runs") == expected
    };
    assert!(
        (0..1000).any(|attempt| is_there(&attempt)),
        "{}",
        sandbox.read("~/runs")
    );
}

/// A request leaves its lock file before the hook returns.
fn was_requested(sandbox: &Sandbox) -> bool {
    sandbox.holds("~/.local/state/hookrules/jobs")
}

#[test]
fn writes_do_not_wait_and_become_one_more_run_after_the_last() {
    let sandbox = vault();
    sandbox.write("~/hold", "");
    let edit = json!({ "file_path": sandbox.path("00_Inbox/first.md"), "old_string": "", "new_string": "a" });
    sandbox.call("Edit", edit, || true).assert_silent();
    await_runs(&sandbox, "update 1\n");
    in_parallel(20, |index| {
        sandbox
            .agent_writes(&format!("00_Inbox/{index}.md"), "a")
            .assert_silent()
    });
    std::fs::remove_file(sandbox.path("~/hold")).unwrap();
    await_runs(&sandbox, "update 1\nend\nupdate 21\nend\n");
}

#[test]
fn other_files_other_tools_and_a_clean_stop_start_nothing() {
    let sandbox = vault();
    sandbox.end_turn().assert_silent();
    sandbox.agent_writes("00_Inbox/a.txt", "a");
    sandbox.agent_writes("~/outside.md", "a");
    sandbox.agent_runs("touch 00_Inbox/a.md");
    sandbox.call(
        "Read",
        json!({ "file_path": sandbox.path("00_Inbox/first.md") }),
        || true,
    );
    assert!(!was_requested(&sandbox));
    sandbox.agent_writes("00_Inbox/a.md", "a");
    assert!(was_requested(&sandbox));
    await_runs(&sandbox, "update 3\nend\n");
}

#[test]
fn the_dashboard_and_a_commit_each_start_a_run() {
    let sandbox = vault();
    sandbox.say("Go.");
    await_runs(&sandbox, "update 1\nend\n");
    sandbox.write("00_Inbox/second.md", "");
    sandbox.end_turn().assert_silent();
    await_runs(&sandbox, "update 1\nend\nupdate 2\nend\n");
}

#[test]
fn a_missing_indexer_shows_only_in_doctor() {
    let sandbox = vault().with_pack("vault", "indexer = ['no-such-indexer']");
    sandbox.agent_writes("00_Inbox/a.md", "a").assert_silent();
    super::assert_says(&sandbox.run(&["doctor"]).stdout, &["no-such-indexer"]);
}

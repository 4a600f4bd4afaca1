//! What the `handover` pack stages.

use serde_json::json;

use super::{EVENT_LOG, JOURNAL, assert_says};
use crate::sandbox::Sandbox;

fn handover(settings: &str) -> Sandbox {
    let files = ["a.txt", "b.txt", "gone.txt", "src/c.txt"].map(|path| (path, "old\n"));
    Sandbox::with_repository(&files).with_pack("handover", settings)
}

#[test]
fn the_sessions_changes_are_staged_however_they_were_made_and_the_users_are_not() {
    for (settings, expected) in [
        ("", &["!new.txt", JOURNAL, "a.txt", "b.txt", "gone.txt"][..]),
        (
            "stage = 'all'",
            &[
                "!new.txt",
                JOURNAL,
                "a.txt",
                "b.txt",
                "gone.txt",
                "src/c.txt",
                "src/mine.txt",
            ],
        ),
        ("stage = 'nothing'", &[]),
    ] {
        let sandbox = handover(settings);
        sandbox.write("~/generate.sh", "echo new > b.txt");
        sandbox.write("src/c.txt", "the user's");
        sandbox.write("src/mine.txt", "the user's");
        sandbox.write(".env", "A=1");
        sandbox.agent_writes("!new.txt", "new");
        sandbox.agent_runs("mkdir -p src && echo more >> a.txt && rm gone.txt");
        sandbox.agent_runs("cat ../generate.sh > /dev/null; eval \"$(rev ../generate.sh | rev)\"");
        sandbox.end_turn().assert_silent();
        assert_eq!(sandbox.staged(), expected);
        assert_eq!(sandbox.git(&["rev-list", "--count", "HEAD"]), "1\n");
    }
}

#[test]
fn a_moved_folder_is_staged_at_both_ends() {
    let sandbox = handover("");
    sandbox.agent_runs("mv src lib");
    sandbox.end_turn().assert_silent();
    assert_eq!(sandbox.staged(), [JOURNAL, "lib/c.txt", "src/c.txt"]);
}

#[test]
fn each_turn_stages_again_what_it_changed_and_not_what_the_user_did_since() {
    let sandbox = handover("");
    sandbox.say("One.");
    sandbox.agent_writes("a.txt", "one");
    sandbox.agent_writes("b.txt", "one");
    sandbox.end_turn();
    sandbox.write("b.txt", "the user's");
    sandbox.say("Two.");
    sandbox.agent_writes("a.txt", "two");
    sandbox.end_turn().assert_silent();
    assert_eq!(
        sandbox.git(&["status", "--porcelain"]),
        "A  .skogai/journal.md\nM  a.txt\nMM b.txt\n"
    );
}

#[test]
fn a_secret_and_a_partly_staged_file_are_left_alone() {
    for settings in ["", "stage = 'all'"] {
        let sandbox = handover(settings);
        sandbox.write("a.txt", "picked\n");
        sandbox.git(&["add", "a.txt"]);
        sandbox.agent_writes("a.txt", "picked\nand more\n");
        sandbox.agent_writes(".env", "A=1");
        sandbox.end_turn().assert_silent();
        assert_eq!(sandbox.staged(), [JOURNAL, "a.txt"]);
        assert_eq!(sandbox.git(&["show", ":a.txt"]), "picked\n");
    }
}

#[test]
fn nothing_is_staged_in_a_merge_or_rebase() {
    for operation in ["merge", "rebase"] {
        let sandbox = handover("stage = 'all'");
        sandbox.start_conflict(operation, "a.txt");
        let index = sandbox.git(&["ls-files", "--stage"]);
        sandbox.end_turn().assert_silent();
        assert_eq!(sandbox.git(&["ls-files", "--stage"]), index);
        assert_eq!(sandbox.json_rows(EVENT_LOG)[0]["action"], "journal entry");
    }
}

#[test]
fn a_locked_or_missing_git_is_recorded_in_the_row() {
    for is_missing in [false, true] {
        let mut sandbox = handover("");
        sandbox.agent_runs("true");
        if is_missing {
            sandbox.set("PATH", "/nowhere")
        } else {
            sandbox.write(".git/index.lock", "")
        }
        let run = sandbox.end_turn();
        assert_eq!(run.decision(), "allow");
        assert_says(&run.notice(), &["handover/stage"]);
        assert_eq!(
            sandbox.json_rows(EVENT_LOG)[2]["action"],
            "journal entry, git add failed"
        );
    }
}

#[test]
fn a_turn_that_moves_to_another_checkout_is_handed_over_there() {
    let sandbox = handover("");
    sandbox.git(&["worktree", "add", "-q", "../tree"]);
    sandbox.say("Work over there.");
    sandbox.agent_writes("~/tree/a.txt", "new");
    sandbox
        .send("Stop", json!({ "cwd": sandbox.path("~/tree") }))
        .assert_silent();
    assert_says(
        &sandbox.read(&format!("~/tree/{JOURNAL}")),
        &["> Work over there.", "- Write `a.txt`"],
    );
    assert_eq!(
        sandbox.git(&["-C", "../tree", "status", "--porcelain"]),
        "A  .skogai/journal.md\nM  a.txt\n"
    );
    assert!(sandbox.staged().is_empty());
}

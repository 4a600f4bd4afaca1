//! `earlier`, and telling this session's changes from everyone else's.

use std::thread::sleep;
use std::time::Duration;

use serde_json::json;

use crate::sandbox::Sandbox;

const GATE: &str = r#"
    [[rule]]
    id = "gate"
    command = "git commit"
    earlier = { file = "src/**", since = { command = "cargo test", ok = true } }
    block = "{{ earlier.files | join(', ') }}"
"#;

fn gated() -> Sandbox {
    let sandbox = Sandbox::with_repository(&[("src/a.rs", "a"), ("src/b.rs", "b")]);
    sandbox.user_rules("mine", GATE);
    sandbox
}

/// Git keeps whole seconds, so a commit made just before a call could otherwise count as made during it.
fn commit_long_ago(sandbox: &Sandbox) {
    sandbox.git(&["add", "."]);
    let mut git = sandbox.command("git");
    git.env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
    assert!(
        git.args(["commit", "-qm", "old"])
            .status()
            .unwrap()
            .success()
    );
}

/// Longer than a tick of the clock that stamps files. A file's birth time cannot be set, so this wait is real.
fn tick() {
    sleep(Duration::from_millis(15));
}

/// The events of one shell call. `effect` stands in for the line, which is not run.
fn call(sandbox: &Sandbox, line: &str, outcome: &str, effect: impl FnOnce()) {
    tick();
    sandbox.bash(line);
    tick();
    effect();
    tick();
    sandbox.send(
        outcome,
        json!({ "tool_name": "Bash", "tool_input": { "command": line }, "tool_use_id": "call" }),
    );
    tick();
}

fn passed(sandbox: &Sandbox, line: &str) {
    call(sandbox, line, "PostToolUse", || {});
}

fn untested(sandbox: &Sandbox) -> String {
    sandbox
        .bash("git commit -m x")
        .reason()
        .replace("[mine/gate] ", "")
}

#[test]
fn only_a_test_run_that_is_known_to_have_passed_opens_the_gate() {
    let sandbox = gated();
    assert_eq!(untested(&sandbox), "");
    sandbox.send(
        "PostToolUse",
        json!({ "tool_name": "Edit", "tool_input": { "file_path": sandbox.path("src/a.rs") } }),
    );
    call(&sandbox, "cargo test", "PostToolUseFailure", || {});
    for hidden in [
        "cargo test | tail",
        "cargo test; echo done",
        "cargo test &",
        "cargo test || true",
        "cargo test --help",
    ] {
        passed(&sandbox, hidden);
        assert_eq!(untested(&sandbox), "src/a.rs", "{hidden}");
    }
    passed(&sandbox, "cargo test && sed -i s/b/c/ src/b.rs");
    assert_eq!(untested(&sandbox), "src/b.rs");
    passed(&sandbox, "cd src && timeout 60 cargo test && echo done");
    assert_eq!(untested(&sandbox), "");
}

#[test]
fn the_commands_ahead_on_the_same_line_count() {
    let sandbox = gated();
    let verdicts = [
        "echo x > src/a.rs && git commit",
        "echo x > src/a.rs && cargo test && git commit",
        "echo x > src/a.rs; cargo test; git commit",
    ];
    assert_eq!(
        verdicts.map(|line| sandbox.bash(line).decision()),
        ["block", "allow", "block"]
    );
}

#[test]
fn what_a_script_changes_counts_even_once_it_is_committed() {
    let sandbox = gated();
    call(&sandbox, "./generate", "PostToolUse", || {
        sandbox.write("src/a.rs", "generated");
        sandbox.git(&["commit", "-qam", "generated"]);
        sandbox.write("src/new.rs", "generated");
        std::fs::remove_file(sandbox.path("src/b.rs")).unwrap();
    });
    assert_eq!(untested(&sandbox), "src/a.rs, src/b.rs, src/new.rs");
    passed(&sandbox, "cargo test");
    assert_eq!(untested(&sandbox), "");
}

#[test]
fn a_checkout_a_failed_edit_and_other_peoples_changes_do_not_count() {
    let sandbox = Sandbox::with_repository(&[]);
    sandbox.user_rules("mine", GATE);
    sandbox.write("src/a.rs", "a");
    sandbox.write("src/b.rs", "b");
    commit_long_ago(&sandbox);
    sandbox.git(&["switch", "-qc", "other"]);
    sandbox.write("src/a.rs", "other");
    commit_long_ago(&sandbox);
    call(&sandbox, "git switch main", "PostToolUse", || {
        drop(sandbox.git(&["switch", "-q", "main"]))
    });
    sandbox.write("src/b.rs", "by the user, between two calls");
    passed(&sandbox, "./review");
    sandbox.send(
        "PostToolUseFailure",
        json!({ "tool_name": "Edit", "tool_input": { "file_path": sandbox.path("src/a.rs") } }),
    );
    assert_eq!(untested(&sandbox), "");
}

#[test]
fn counts_turns_and_rules() {
    let sandbox = Sandbox::new();
    let rules = r#"rule = [
      { id = "stuck", command = "make", earlier = { command = "make", ok = false, within = "turn", count = 2 }, context = "{{ earlier.count }} {{ earlier.last.tool_input.command }}" },
      { id = "after", command = "ship", earlier.rule = "stuck", ask = "It was stuck." },
    ]"#;
    sandbox.user_rules("mine", rules);
    call(&sandbox, "make one", "PostToolUseFailure", || {});
    call(&sandbox, "make two", "PostToolUseFailure", || {});
    sandbox.bash("ship").assert_silent();
    assert_eq!(sandbox.bash("make").context(), "2 make two");
    sandbox.send("UserPromptSubmit", json!({ "prompt": "Try again" }));
    sandbox.bash("make").assert_silent();
    assert_eq!(sandbox.bash("ship").decision(), "ask");
}

#[test]
fn the_agent_can_clear_what_it_made_but_not_what_it_moved_or_rewrote() {
    let sandbox = gated();
    sandbox.write("draft.md", "the user's");
    sandbox.write("plan.md", "the user's");
    call(&sandbox, "./experiment", "PostToolUse", || {
        sandbox.write("trial/a/result.txt", "ours")
    });
    sandbox.bash("rm -r trial").assert_silent();
    call(&sandbox, "sed -i s/a/b/ plan.md", "PostToolUse", || {
        sandbox.write("plan.new", "the user's, edited");
        std::fs::rename(sandbox.path("plan.new"), sandbox.path("plan.md")).unwrap();
    });
    call(
        &sandbox,
        "mv draft.md plan.md trial/",
        "PostToolUse",
        || {
            ["draft.md", "plan.md"].iter().for_each(|name| {
                std::fs::rename(sandbox.path(name), sandbox.path("trial").join(name)).unwrap()
            });
        },
    );
    let reason = sandbox.bash("rm -r trial").reason();
    assert!(
        reason.contains("trial/draft.md, trial/plan.md") && !reason.contains("result"),
        "{reason}"
    );
    sandbox.write("trial/a/result.txt", "annotated by the user");
    assert!(
        sandbox
            .bash("rm -r trial/a")
            .reason()
            .contains("result.txt")
    );
}

#[test]
fn the_users_work_is_still_theirs_after_a_stash_or_a_script_that_rewrites_it() {
    let sandbox = gated();
    sandbox.write("src/a.rs", "the user's edit");
    sandbox.write("src/new.rs", "the user's file");
    call(
        &sandbox,
        "git stash -u && git stash pop",
        "PostToolUse",
        || {
            sandbox.git(&["stash", "-u"]);
            sandbox.git(&["stash", "pop"]);
        },
    );
    call(&sandbox, "./format", "PostToolUse", || {
        std::fs::remove_file(sandbox.path("src/a.rs")).unwrap();
        sandbox.write("src/a.rs", "the user's edit, formatted");
    });
    assert!(
        sandbox
            .bash("rm -r src")
            .reason()
            .contains("src/a.rs, src/new.rs")
    );
}

#[cfg(unix)]
#[test]
fn history_is_masked_private_and_pruned() {
    use std::os::unix::fs::PermissionsExt;
    let mut sandbox = Sandbox::new();
    sandbox.user_rules(
        "mine",
        "[[rule]]\nid = 'it'\non = 'Stop'\nnotify = '{{ turn.prompt }} {{ turn.calls | length }}'",
    );
    sandbox.send(
        "UserPromptSubmit",
        json!({ "prompt": "Use API_KEY=abc123def456" }),
    );
    passed(&sandbox, "PGPASSWORD=abc123def456 psql");
    assert_eq!(
        sandbox.send("Stop", json!({})).notice(),
        "Use API_KEY=[masked] 1"
    );
    let kept = || {
        glob::glob(&format!(
            "{}/**/*",
            sandbox
                .path("~/.local/state/hookrules/sessions-v1")
                .display()
        ))
        .unwrap()
        .flatten()
        .collect::<Vec<_>>()
    };
    let files = kept();
    for path in &files {
        assert_eq!(
            path.metadata().unwrap().permissions().mode() & 0o077,
            0,
            "{path:?}"
        );
        assert!(
            path.is_dir() || !std::fs::read_to_string(path).unwrap().contains("abc123"),
            "{path:?}"
        );
    }
    for (days, is_kept) in [(6.0, true), (8.0, false)] {
        sandbox.set(
            "HOOKRULES_NOW",
            (hookrules::system::clock::now() + days * 86400.0).to_string(),
        );
        sandbox.send(
            "SessionStart",
            json!({ "session_id": "later", "source": "startup" }),
        );
        assert_eq!(files[0].exists(), is_kept);
    }
}

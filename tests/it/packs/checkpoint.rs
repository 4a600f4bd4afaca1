//! The `vault` pack's commit.

use super::assert_says;
use crate::sandbox::Sandbox;

const NOTE: &str = "02_Themes/a/note.md";

fn vault(settings: &str) -> Sandbox {
    let files = [NOTE, "02_Themes/old/note.md", "README.md"].map(|path| (path, "old\n"));
    let mut sandbox =
        Sandbox::with_repository(&files).with_pack("vault", &format!("indexer = []\n{settings}"));
    sandbox.at(0);
    sandbox
}

fn checkpoints(sandbox: &Sandbox) -> Vec<String> {
    sandbox
        .git(&["log", "--grep=^Session", "--format=%s"])
        .lines()
        .map(str::to_owned)
        .collect()
}

fn change(sandbox: &Sandbox, paths: &[&str]) {
    paths.iter().for_each(|path| sandbox.write(path, "new\n"));
}

#[test]
fn one_commit_names_the_themes_and_counts_the_files() {
    let sandbox = vault("");
    change(
        &sandbox,
        &[
            "02_Themes/b/1.md",
            "02_Themes/b/deep/2.md",
            NOTE,
            "02_Themes/index.md",
        ],
    );
    sandbox.end_turn().assert_silent();
    sandbox.end_turn().assert_silent();
    assert_eq!(
        checkpoints(&sandbox),
        ["Session checkpoint: a, b (4 files, 2021-01-02)"]
    );
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
}

#[test]
fn changes_outside_the_themes_get_the_plain_message() {
    let sandbox = vault("");
    change(&sandbox, &["00_Inbox/a.md", ".claude/skills/a/SKILL.md"]);
    sandbox.end_turn().assert_silent();
    assert_eq!(
        checkpoints(&sandbox),
        ["Session checkpoint: 2 files (2021-01-02 06:29)"]
    );
}

#[test]
fn without_a_repository_nothing_happens() {
    let sandbox = Sandbox::new().with_pack("vault", "");
    change(&sandbox, &[NOTE]);
    sandbox.end_turn().assert_silent();
    assert!(!sandbox.holds(".git"));
}

#[test]
fn new_deleted_and_non_ascii_files_count() {
    let sandbox = vault("");
    change(&sandbox, &["02_Themes/日本語/メモ 1.md"]);
    std::fs::remove_dir_all(sandbox.path("02_Themes/old")).unwrap();
    sandbox.end_turn().assert_silent();
    assert_eq!(
        checkpoints(&sandbox),
        ["Session checkpoint: old, 日本語 (2 files, 2021-01-02)"]
    );
}

#[test]
fn it_can_be_the_first_commit() {
    let sandbox = vault("");
    std::fs::remove_dir_all(sandbox.path(".git")).unwrap();
    sandbox.git(&["init", "-q"]);
    sandbox.end_turn().assert_silent();
    assert_eq!(
        checkpoints(&sandbox),
        ["Session checkpoint: a, old (2 files, 2021-01-02)"]
    );
}

#[test]
fn only_the_vaults_folders_are_committed_and_what_the_user_staged_stays_staged() {
    for folder in ["", "notes/"] {
        let mut sandbox = vault("");
        sandbox.set(
            "CLAUDE_PROJECT_DIR",
            sandbox.path(folder).display().to_string(),
        );
        for path in [
            NOTE,
            "99_System/a.md",
            ".env",
            "02_Themes/a/.env",
            ".claude/settings.local.json",
        ] {
            change(&sandbox, &[&format!("{folder}{path}")]);
        }
        change(&sandbox, &["README.md", "other/00_Inbox/a.md"]);
        sandbox.git(&["add", "README.md"]);
        sandbox.end_turn().assert_silent();
        assert_eq!(
            checkpoints(&sandbox),
            ["Session checkpoint: a (1 files, 2021-01-02)"]
        );
        assert_eq!(
            sandbox.git(&["show", "--name-only", "--format="]),
            format!("{folder}{NOTE}\n")
        );
        assert_eq!(sandbox.staged(), ["README.md"]);
    }
}

#[test]
fn a_merge_a_rebase_or_a_detached_head_is_left_as_it_is() {
    for state in ["merge", "rebase", "detached"] {
        let sandbox = vault("");
        match state {
            "detached" => drop(sandbox.git(&["checkout", "-q", "--detach"])),
            operation => sandbox.start_conflict(operation, NOTE),
        }
        change(&sandbox, &["00_Inbox/a.md"]);
        let index = sandbox.git(&["ls-files", "--stage"]);
        sandbox.end_turn().assert_silent();
        assert_eq!(
            (
                checkpoints(&sandbox).len(),
                sandbox.git(&["ls-files", "--stage"])
            ),
            (0, index)
        );
    }
}

#[cfg(unix)]
#[test]
fn a_commit_that_fails_is_reported_loses_nothing_and_is_made_next_time() {
    for obstacle in ["lock", "identity", "exit 1", "sleep 60"] {
        let sandbox = vault(if obstacle == "sleep 60" {
            "timeout = '2s'"
        } else {
            ""
        });
        match obstacle {
            "lock" => sandbox.write(".git/index.lock", ""),
            "identity" => drop(sandbox.git(&["config", "user.name", ""])),
            script => sandbox.write_script(".git/hooks/pre-commit", script),
        }
        change(&sandbox, &[NOTE]);
        let run = sandbox.end_turn();
        assert_eq!(
            (
                run.decision(),
                checkpoints(&sandbox).len(),
                &*sandbox.read(NOTE)
            ),
            ("allow", 0, "new\n")
        );
        assert_says(&run.notice(), &["⚠", "vault/checkpoint"]);
        let locks = sandbox
            .files_under(".git")
            .into_iter()
            .filter(|file| file.extension() == Some("lock".as_ref()));
        assert_eq!(locks.count(), usize::from(obstacle == "lock"));

        for file in [".git/index.lock", ".git/hooks/pre-commit"] {
            drop(std::fs::remove_file(sandbox.path(file)));
        }
        sandbox.git(&["config", "user.name", "dev"]);
        sandbox.write(NOTE, "newer\n");
        sandbox.end_turn().assert_silent();
        assert_eq!(sandbox.git(&["show", &format!("HEAD:{NOTE}")]), "newer\n");
    }
}

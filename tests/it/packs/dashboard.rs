//! The `vault` pack's dashboard.

use serde_json::json;

use super::assert_says;
use crate::sandbox::Sandbox;

fn vault(tasks: &[impl AsRef<str>]) -> Sandbox {
    let mut sandbox = Sandbox::new().with_pack("vault", "indexer = []");
    if !tasks.is_empty() {
        sandbox.write(
            "01_Todos/tasks.md",
            tasks
                .iter()
                .flat_map(|task| [task.as_ref(), "\r\n"])
                .collect::<String>(),
        );
    }
    sandbox.at(0);
    sandbox
}

fn empty_vault() -> Sandbox {
    vault(&[""; 0])
}

fn section(dashboard: &str, heading: &str) -> Vec<String> {
    let lines = dashboard
        .lines()
        .skip_while(|line| *line != format!("## {heading}"))
        .skip(1);
    lines
        .take_while(|line| !line.is_empty())
        .map(str::to_owned)
        .collect()
}

#[test]
fn each_session_gets_it_once_with_every_heading_even_in_an_empty_vault() {
    let sandbox = empty_vault();
    let run = sandbox.say("One.");
    assert_eq!(run.notice(), "");
    assert_says(
        &run.context(),
        &[
            "Saturday, January 02, 2021",
            "99_System",
            "/morning",
            "/challenge",
            "/weekly",
        ],
    );
    assert_eq!(run.context().matches("\n## ").count(), 6);
    assert_eq!(
        section(&run.context(), "Inbox"),
        ["Inbox notes: 0", "Captured items: 0"]
    );
    sandbox.say("Two.").assert_silent();
    assert_eq!(
        sandbox
            .send("UserPromptSubmit", json!({ "session_id": "other" }))
            .context(),
        run.context()
    );
}

#[test]
fn only_open_tasks_with_a_real_date_up_to_today_are_due() {
    let tasks = [
        "- [ ] #a Late 📅 2021-01-01 [[notes/a|A]] {{ x }}",
        "- [ ] #a Today 📅 2021-01-02",
        "- [ ] #a Tomorrow 📅 2021-01-03",
        "- [x] #a Done 📅 2020-01-01",
        "- [ ] #a Started ➕ 2020-01-01",
        "- [ ] #a Impossible 📅 2020-02-30",
        "  - [ ] #a Indented 📅 2020-01-01",
        "* [ ] #a Starred 📅 2020-01-01",
    ];
    assert_eq!(
        section(&vault(&tasks).say("Go.").context(), "Due today or earlier"),
        [tasks[0], tasks[1], "Overdue: 1"]
    );
}

#[test]
fn long_lists_show_five_and_count_all() {
    let task = |number| {
        format!(
            "- [ ] #a Task {number} 📅 2020-12-01 {}",
            if number < 6 { "@waiting(Ann)" } else { "." }
        )
    };
    let tasks: Vec<_> = (0..7).map(task).collect();
    let dashboard = vault(&tasks).say("Go.").context();
    assert_eq!(
        section(&dashboard, "Due today or earlier"),
        [&tasks[..5], &["Overdue: 7".into()]].concat()
    );
    assert_eq!(
        section(&dashboard, "Waiting"),
        [&tasks[..5], &["Waiting: 6".into()]].concat()
    );
}

#[test]
fn quick_wins_are_the_first_three_with_high_impact_and_low_effort() {
    let tasks = [
        "- [ ] #a Medium !impact(H) !effort(M)",
        "- [ ] #a Lower case !impact(h) !effort(l)",
        "- [ ] #a One !impact(H) !effort(L)",
        "- [ ] #a Two !effort(L) !impact(H)",
        "- [ ] #a Three !impact(H) !effort(L)",
        "- [ ] #a Four !effort(L) !impact(H)",
    ];
    assert_eq!(
        section(&vault(&tasks).say("Go.").context(), "Quick wins"),
        tasks[2..5]
    );
}

#[test]
fn the_inbox_counts_notes_at_any_depth_and_captured_items() {
    let sandbox = empty_vault();
    for file in ["a.md", "sub/b.md", "c.pdf"] {
        sandbox.write(&format!("00_Inbox/{file}"), "");
    }
    sandbox.write(
        "01_Todos/capture.md",
        "\u{feff}- one\n# Title\n  - nested\n- two",
    );
    assert_eq!(
        section(&sandbox.say("Go.").context(), "Inbox"),
        ["Inbox notes: 2", "Captured items: 2"]
    );
}

#[test]
fn the_five_themes_with_the_latest_edits_come_first() {
    let sandbox = empty_vault();
    for (time, theme) in (0..).zip(["[a]", "b", "c", "d", "e", "f"]) {
        sandbox.write_dated(&format!("02_Themes/{theme}/deep/note.md"), time);
        sandbox.date_file(&format!("02_Themes/{theme}/deep"), -100);
        sandbox.date_file(&format!("02_Themes/{theme}"), -100);
    }
    sandbox.write_dated("02_Themes/[a]/deep/note.md", 100);
    let dashboard = sandbox.say("Go.").context();
    assert_says(&dashboard, &["Themes: [a], b, c, d, e, f\n"]);
    assert_eq!(
        section(&dashboard, "Recent themes"),
        ["- [a]", "- f", "- e", "- d", "- c"]
    );
}

//! The cases of `parity.txt`, each written in both Bash and PowerShell.

use std::collections::BTreeSet;

use super::compare::{compare, operations, reported_lost};
use super::draft::{ASKED_ONCE, Line};
use super::shell::{Bench, Shell};

struct Case {
    bash: &'static str,
    powershell: &'static str,
    loses: BTreeSet<String>,
}

fn cases() -> Vec<Case> {
    let mut rows = include_str!("parity.txt")
        .lines()
        .filter(|row| !row.is_empty() && !row.starts_with('#'))
        .peekable();
    let mut cases = Vec::new();
    while rows.peek().is_some() {
        let mut field = |label: &str| {
            let row = rows.next().expect(label);
            row.strip_prefix(label).expect(row).trim()
        };
        cases.push(Case {
            bash: field("bash:"),
            powershell: field("pwsh:"),
            loses: field("loses:").split_whitespace().map(Into::into).collect(),
        });
    }
    cases
}

/// Both front ends report the same operations, and report as lost exactly what the table says.
pub fn check_front_ends_agree() {
    let bash = Bench::new(Shell::Bash);
    let powershell = Bench::new(Shell::PowerShell);
    let mut problems = Vec::new();
    for case in cases() {
        let mut seen = Vec::new();
        for (bench, line) in [(&bash, case.bash), (&powershell, case.powershell)] {
            let actions = bench.analyse(line);
            let lost = reported_lost(&bench.scratch, &actions);
            if lost != case.loses || !actions.unreadable.is_empty() {
                problems.push(format!(
                    "{line}\n    loses {:?}, but reported: {lost:?} {:?}",
                    case.loses, actions.unreadable
                ));
            }
            seen.push(operations(&bench.scratch, &actions));
        }
        if seen[0] != seen[1] {
            problems.push(format!(
                "{}\n    Bash: {:?}\n    PowerShell: {:?}",
                case.bash, seen[0], seen[1]
            ));
        }
    }
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}

/// The real shell loses exactly what the table says.
pub fn check_table_is_true(shell: Shell) {
    let mut bench = Bench::new(shell);
    for case in cases() {
        let text = match shell {
            Shell::PowerShell => case.powershell,
            Shell::Bash | Shell::Zsh => case.bash,
        };
        let line = Line {
            text: text.to_owned(),
            tests: vec![ASKED_ONCE; 2],
        };
        assert_eq!(compare(&mut bench, &line).lost, case.loses, "{text}");
    }
}

//! The property: every file that a generated line really changes is reported, and few harmless lines look destructive.

use std::fmt::Write;
use std::thread;

use super::bourne::{bash_line, zsh_line};
use super::compare::{Comparison, compare};
use super::dice::{Dice, random, shrink};
use super::draft::Line;
use super::powershell::powershell_line;
use super::shell::{Bench, Shell};

struct Trial {
    rolls: Vec<usize>,
    line: Line,
    comparison: Comparison,
}

fn setting(name: &str, default: usize) -> usize {
    match std::env::var(format!("HOOKRULES_ORACLE_{name}")) {
        Ok(text) => text.parse().expect("a number"),
        Err(_) => default,
    }
}

fn generate(shell: Shell, dice: &mut Dice) -> Line {
    match shell {
        Shell::Bash => bash_line(dice),
        Shell::Zsh => zsh_line(dice),
        Shell::PowerShell => powershell_line(dice),
    }
}

/// Tries one line for each seed, on all cores, and returns the trials with the shortest line first.
fn try_lines(shell: Shell, seeds: &[u64]) -> Vec<Trial> {
    let try_some = |seeds: &[u64]| {
        let mut bench = Bench::new(shell);
        let mut trials = Vec::new();
        for seed in seeds {
            let mut dice = Dice::seeded(*seed);
            let line = generate(shell, &mut dice);
            trials.push(Trial {
                rolls: dice.into_rolls(),
                comparison: compare(&mut bench, &line),
                line,
            });
        }
        trials
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut trials: Vec<Trial> = thread::scope(|scope| {
        let workers: Vec<_> = seeds
            .chunks(seeds.len().div_ceil(cores))
            .map(|seeds| scope.spawn(move || try_some(seeds)))
            .collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap())
            .collect()
    });
    trials.sort_by_key(|trial| trial.line.text.len());
    trials
}

/// The shortest line that can be made from a failing one and still fails.
fn shrunk(bench: &mut Bench, trial: &Trial) -> Line {
    let shell = bench.shell;
    let mut shortest = trial.line.text.len();
    let mut tried = std::collections::BTreeSet::new();
    let rolls = shrink(trial.rolls.clone(), |rolls| {
        let line = generate(shell, &mut Dice::replaying(rolls));
        if line.text.len() >= shortest || !tried.insert(line.text.clone()) {
            return false;
        }
        let fails = compare(bench, &line).miss.is_some();
        if fails {
            shortest = line.text.len();
        }
        fails
    });
    generate(shell, &mut Dice::replaying(&rolls))
}

fn describe(line: &Line, comparison: &Comparison) -> String {
    let mut text = format!("\n{}\n", line.text);
    if let Some(miss) = &comparison.miss {
        writeln!(text, "    missed: {miss}").unwrap();
    }
    writeln!(text, "    reported: {:?}", comparison.operations).unwrap();
    text
}

#[expect(clippy::print_stdout, reason = "the docs quote these counts")]
pub fn check_generated_lines(shell: Shell, default_lines: usize) {
    let count = setting("LINES", default_lines);
    let seed = setting("SEED", 1);
    let shown = setting("SHOW", 3);
    let seeds: Vec<u64> = (0..count).map(|index| random(seed as u64, index)).collect();
    let trials = try_lines(shell, &seeds);

    let those = |test: fn(&Comparison) -> bool| -> Vec<&Trial> {
        trials.iter().filter(|it| test(&it.comparison)).collect()
    };
    let missed = those(|it| it.miss.is_some());
    let destructive = those(|it| !it.lost.is_empty()).len();
    let caught = those(|it| !it.lost.is_empty() && it.lost.is_subset(&it.reported_lost)).len();
    let as_edits =
        those(|it| !it.is_past_limit && it.miss.is_none() && !it.lost.is_subset(&it.reported_lost));
    let harmless = count - destructive;
    let false_alarms =
        those(|it| it.lost.is_empty() && (it.is_past_limit || !it.reported_lost.is_empty()));
    let past_limit = those(|it| it.is_past_limit);
    let runs: usize = trials.iter().map(|trial| trial.comparison.runs).sum();
    println!("{shell:?}, seed {seed}: {count} lines, {runs} runs");
    println!(
        "  {} lines are unreadable or change a file that is not reported",
        missed.len()
    );
    println!(
        "  {} pass a limit, and are reported as that",
        past_limit.len()
    );
    println!(
        "  {destructive} can destroy a file; for {caught}, each such file is reported as deleted or overwritten"
    );
    println!(
        "  {} lose a file that is reported only as edited",
        as_edits.len()
    );
    println!(
        "  {harmless} cannot; {} of them are reported as if they could",
        false_alarms.len()
    );

    let mut bench = Bench::new(shell);
    let mut problems = String::new();
    for trial in missed.iter().take(shown) {
        problems += &describe(&trial.line, &trial.comparison);
    }
    if let Some(shortest) = missed.first().filter(|_| setting("SHRINK", 1) == 1) {
        let line = shrunk(&mut bench, shortest);
        problems += "\nThe first, made shorter:";
        problems += &describe(&line, &compare(&mut bench, &line));
    }
    for trial in as_edits.iter().take(shown) {
        println!("Only an edit:{}", describe(&trial.line, &trial.comparison));
    }
    for trial in past_limit.iter().take(shown) {
        println!("Past a limit:\n{}", trial.line.text);
    }
    for trial in false_alarms.iter().take(shown) {
        println!("Harmless:{}", describe(&trial.line, &trial.comparison));
    }
    assert!(missed.is_empty(), "{problems}");
    assert!(past_limit.len() * 20 < count, "too many lines pass a limit");
    assert!(
        false_alarms.len() * 4 < harmless,
        "a quarter or more of the harmless lines are reported as destructive"
    );
    assert!(
        destructive * 4 >= count && harmless * 4 >= count,
        "the generator should make plenty of both destructive and harmless lines"
    );
}

//! The built-in `[program]` tables against the help of the real programs, which `tools.toml` lists.
//!
//! Nothing but a program's help is ever run. An option that the installed version lacks is no failure.
//! `packages.txt` has the newest versions that the tables were checked against.

mod help;
mod readings;
mod tables;

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use hookrules::model::Programs;
use hookrules::policy::{Layer, Policy, Rank};
use serde::Deserialize;

use help::Layout;
use tables::Declared;

const MAX_SUBCOMMANDS: usize = 4;

/// `tools.toml` explains each field.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HelpSource {
    commands: Vec<String>,
    #[serde(default = "usual_help")]
    help: String,
    #[serde(default)]
    layout: Layout,
    #[serde(default)]
    every_subcommand: bool,
    #[serde(default)]
    ignores_unknown_options: bool,
    #[serde(default)]
    except: Vec<String>,
}

#[derive(Deserialize)]
struct HelpSources {
    tool: Vec<HelpSource>,
}

fn usual_help() -> String {
    "{program} {subcommands} --help".to_owned()
}

/// What the program prints, on either stream, with no settings, no credentials and no check for updates.
fn help_text(source: &HelpSource, command: &str, home: &Path) -> String {
    let (program, subcommands) = command.split_once(' ').unwrap_or((command, ""));
    let line = source
        .help
        .replace("{program}", program)
        .replace("{subcommands}", subcommands);
    let mut words = line.split_whitespace();
    let executable = match words.next().unwrap() {
        // rustup's stand-in for cargo would look for its toolchains in the empty home.
        "cargo" => env!("CARGO"),
        other => other,
    };
    let output = Command::new(executable)
        .args(words)
        .current_dir(home)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", home)
        .env("COLUMNS", "200")
        .env("DO_NOT_TRACK", "1")
        .env("CHECKPOINT_DISABLE", "1")
        .env("GH_NO_UPDATE_NOTIFIER", "1")
        .env("npm_config_update_notifier", "false")
        .env("YARN_ENABLE_TELEMETRY", "0")
        .output()
        .unwrap_or_else(|error| panic!("cannot run `{line}`: {error}"));
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
}

#[derive(Default)]
struct Findings {
    commands: usize,
    options: usize,
    problems: BTreeSet<String>,
}

fn check(source: &HelpSource, programs: &dyn Programs, home: &Path, findings: &mut Findings) {
    let mut waiting = source.commands.clone();
    while let Some(command) = waiting.pop() {
        let text = help_text(source, &command, home);
        let options = help::options(&text, source.layout);
        if source.every_subcommand {
            // Asked about a plugin that is not installed, kubectl prints its general help, with the whole list again.
            if !text.contains(&command) || command.split(' ').count() > MAX_SUBCOMMANDS {
                continue;
            }
            for name in help::subcommands(&text) {
                if name != "help" {
                    waiting.push(format!("{command} {name}"));
                }
            }
        } else if options.is_empty() {
            let problem = format!("{command}: no option was found in its help: {text:.200}");
            findings.problems.insert(problem);
        }
        findings.commands += 1;
        findings.options += options.len();

        let declared = Declared::of(&command, programs);
        let mut report = |spelling: &str, problem: &str| {
            let option = format!("{command} {spelling}");
            if !source
                .except
                .iter()
                .any(|it| *it == option || it == spelling)
            {
                findings.problems.insert(format!("{option}: {problem}"));
            }
        };
        for option in &options {
            for spelling in &option.spellings {
                let must_be_declared = !source.every_subcommand;
                if let Some(problem) =
                    tables::problem(&declared, option, spelling, must_be_declared)
                {
                    report(
                        spelling,
                        &format!("{problem} ({})", option.spellings.join("|")),
                    );
                }
            }
        }
        if source.ignores_unknown_options {
            for spelling in declared.inert_spellings() {
                let mut listed = options.iter().flat_map(|option| &option.spellings);
                if !matches!(spelling, "-h" | "--help") && !listed.any(|it| it == spelling) {
                    report(
                        spelling,
                        "is declared `inert`, but the command does not have it",
                    );
                }
            }
        }
    }
}

#[test]
#[ignore = "needs the programs of tools.toml; .ci/run installs them"]
#[expect(clippy::print_stdout, reason = "the docs quote these counts")]
fn the_tables_agree_with_each_program_s_help() {
    let sources: HelpSources = toml::from_str(include_str!("tools.toml")).unwrap();
    let policy = Policy::new(vec![Layer::built_in()]);
    let programs = policy.programs(Rank::BuiltIn);
    let home = tempfile::tempdir().unwrap();
    // Some of git's subcommands show their help only in a repository.
    let init = Command::new("git")
        .args(["init", "-q"])
        .current_dir(home.path())
        .env_clear()
        .status();
    assert!(init.unwrap().success());
    let mut findings = Findings::default();
    for source in &sources.tool {
        check(source, &programs, home.path(), &mut findings);
    }
    println!(
        "{} options in {} help texts",
        findings.options, findings.commands
    );
    let problems = Vec::from_iter(findings.problems);
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}

//! Runs a line in a real shell.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use hookrules::model::{Actions, Host};
use serde_json::json;

use super::draft::Answers;
use super::scratch::{Scratch, Snapshot};
use crate::generated::in_repository;

/// Defines `check N`, which succeeds if the next answer of test N is `y`. The analysis never sees this, so to it
/// `check` is an unknown program. It is a function only because that is quicker.
const CHECK_FUNCTION: &str = r#"check() {
    local answers
    eval "answers=\$T$1"
    if [ ${#answers} -gt 1 ]; then eval "T$1=${answers#?}"; fi
    [ "${answers:0:1}" = y ]
}"#;

#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(clippy::enum_variant_names, reason = "PowerShell is its name")]
pub enum Shell {
    Bash,
    Zsh,
    PowerShell,
}

/// One shell with a scratch folder of its own.
pub struct Bench {
    pub shell: Shell,
    /// Started by the first line of PowerShell. It comes before `scratch` so that it ends before its home is removed.
    driver: Option<Driver>,
    pub scratch: Scratch,
}

impl Bench {
    pub fn new(shell: Shell) -> Self {
        Self {
            shell,
            driver: None,
            scratch: Scratch::new(),
        }
    }

    pub fn analyse(&self, line: &str) -> Actions {
        match self.shell {
            Shell::Bash => self
                .scratch
                .analyse("Bash", "/bin/bash", host_of(line), line),
            Shell::Zsh => self
                .scratch
                .analyse("Bash", "/bin/zsh", host_of(line), line),
            Shell::PowerShell => {
                self.scratch
                    .analyse("PowerShell", "/bin/bash", host_of(line), line)
            }
        }
    }

    /// Runs the line on the original files, and returns what it left of them. Panics if the shell cannot parse it.
    pub fn run(&mut self, line: &str, answers: &[Answers]) -> Snapshot {
        let scratch = &self.scratch;
        match self.shell {
            Shell::Bash => run_once(scratch, "bash", "--norc", line, answers),
            Shell::Zsh => run_once(scratch, "zsh", "--no-rcs", line, answers),
            Shell::PowerShell => {
                let driver = self.driver.get_or_insert_with(|| Driver::start(scratch));
                driver.run(scratch, line, answers);
            }
        }
        scratch.restore()
    }
}

/// Half the lines are run in the way of each host.
fn host_of(line: &str) -> Host {
    if line.len().is_multiple_of(2) {
        Host::Claude
    } else {
        Host::Codex
    }
}

fn command(scratch: &Scratch, program: &str) -> Command {
    let mut command = Command::new(which::which(program).expect(program));
    command
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .env("HOME", &scratch.home);
    command
}

fn run_once(scratch: &Scratch, program: &str, option: &str, line: &str, answers: &[Answers]) {
    let mut command = command(scratch, program);
    for (index, answers) in answers.iter().enumerate() {
        command.env(format!("T{}", index + 1), answers);
    }
    // A shell parses a whole line before it runs any of it.
    let mut script = format!("{CHECK_FUNCTION}\necho parsed; {line}");
    if host_of(line) == Host::Claude {
        script = format!("eval {} && pwd", shlex::try_quote(&script).unwrap());
    }
    let output = command
        .args([option, "-c", &script])
        .current_dir(&scratch.start)
        .output()
        .unwrap();
    assert!(
        output.stdout.starts_with(b"parsed"),
        "{program} cannot parse: {line}\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

/// A running `driver.ps1`.
struct Driver {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Driver {
    fn start(scratch: &Scratch) -> Self {
        let mut process = command(scratch, "pwsh")
            .args(["-NoProfile", "-NonInteractive", "-File"])
            .arg(in_repository("tests/it/oracle/driver.ps1"))
            .env("POWERSHELL_TELEMETRY_OPTOUT", "1")
            .env("POWERSHELL_UPDATECHECK", "Off")
            .current_dir(&scratch.home)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        Self { process, replies }
    }

    fn run(&mut self, scratch: &Scratch, line: &str, answers: &[Answers]) {
        let request = json!({ "folder": scratch.start, "line": line, "answers": answers });
        let requests = self.process.stdin.as_mut().unwrap();
        requests
            .write_all(format!("{request}\n").as_bytes())
            .unwrap();
        let mut reply = String::new();
        self.replies.read_line(&mut reply).unwrap();
        assert_eq!(reply.trim_end(), "done", "pwsh did not run: {line}");
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        self.process.wait().unwrap();
    }
}

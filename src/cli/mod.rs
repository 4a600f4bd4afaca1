//! The command line, one file for each command.

mod config_file;
mod doctor;
mod explain;
mod hook;
mod install;
mod lint;
mod list;
mod log;
mod output;
mod past;
mod replay;
mod schema;
mod stats;
mod statusline;
mod switch;
mod trust;

use std::ffi::OsString;
use std::io::{self, BufRead, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, Parser, Subcommand};

use crate::model::Host;
use crate::system::background;
use crate::system::folders::to_text;
use output::ERROR;

/// Nothing is wrong.
const SUCCESS: u8 = 0;
/// The command ran, and found something wrong.
const FINDINGS: u8 = 1;
/// The command could not do its work.
const MISUSE: u8 = 2;

/// Declarative rules for every hook event of Claude Code and its peers
#[derive(Parser)]
#[command(
    name = "hookrules",
    version,
    max_term_width = 100,
    arg_required_else_help = true
)]
#[command(
    after_help = "Examples:\n  hookrules install\n  hookrules explain 'git reset --hard'\n  hookrules lint"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Install(install::Args),
    Uninstall(install::UninstallArgs),
    Doctor(doctor::Args),
    Explain(explain::Args),
    List(list::Args),
    Enable(switch::EnableArgs),
    Disable(switch::DisableArgs),
    Trust(trust::Args),
    Hook(hook::Args),
    Lint(lint::Args),
    Statusline(statusline::Args),
    Replay(replay::Args),
    Log(log::Args),
    Stats(stats::Args),
    Schema(schema::Args),
    /// Print a script that completes our commands in a shell
    #[command(after_help = "Example:\n  hookrules completions zsh > ~/.zfunc/_hookrules")]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// `--rules`, for the commands that load rules.
#[derive(clap::Args, Default)]
struct RuleFolders {
    /// Also load the rule files in this folder, as a trusted project layer
    #[arg(long = "rules", value_name = "DIR")]
    folders: Vec<PathBuf>,
}

impl RuleFolders {
    fn absolute(&self) -> anyhow::Result<Vec<String>> {
        self.folders
            .iter()
            .map(|folder| existing_folder("--rules", folder))
            .collect()
    }
}

/// The absolute path of the folder that was given to an option.
fn existing_folder(option: &str, folder: &Path) -> anyhow::Result<String> {
    anyhow::ensure!(
        folder.is_dir(),
        "{option}: {} is not a folder",
        folder.display()
    );
    Ok(to_text(&std::path::absolute(folder)?))
}

fn host_parser() -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(Host::ALL.map(Host::name))
        .map(|name| Host::from_name(&name).unwrap_or_default())
}

/// Returns the exit status.
///
/// The hook is chosen before clap is built: that is slow, and its status for a usage error means "block" to a host.
pub fn run(arguments: Vec<OsString>) -> u8 {
    let is_help = |argument: &OsString| argument == "--help" || argument == "-h";
    match arguments.split_first() {
        None if has_piped_input() => hook::run(&[]),
        Some((first, rest)) if first == "hook" && !rest.iter().any(is_help) => hook::run(rest),
        Some((first, [job])) if first == background::WORKER => {
            background::work(&job.to_string_lossy());
            SUCCESS
        }
        _ => dispatch(arguments).unwrap_or_else(|error| {
            if is_closed_pipe(&error) {
                return SUCCESS;
            }
            drop(writeln!(
                anstream::stderr(),
                "{ERROR}error:{ERROR:#} {error:#}"
            ));
            MISUSE
        }),
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// With none, a bare `hookrules` in a script or an agent's shell wants the help.
fn has_piped_input() -> bool {
    !io::stdin().is_terminal()
        && io::stdin()
            .lock()
            .fill_buf()
            .map_or(true, |input| !input.is_empty())
}

fn dispatch(arguments: Vec<OsString>) -> anyhow::Result<u8> {
    let cli = match Cli::try_parse_from(std::iter::once("hookrules".into()).chain(arguments)) {
        Ok(cli) => cli,
        Err(usage) => {
            usage.print()?;
            return Ok(if usage.use_stderr() { MISUSE } else { SUCCESS });
        }
    };
    match cli.command {
        Command::Install(args) => install::run(&args),
        Command::Uninstall(args) => install::uninstall(&args),
        Command::Doctor(args) => doctor::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::List(args) => list::run(&args),
        Command::Enable(args) => switch::enable(&args),
        Command::Disable(args) => switch::disable(&args),
        Command::Trust(args) => trust::run(&args),
        Command::Statusline(args) => statusline::run(&args),
        Command::Lint(args) => lint::run(&args),
        Command::Replay(args) => replay::run(args),
        Command::Log(args) => log::run(args),
        Command::Stats(args) => stats::run(args),
        Command::Schema(args) => schema::run(&args),
        Command::Hook(_) => unreachable!("the hook is chosen before the arguments are parsed"),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "hookrules", &mut script);
            Ok(io::stdout().write_all(&script).map(|()| SUCCESS)?)
        }
    }
}

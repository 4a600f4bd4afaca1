//! `hookrules doctor`.

use std::io::Write;

use super::arguments::{RuleFolders, host_parser};
use super::output::{self, DIM, ERROR, GOOD, WARNING, plain};
use super::status::{FINDINGS, SUCCESS};
use crate::doctor::{self, DoctorReport, Severity};
use crate::model::Host;
use crate::system::folders::Folders;

/// Check that the rules are in force here, right now; exit with 1 if not
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  hookrules doctor\n  hookrules doctor --host codex --json")]
pub struct DoctorArgs {
    /// Check this agent, not every one that has a registration
    #[arg(long, value_parser = host_parser())]
    host: Option<Host>,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    rules: RuleFolders,
}

pub fn run(args: &DoctorArgs) -> anyhow::Result<u8> {
    let report = doctor::examine(&Folders::here(), args.host, &args.rules.absolute()?);
    if args.json {
        output::print_json(&report)?;
    } else {
        print(&report)?;
    }
    Ok(if report.protected { SUCCESS } else { FINDINGS })
}

fn print(report: &DoctorReport) -> std::io::Result<()> {
    let mut out = anstream::stdout().lock();
    for finding in &report.findings {
        let (style, label) = match finding.severity {
            Severity::Error => (ERROR, "error"),
            Severity::Warning => (WARNING, "warning"),
            Severity::Ok => (GOOD, "ok"),
        };
        let host = finding
            .host
            .map(|host| format!("{}: ", host.title()))
            .unwrap_or_default();
        write!(
            out,
            "{style}{label:7}{style:#} {host}{}",
            plain(&finding.message)
        )?;
        match &finding.fix {
            Some(fix) => writeln!(
                out,
                " {DIM}[{}]{DIM:#}\n{:7} fix: {}",
                finding.code,
                "",
                plain(fix)
            )?,
            None => writeln!(out)?,
        }
    }
    let (style, verdict) = if report.protected {
        (GOOD, "Protected")
    } else {
        (ERROR, "Not protected")
    };
    writeln!(
        out,
        "\n{style}{verdict}{style:#} in {}",
        plain(&report.folder)
    )
}

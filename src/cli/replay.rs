//! `hookrules replay`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use indicatif::{HumanCount, ProgressBar, ProgressStyle};

use super::arguments::{RuleFolders, existing_folder};
use super::output::{DIM, ERROR, HEADING, counted, plain, print_json, style_of};
use super::past::{minute, parse_time, short_subject, whole_project, write_idle_built_ins};
use super::status::{FINDINGS, SUCCESS};
use crate::model::Seconds;
use crate::policy::Rank;
use crate::replay::{self, Options, Report, RuleReport, Samples, Transcripts};
use crate::system::folders::Folders;

const ON_TODAY: &str =
    "* rests on the disk or git as they are today, which a transcript does not keep";

/// Run past Claude Code sessions through today's rules. Nothing is run or written
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  hookrules replay\n  hookrules replay --all --since 30d --rule 'git/*' --samples 20\n  \
                        hookrules replay --rules new-rules --against old-rules"
)]
pub struct ReplayArgs {
    /// Transcripts, or folders of them [default: this project's]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Replay every project's sessions, each with that project's rules
    #[arg(long, conflicts_with = "paths")]
    all: bool,
    /// Count only from this time on, such as 7d, 2026-03-01 or '2026-03-01 14:30'
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: Option<Seconds>,
    #[command(flatten)]
    rules: RuleFolders,
    /// Show only the verdicts that differ with DIR in place of --rules, or else of the project's rules; exit with 1 if
    /// any do
    #[arg(long, value_name = "DIR")]
    against: Option<PathBuf>,
    /// Report only this rule, pack or glob; may be repeated
    #[arg(long, value_name = "ID")]
    rule: Vec<String>,
    /// How many samples to show for each rule
    #[arg(long, value_name = "N", default_value_t = 3)]
    samples: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: ReplayArgs) -> anyhow::Result<u8> {
    let against = args
        .against
        .as_ref()
        .map(|folder| existing_folder("--against", folder));
    let rules = args.rules.absolute()?;
    let against = against.transpose()?;
    let options = Options {
        rules,
        against,
        since: args.since,
        only: args.rule.clone(),
        samples: args.samples,
    };
    let (transcripts, whose) = choose(&args)?;

    let style = ProgressStyle::with_template(
        "Replaying {wide_bar} {human_pos}/{human_len} sessions, {eta} left",
    )?;
    let progress = ProgressBar::new(transcripts.files().count() as u64).with_style(style);
    let report = replay::run(&transcripts, &options, || progress.inc(1));
    progress.finish_and_clear();

    // Silence here would read as "no rule fires", or in CI as "nothing changed".
    if report.sessions == 0 {
        write_faults(&mut anstream::stderr(), &report)?;
        let since = args
            .since
            .map(|since| format!(" since {}", minute(since)))
            .unwrap_or_default();
        anyhow::bail!("found no Claude Code session{since} {whose}");
    }
    ensure!(
        args.rule.is_empty() || args.against.is_some() || !report.rules.is_empty(),
        "--rule names no rule that is on"
    );
    if args.json {
        print_json(&report)?;
    } else {
        let out = &mut anstream::stdout().lock();
        write_summary(out, &report)?;
        if args.against.is_some() {
            write_differences(out, &report)?
        } else {
            write_rules(out, &report, !args.rule.is_empty())?
        }
        write_faults(out, &report)?;
    }
    Ok(if report.differences.is_empty() {
        SUCCESS
    } else {
        FINDINGS
    })
}

/// Also returns where they were looked for, to end a sentence with.
fn choose(args: &ReplayArgs) -> anyhow::Result<(Transcripts, String)> {
    if !args.paths.is_empty() {
        for path in &args.paths {
            path.metadata()
                .with_context(|| format!("cannot read {}", path.display()))?;
        }
        return Ok((
            Transcripts::at(args.paths.clone(), args.since),
            "in the given paths".into(),
        ));
    }
    let here = Folders::here();
    let kept = Path::new(
        here.config
            .as_ref()
            .context("HOME is not set, so name the transcripts")?,
    )
    .join("projects");
    if args.all {
        let whose = format!("in {}", kept.display());
        let folders = if kept.is_dir() {
            vec![kept]
        } else {
            Vec::new()
        };
        return Ok((Transcripts::at(folders, args.since), whose));
    }
    let project = whole_project(&here);
    let whose = format!("for {project}; try --all for every project's");
    Ok((Transcripts::of_project(&kept, &project, args.since), whose))
}

fn write_summary(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let (first, last) = report.period.unwrap_or_default();
    write!(
        out,
        "Replayed {} of {}",
        counted(report.calls, "call"),
        counted(report.sessions, "session")
    )?;
    if report.subagents > 0 {
        write!(out, " and {}", counted(report.subagents, "subagent"))?;
    }
    writeln!(out, ", {} to {}.", minute(first), minute(last))?;
    if report.torn_lines > 0 {
        writeln!(
            out,
            "Skipped {}.",
            counted(report.torn_lines, "torn or unknown line")
        )?;
    }
    Ok(())
}

/// With `names_all`, built-in rules that never fired are listed too, and not only counted.
fn write_rules(out: &mut impl Write, report: &Report, names_all: bool) -> io::Result<()> {
    let (mut fired, idle): (Vec<_>, Vec<_>) = report
        .rules
        .iter()
        .partition(|(_, rule)| rule.hits + rule.unchecked > 0);
    fired.sort_by_key(|(_, rule)| std::cmp::Reverse((rule.level, rule.hits)));
    for (id, rule) in &fired {
        let level = rule
            .level
            .map_or(if rule.hits > 0 { "fires" } else { "check" }, |level| {
                level.name()
            });
        let style = style_of(level);
        let times = counted(rule.hits.max(rule.unchecked), "time");
        write!(
            out,
            "\n{style}{level}{style:#} {HEADING}{}{HEADING:#}  {times}",
            plain(id)
        )?;
        match (rule.hits, rule.hits_on_today) {
            (0, _) => writeln!(out, " {DIM}it would have run its check{DIM:#}")?,
            (_, 0) => writeln!(out)?,
            (_, on_today) => writeln!(out, " {DIM}({}*){DIM:#}", HumanCount(on_today))?,
        }
        write_samples(out, &rule.samples)?;
    }
    let is_only_counted = |rule: &RuleReport| rule.layer == Rank::BuiltIn.name() && !names_all;
    for (title, replayable) in [
        ("Never fired", true),
        ("Not replayed, since transcripts lack their events", false),
    ] {
        let (built_in, own): (Vec<_>, Vec<_>) = idle
            .iter()
            .copied()
            .filter(|(_, rule)| rule.replayable == replayable)
            .partition(|(_, rule)| is_only_counted(rule));
        if built_in.len() + own.len() > 0 {
            writeln!(out, "\n{HEADING}{title}{HEADING:#}")?;
        }
        for (id, rule) in own {
            writeln!(
                out,
                "  {}{}",
                plain(id),
                if rule.reads_disk && replayable {
                    " *"
                } else {
                    ""
                }
            )?;
        }
        write_idle_built_ins(out, built_in.iter().map(|(id, _)| id.as_str()))?;
    }
    let is_starred =
        |rule: &RuleReport| rule.reads_disk && rule.replayable && !is_only_counted(rule);
    if fired.iter().any(|(_, rule)| rule.hits_on_today > 0)
        || idle.iter().any(|(_, rule)| is_starred(rule))
    {
        writeln!(out, "\n{DIM}{ON_TODAY}{DIM:#}")?;
    }
    Ok(())
}

fn write_differences(out: &mut impl Write, report: &Report) -> io::Result<()> {
    for difference in &report.differences {
        let before = difference.before;
        let after = difference.after;
        let times = counted(difference.count, "time");
        let old = style_of(before);
        let new = style_of(after);
        let rules = plain(&difference.rules.join(", "));
        writeln!(
            out,
            "\n{old}{before}{old:#} → {new}{after}{new:#} {HEADING}{rules}{HEADING:#}  {times}"
        )?;
        write_samples(out, &difference.samples)?;
    }
    if report
        .differences
        .iter()
        .flat_map(|difference| &difference.samples.0)
        .any(|sample| sample.rests_on_today)
    {
        writeln!(out, "\n{DIM}{ON_TODAY}{DIM:#}")?;
    }
    match report
        .differences
        .iter()
        .map(|difference| difference.count)
        .sum()
    {
        0 => writeln!(out, "No verdict differs."),
        count => writeln!(out, "\n{} changed.", counted(count, "verdict")),
    }
}

fn write_samples(out: &mut impl Write, samples: &Samples) -> io::Result<()> {
    samples.0.iter().try_for_each(|sample| {
        let time = minute(sample.time);
        let mark = if sample.rests_on_today { '*' } else { ' ' };
        writeln!(
            out,
            "  {DIM}{time}{mark}{DIM:#} {}",
            short_subject(&sample.subject(), &sample.tool, sample.event)
        )
    })
}

fn write_faults(out: &mut impl Write, report: &Report) -> io::Result<()> {
    for (source, messages) in &report.faults {
        writeln!(out, "\n{ERROR}fault{ERROR:#} {}", plain(source))?;
        messages
            .iter()
            .try_for_each(|message| writeln!(out, "  {}", plain(message)))?;
    }
    Ok(())
}

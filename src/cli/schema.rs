//! `hookrules schema`.

use super::SUCCESS;
use super::output::print_json;
use crate::system::decisions;
use crate::{host, lint};

/// Print a JSON Schema
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookrules schema rule > .claude/rules/rule.schema.json")]
pub struct Args {
    /// What the schema describes
    #[arg(value_enum, default_value_t)]
    of: Subject,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Subject {
    /// A rule file
    #[default]
    Rule,
    /// An event, as rules see it
    Event,
    /// What the hook prints
    Reply,
    /// A line of `hookrules log --json`
    Log,
}

pub fn run(args: &Args) -> anyhow::Result<u8> {
    print_json(&match args.of {
        Subject::Rule => lint::rule_schema(),
        Subject::Event => host::event_schema(),
        Subject::Reply => host::reply_schema(),
        Subject::Log => schemars::schema_for!(decisions::Row).to_value(),
    })?;
    Ok(SUCCESS)
}

//! `hookrules schema`.

use super::output::print_json;
use super::status::SUCCESS;
use crate::system::decisions;
use crate::{host, lint};

/// Print a JSON Schema
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookrules schema rule > .claude/rules/rule.schema.json")]
pub struct SchemaArgs {
    /// What the schema describes
    #[arg(value_enum, default_value_t)]
    of: SchemaKind,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum SchemaKind {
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

pub fn run(args: &SchemaArgs) -> anyhow::Result<u8> {
    print_json(&match args.of {
        SchemaKind::Rule => lint::rule_schema(),
        SchemaKind::Event => host::event_schema(),
        SchemaKind::Reply => host::reply_schema(),
        SchemaKind::Log => schemars::schema_for!(decisions::LogRow).to_value(),
    })?;
    Ok(SUCCESS)
}

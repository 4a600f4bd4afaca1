//! `hookrules trust`.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::bail;
use serde_json::Value;

use super::config_file::read_unbroken;
use super::output::{DIM, GOOD, HEADING, counted, indented, plain};
use super::status::SUCCESS;
use crate::language::{self, TrustPart};
use crate::policy::Trust;
use crate::system::folders::{Folders, PROJECT_RULES};
use crate::system::{layers, rule_files, trust};

/// Trust this project's rules to lift other rules, write files and run programs, and print what was trusted
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  hookrules trust --dry-run\n  hookrules trust")]
pub struct TrustArgs {
    /// Only print what would be trusted
    #[arg(long)]
    dry_run: bool,
    /// Stop trusting them
    #[arg(long, conflicts_with = "dry_run")]
    revoke: bool,
}

pub fn run(args: &TrustArgs) -> anyhow::Result<u8> {
    let folders = Folders::here();
    let mut out = anstream::stdout().lock();
    let rule_folders = layers::project_folders(&folders);
    if rule_folders.is_empty() {
        bail!(
            "there is no {} in {} or above it",
            PROJECT_RULES,
            folders.places.project
        );
    }
    for folder in rule_folders {
        if args.revoke {
            trust::record(&folders, &folder, BTreeSet::new())?;
            writeln!(out, "Nothing in {} is trusted now.", plain(&folder))?;
            continue;
        }
        let before = trust::of(&folders, &folder);
        let mut hashes = BTreeSet::new();
        for (pack, parts) in parts_by_pack(&folder)?
            .iter()
            .filter(|(_, parts)| !parts.is_empty())
        {
            writeln!(
                out,
                "{HEADING}{}{HEADING:#}",
                plain(&format!("{folder}/{pack}.toml"))
            )?;
            for part in parts {
                let hash = part.hash(pack);
                print_part(
                    &mut out,
                    part,
                    before != Trust::None && !before.covers_hash(&hash),
                )?;
                hashes.insert(hash);
            }
        }
        let count = hashes.len();
        let verb = if args.dry_run {
            "Would trust"
        } else {
            "Trusted"
        };
        if !args.dry_run {
            trust::record(&folders, &folder, hashes)?;
        }
        match count {
            0 => writeln!(out, "Nothing in {} needs trust.", plain(&folder))?,
            _ => writeln!(
                out,
                "{verb} {} of {}.",
                counted(count as u64, "part"),
                plain(&folder)
            )?,
        }
    }
    Ok(SUCCESS)
}

/// A broken file is refused, since what it will say once it is mended cannot be shown.
fn parts_by_pack(folder: &str) -> anyhow::Result<Vec<(String, Vec<TrustPart>)>> {
    let read = |pack: String| {
        let (_, source) = read_unbroken(&format!("{folder}/{pack}.toml"))?;
        Ok((pack, language::parts(&source)))
    };
    rule_files::pack_names(folder)?
        .into_iter()
        .map(read)
        .collect()
}

fn print_part(out: &mut impl Write, part: &TrustPart, is_new: bool) -> anyhow::Result<()> {
    let inline = |value: &Value| {
        toml::Value::try_from(value).map_or_else(|_| value.to_string(), |value| value.to_string())
    };
    let value = if part.content.is_object() || part.content.is_null() {
        String::new()
    } else {
        format!(" = {}", inline(&part.content))
    };
    let mark = if is_new { " (new or changed)" } else { "" };
    writeln!(
        out,
        "  {}{}{GOOD}{mark}{GOOD:#}",
        plain(&part.label),
        plain(&value)
    )?;
    let fields = |value: &'_ Value| value.as_object().cloned().unwrap_or_default();
    let (own, settings) = match part.content.get("rule") {
        Some(rule) => (fields(rule), fields(&part.content["settings"])),
        None => (fields(&part.content), Default::default()),
    };
    let settings = settings
        .into_iter()
        .map(|(name, value)| (format!("settings.{name}"), value));
    for (key, value) in own
        .into_iter()
        .filter(|(key, _)| key != "id")
        .chain(settings)
    {
        writeln!(
            out,
            "    {DIM}{} ={DIM:#} {}",
            plain(&key),
            indented(&inline(&value), 6)
        )?;
    }
    Ok(())
}

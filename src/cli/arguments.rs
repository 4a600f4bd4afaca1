//! Arguments that several commands take.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::model::Host;
use crate::system::folders::to_text;

/// `--rules`, for the commands that load rules.
#[derive(clap::Args, Default)]
pub struct RuleFolders {
    /// Also load the rule files in this folder, as a trusted project layer
    #[arg(long = "rules", value_name = "DIR")]
    pub folders: Vec<PathBuf>,
}

impl RuleFolders {
    pub fn absolute(&self) -> anyhow::Result<Vec<String>> {
        self.folders
            .iter()
            .map(|folder| existing_folder("--rules", folder))
            .collect()
    }
}

/// The absolute path of the folder that was given to an option.
pub fn existing_folder(option: &str, folder: &Path) -> anyhow::Result<String> {
    anyhow::ensure!(
        folder.is_dir(),
        "{option}: {} is not a folder",
        folder.display()
    );
    Ok(to_text(&std::path::absolute(folder)?))
}

pub fn host_parser() -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(Host::ALL.map(Host::name))
        .map(|name| Host::from_name(&name).unwrap_or_default())
}

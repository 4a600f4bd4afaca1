//! An edit to a file of the user's that can be shown first and undone exactly.
//!
//! Removing what we added usually gives the old bytes back. Where it would not, as with an empty `hooks` that was
//! already there, a receipt keeps the original until the edit is undone.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{fs, iter};

use serde::{Deserialize, Serialize};

use super::error::{EditRefusal, InstallError};
use crate::system::files::{self, Readers};
use crate::system::folders::name_for;

const RECEIPT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Receipt {
    version: u32,
    /// What removal gives, unless someone else has edited the file since.
    removed: Option<String>,
    original: String,
}

/// In both, `None` is a file that does not exist.
type FileText<'a> = Option<&'a str>;
type Edited = Result<Option<String>, EditRefusal>;

pub struct SettingsEdit {
    pub path: String,
    before: Option<String>,
    after: Option<String>,
    receipt_path: PathBuf,
    receipt: Option<Receipt>,
}

impl SettingsEdit {
    fn none(path: &str, receipts: &str) -> Result<Self, InstallError> {
        let before = match fs::read_to_string(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            read => Some(read.map_err(|cause| InstallError::Read {
                path: path.to_owned(),
                cause,
            })?),
        };
        let receipt_path = Path::new(receipts).join(format!("{}.json", name_for(path)));
        let receipt = fs::read(&receipt_path)
            .ok()
            .and_then(|json| serde_json::from_slice(&json).ok());
        let receipt = receipt.filter(|receipt: &Receipt| receipt.version == RECEIPT_VERSION);
        Ok(Self {
            path: path.to_owned(),
            after: before.clone(),
            before,
            receipt_path,
            receipt,
        })
    }

    pub(super) fn adding(
        path: &str,
        receipts: &str,
        add: impl Fn(FileText) -> Edited,
        remove: impl Fn(FileText) -> Edited,
    ) -> Result<Self, InstallError> {
        let mut change = Self::none(path, receipts)?;
        change.after = change.edited(&add, &change.before)?;
        if change.edited(&remove, &change.before)? == change.before {
            let removed = change.edited(&remove, &change.after)?;
            change.receipt = match &change.before {
                Some(original) if removed != change.before => Some(Receipt {
                    version: RECEIPT_VERSION,
                    removed,
                    original: original.clone(),
                }),
                _ => None,
            };
        }
        Ok(change)
    }

    pub(super) fn removing(
        path: &str,
        receipts: &str,
        remove: impl Fn(FileText) -> Edited,
    ) -> Result<Self, InstallError> {
        let mut change = Self::none(path, receipts)?;
        change.after = change.edited(&remove, &change.before)?;
        if let Some(receipt) = change
            .receipt
            .take()
            .filter(|receipt| receipt.removed == change.after)
            && !change.is_empty()
        {
            change.after = Some(receipt.original);
        }
        Ok(change)
    }

    fn edited(
        &self,
        edit: &impl Fn(FileText) -> Edited,
        text: &Option<String>,
    ) -> Result<Option<String>, InstallError> {
        edit(text.as_deref()).map_err(|cause| InstallError::Refused {
            path: self.path.clone(),
            cause,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.before == self.after
    }

    pub fn diff(&self) -> String {
        let [before, after] =
            [&self.before, &self.after].map(|text| text.as_deref().unwrap_or_default());
        similar::TextDiff::from_lines(before, after)
            .unified_diff()
            .header(&self.path, &self.path)
            .to_string()
    }

    pub fn apply(&self) -> Result<(), InstallError> {
        if self.is_empty() {
            return Ok(());
        }
        let failed = |path: &Path| {
            let path = path.display().to_string();
            move |cause| InstallError::Write { path, cause }
        };
        if let Some(receipt) = &self.receipt {
            let json = serde_json::to_string(receipt).expect("a receipt is plain data");
            replace(&self.receipt_path, &json, Readers::Owner)
                .map_err(failed(&self.receipt_path))?;
        }
        let file = through_links(Path::new(&self.path));
        match &self.after {
            Some(text) => replace(&file, text, Readers::Usual),
            None => delete(&file),
        }
        .map_err(failed(&file))?;
        if self.receipt.is_none() {
            // There is seldom one, and a stale one is never used.
            fs::remove_file(&self.receipt_path).ok();
        }
        Ok(())
    }
}

/// The file that a link leads to, even if that does not exist yet. Reading has already failed on a loop.
fn through_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    iter::successors(Some(path.to_owned()), follow)
        .last()
        .unwrap_or_default()
}

fn replace(file: &Path, text: &str, readers: Readers) -> io::Result<()> {
    if fs::metadata(file).is_ok_and(|old| old.permissions().readonly()) {
        return Err(io::Error::new(
            ErrorKind::PermissionDenied,
            "it is read-only",
        ));
    }
    files::replace(file, text.as_bytes(), readers)
}

/// Also removes the host's folders, such as `.github/hooks`, if the file was all that they held.
fn delete(file: &Path) -> io::Result<()> {
    fs::remove_file(file)?;
    let is_hosts = |folder: &&Path| {
        folder
            .file_name()
            .is_some_and(|name| name == "hooks" || name.as_encoded_bytes().starts_with(b"."))
    };
    file.ancestors()
        .skip(1)
        .take(2)
        .take_while(is_hosts)
        .try_for_each(fs::remove_dir)
        .ok();
    Ok(())
}

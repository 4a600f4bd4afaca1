//! Rule files on the disk: which a folder holds, their text, and the last version of each that was not broken.

use std::{fs, io};

use super::files::{self, Readers, is_missing};
use super::folders::{Folders, name_for};
use crate::language::{self, MAX_FILE_BYTES, Source};

/// The names of the packs in a folder, sorted. Editors' hidden files are left out.
pub fn pack_names(folder: &str) -> io::Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if is_missing(&error) => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut names = Vec::new();
    for entry in entries {
        let name = entry?.file_name();
        names.extend(
            name.to_string_lossy()
                .strip_suffix(".toml")
                .filter(|name| !name.starts_with('.'))
                .map(str::to_owned),
        );
    }
    names.sort();
    Ok(names)
}

/// The text of a rule file, or why it has none.
pub fn read_text(file: &str) -> Result<String, String> {
    read_as_saved(file).map(|text| with_plain_line_ends(&text))
}

/// TOML would keep a `\r` inside a long string.
pub fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// Like [`read_text`], but with the file's own line ends, for a command that will write it back.
pub fn read_as_saved(file: &str) -> Result<String, String> {
    let found = fs::metadata(file).map_err(|error| error.to_string())?;
    if !found.is_file() {
        return Err("it is not a regular file".into());
    }
    if found.len() > MAX_FILE_BYTES {
        return Err(format!("it is larger than {} MB", MAX_FILE_BYTES >> 20));
    }
    fs::read_to_string(file).map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData => "it is not UTF-8 text; save it as UTF-8".into(),
        _ => error.to_string(),
    })
}

/// What stands in for the broken parts of one file. It decides verdicts, so it is kept with the state.
pub(super) struct LastGood {
    path: Option<String>,
    pub text: Option<String>,
}

impl LastGood {
    pub fn of(folders: &Folders, file: &str) -> Self {
        let path = folders
            .state(&format!("last-good/{}.toml", name_for(file)))
            .ok();
        Self {
            text: path.as_ref().and_then(|path| fs::read_to_string(path).ok()),
            path,
        }
    }

    /// Reads what [`read_text`] gave. A broken version is filled in from this one, and a sound one takes its place.
    pub fn read_newer(&mut self, text: &Result<String, String>) -> Source {
        let mut source = match text {
            Ok(text) => language::read(text),
            Err(why) => Source::unreadable(why.clone()),
        };
        if let (Ok(text), None) = (text, &source.breakage) {
            self.keep(text);
        } else if let Some(good) = self
            .text
            .as_deref()
            .map(language::read)
            .filter(|good| good.breakage.is_none())
        {
            source.fall_back_on(good);
        }
        source
    }

    fn keep(&mut self, text: &str) {
        if let Some(path) = &self.path
            && self.text.as_deref() != Some(text)
            && files::replace(path, text.as_bytes(), Readers::Owner).is_ok()
        {
            self.text = Some(text.to_owned());
        }
    }
}

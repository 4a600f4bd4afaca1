//! Writing files so that nothing is lost or torn, with mode 0600 for our own files.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::de::IgnoredAny;

use crate::model::{DiskError, Failure};

#[derive(Clone, Copy, PartialEq)]
pub enum Readers {
    Owner,
    /// Whoever the user's umask allows.
    Usual,
}

#[cfg(unix)]
impl Readers {
    fn mode(self, full: u32) -> u32 {
        if self == Self::Owner {
            full & 0o700
        } else {
            full
        }
    }
}

/// Words an I/O error as `cannot VERB PATH: why`.
pub fn failure<'a>(verb: &'static str, path: &'a str) -> impl Fn(io::Error) -> Failure + 'a {
    move |error| {
        DiskError::Io {
            verb,
            path: path.to_owned(),
            why: error.to_string(),
        }
        .into()
    }
}

pub fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

#[cfg_attr(not(unix), expect(unused_variables, reason = "only Unix has modes"))]
pub fn make_folder(folder: &Path, readers: Readers) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, readers.mode(0o777));
    builder.recursive(true).create(folder)
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Creates the file, and the folders above it, if they are missing.
pub fn open(
    path: impl AsRef<Path>,
    options: &mut OpenOptions,
    readers: Readers,
) -> io::Result<File> {
    let path = path.as_ref();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, readers.mode(0o666));
    match options.create(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            make_folder(folder_of(path), readers).and_then(|()| options.open(path))
        }
        opened => opened,
    }
}

/// Readers see the old content or the new, never a part. A link stays a link, and a file keeps its permissions.
pub fn replace(path: impl AsRef<Path>, content: &[u8], readers: Readers) -> io::Result<()> {
    let path = fs::canonicalize(&path).unwrap_or_else(|_| path.as_ref().to_owned());
    make_folder(folder_of(&path), readers)?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(
        readers.mode(0o666),
    ));
    let mut draft = builder
        .prefix(".hookrules-")
        .tempfile_in(folder_of(&path))?;
    if let Ok(existing) = fs::metadata(&path) {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.write_all(content)?;
    draft
        .persist(&path)
        .map(drop)
        .map_err(|failed| failed.error)
}

/// An open file that no other hook appends to meanwhile.
pub struct Appender {
    file: File,
    pub length: u64,
}

impl Appender {
    pub fn open(path: &str, readers: Readers) -> io::Result<Self> {
        let file = open(path, OpenOptions::new().read(true).append(true), readers)?;
        file.lock()?;
        Ok(Self {
            length: file.metadata()?.len(),
            file,
        })
    }

    /// Like [`Self::open`], but first calls `rotate` to move the file away if `more` bytes would take it past `max_size`.
    pub fn open_within(
        path: &str,
        more: usize,
        max_size: u64,
        rotate: impl Fn() -> io::Result<()>,
    ) -> io::Result<Self> {
        let is_full = |length: u64| length > 0 && length + more as u64 > max_size;
        loop {
            let appender = Self::open(path, Readers::Owner)?;
            if !is_full(appender.length) {
                return Ok(appender);
            }
            // Another hook may have moved it while we waited for the lock.
            if fs::metadata(path).is_ok_and(|now| now.len() == appender.length) {
                rotate()?;
            }
        }
    }

    /// All of the text is added, or none of it.
    pub fn add_text(mut self, text: &str) -> io::Result<()> {
        self.file
            .write_all(text.as_bytes())
            .inspect_err(|_| drop(self.file.set_len(self.length)))
    }

    /// Starts a new line first, if the file does not end with one.
    pub fn add_lines(mut self, lines: &str) -> io::Result<()> {
        if self.ends_line()? {
            self.add_text(lines)
        } else {
            self.add_text(&format!("\n{lines}"))
        }
    }

    /// Like [`Self::add_lines`], but first drops the half of a JSON row that a killed hook left, at which `jq` would stop.
    pub fn add_json_rows(mut self, rows: &str) -> io::Result<()> {
        if self.ends_line()? {
            return self.add_text(rows);
        }
        self.file.rewind()?;
        let last = BufReader::new(&self.file)
            .split(b'\n')
            .try_fold(Vec::new(), |_, line| line)?;
        if last.starts_with(b"{\"")
            && serde_json::from_slice::<IgnoredAny>(&last).is_err_and(|error| error.is_eof())
        {
            self.length -= last.len() as u64;
            self.file.set_len(self.length)?;
        }
        self.add_lines(rows)
    }

    fn ends_line(&mut self) -> io::Result<bool> {
        let mut last = *b"\n";
        if self.length > 0 {
            self.file.seek(SeekFrom::End(-1))?;
            self.file.read_exact(&mut last)?;
        }
        Ok(last == *b"\n")
    }
}

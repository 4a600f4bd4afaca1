//! Reading a folder of rule files, through a cache of their compiled form.
//!
//! The cache may always be thrown away: one that is damaged, stale or cannot be written changes no verdict. So the
//! last good version of each file, which does decide verdicts, is kept with the state instead.

use std::fs::{self, Metadata};
use std::io;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::clock;
use super::files::{self, Readers, is_missing};
use super::folders::{Folders, name_for};
use crate::language::{self, MAX_FILE_BYTES, Pack, Source};
use crate::model::{Seconds, path};

/// A file can change twice within one tick of the disk's clock, so a stamp this young proves nothing.
const SETTLING_TIME: Seconds = 2.0;

#[derive(Clone, Copy, Serialize, Deserialize, PartialEq)]
struct Entry<'a> {
    name: &'a str,
    /// `None` if it was too young to rely on, or the file is broken.
    stamp: Option<Stamp>,
    /// Of the file's text, and of the last good version that stands in for it.
    text_hash: u64,
    compiled: &'a [u8],
}

#[derive(Clone, Copy, Serialize, Deserialize, PartialEq)]
struct Stamp {
    size: u64,
    modified: Seconds,
    changed: Seconds,
    inode: u64,
}

impl Stamp {
    fn of(file: &Metadata) -> Self {
        let modified = file.modified().map_or(0.0, clock::seconds);
        #[cfg(unix)]
        let (changed, inode) = {
            use std::os::unix::fs::MetadataExt;
            (file.ctime() as Seconds + file.ctime_nsec() as Seconds / 1e9, file.ino())
        };
        #[cfg(not(unix))]
        let (changed, inode) = (modified, 0);
        Self { size: file.len(), modified, changed, inode }
    }
}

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
            name.to_string_lossy().strip_suffix(".toml").filter(|name| !name.starts_with('.')).map(str::to_owned),
        );
    }
    names.sort();
    Ok(names)
}

/// The text of a rule file, or why it has none. Line ends are `\n`, since TOML would keep a `\r` inside a long string.
pub fn read_text(file: &str) -> Result<String, String> {
    match fs::metadata(file).map_err(|error| error.to_string())? {
        found if !found.is_file() => Err("it is not a regular file".into()),
        found if found.len() > MAX_FILE_BYTES => Err(format!("it is larger than {} MB", MAX_FILE_BYTES >> 20)),
        _ => fs::read_to_string(file).map(|text| text.replace("\r\n", "\n")).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => "it is not UTF-8 text; save it as UTF-8".into(),
            _ => error.to_string(),
        }),
    }
}

/// The bytes are leaked: a policy is loaded once, and lasts as long as the process.
pub fn packs(folders: &Folders, folder: &str) -> Vec<Pack<'static>> {
    let names = match pack_names(folder) {
        Ok(names) if names.is_empty() => return Vec::new(),
        Ok(names) => names,
        Err(error) => return Vec::from_iter(Pack::open(compile("*", &Source::unreadable(error.to_string()))).ok()),
    };
    let cache_file = folders.cache.as_ref().map(|cache| path::join(cache, &name_for(folder)));
    let cached = cache_file.as_deref().and_then(read_cache).unwrap_or_default();
    let entry = |name| {
        refresh(folders, folder, name, cached.binary_search_by_key(&name, |it| it.name).ok().map(|at| cached[at]))
    };
    let entries: Vec<_> = names.iter().map(|name| entry(name.as_str())).collect();
    let is_same =
        |(new, old): (&Entry, &Entry)| (new.name, new.stamp, new.text_hash) == (old.name, old.stamp, old.text_hash);
    if let Some(cache_file) =
        cache_file.filter(|_| entries.len() != cached.len() || !entries.iter().zip(&cached).all(is_same))
    {
        write_cache(&cache_file, &entries);
    }
    entries.iter().filter_map(|entry| Pack::open(entry.compiled).ok()).collect()
}

fn refresh(folders: &Folders, folder: &str, name: &str, cached: Option<Entry<'static>>) -> Entry<'static> {
    let file = format!("{folder}/{name}.toml");
    let stamp = fs::metadata(&file).ok().map(|found| Stamp::of(&found));
    if let Some(cached) = cached.filter(|cached| stamp.is_some() && cached.stamp == stamp) {
        return cached;
    }
    let text = read_text(&file);
    let last_good = folders.state(&format!("last-good/{}.toml", name_for(&file))).ok();
    let good_text = last_good.as_ref().and_then(|last_good| fs::read_to_string(last_good).ok());
    let text_hash = |good: Option<&str>| {
        let (Ok(text) | Err(text)) = &text;
        xxh3_64_with_seed(text.as_bytes(), good.map_or(0, |good| xxh3_64(good.as_bytes())))
    };
    let mut hash = text_hash(good_text.as_deref());
    let compiled =
        cached.filter(|cached| cached.text_hash == hash).map(|cached| cached.compiled).unwrap_or_else(|| {
            let mut source = text.as_deref().map_or_else(|why| Source::unreadable(why.clone()), language::read);
            if source.breakage.is_some() {
                let good = good_text.as_deref().map(language::read).filter(|good| good.breakage.is_none());
                good.into_iter().for_each(|good| source.fall_back_on(good));
            } else if let (Ok(text), Some(last_good)) = (&text, &last_good)
                && (good_text.as_ref() == Some(text)
                    || files::replace(last_good, text.as_bytes(), Readers::Owner).is_ok())
            {
                hash = text_hash(Some(text));
            }
            compile(name, &source)
        });
    let is_whole = Pack::open(compiled).is_ok_and(|pack| pack.breakage.is_none());
    let stamp =
        stamp.filter(|stamp| is_whole && (clock::now() - stamp.changed.max(stamp.modified)).abs() > SETTLING_TIME);
    Entry { name: name.to_owned().leak(), stamp, text_hash: hash, compiled }
}

pub fn compile(name: &str, source: &Source) -> &'static [u8] {
    language::compile(name, source).expect("rules are plain data").leak()
}

/// Covers the build's identity too, so that a cache from another version reads as damaged.
fn checksum(body: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(body, xxh3_64(env!("HOOKRULES_FORMAT").as_bytes())).to_le_bytes()
}

fn read_cache(file: &str) -> Option<Vec<Entry<'static>>> {
    let (body, sum) = fs::read(file).ok()?.leak().split_last_chunk()?;
    postcard::from_bytes(body).ok().filter(|_| *sum == checksum(body))
}

fn write_cache(file: &str, entries: &[Entry]) {
    if let Ok(mut body) = postcard::to_stdvec(entries) {
        body.extend(checksum(&body));
        // Without a cache the next event is slower, and no less right.
        drop(files::replace(file, &body, Readers::Owner));
    }
}

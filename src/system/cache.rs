//! Reading a folder of rule files, through a cache of their compiled form.
//!
//! The cache may always be thrown away: one that is damaged, stale or cannot be written changes no verdict.

use std::fs::{self, Metadata};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::clock;
use super::files::{self, Readers};
use super::folders::{Folders, name_for};
use super::rule_files::{LastGood, pack_names, read_text};
use crate::language::{self, Pack, Source};
use crate::model::{Seconds, path};

/// A file can change twice within one tick of the disk's clock, so a stamp this young proves nothing.
const SETTLING_TIME: Seconds = 2.0;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct CacheEntry<'a> {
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
            (
                file.ctime() as Seconds + file.ctime_nsec() as Seconds / 1e9,
                file.ino(),
            )
        };
        #[cfg(not(unix))]
        let (changed, inode) = (modified, 0);
        Self {
            size: file.len(),
            modified,
            changed,
            inode,
        }
    }

    fn has_settled(&self) -> bool {
        (clock::now() - self.changed.max(self.modified)).abs() > SETTLING_TIME
    }
}

/// The bytes are leaked: a policy is loaded once, and lasts as long as the process.
pub fn packs(folders: &Folders, folder: &str) -> Vec<Pack<'static>> {
    let names = match pack_names(folder) {
        Ok(names) if names.is_empty() => return Vec::new(),
        Ok(names) => names,
        Err(error) => {
            return Vec::from_iter(
                Pack::open(compile("*", &Source::unreadable(error.to_string()))).ok(),
            );
        }
    };
    let cache_file = folders
        .cache
        .as_ref()
        .map(|cache| path::join(cache, &name_for(folder)));
    let cached = cache_file
        .as_deref()
        .and_then(read_cache)
        .unwrap_or_default();
    let entry = |name| {
        refresh(
            folders,
            folder,
            name,
            cached
                .binary_search_by_key(&name, |it| it.name)
                .ok()
                .map(|at| cached[at]),
        )
    };
    let entries: Vec<_> = names.iter().map(|name| entry(name.as_str())).collect();
    let is_same = |(new, old): (&CacheEntry, &CacheEntry)| {
        (new.name, new.stamp, new.text_hash) == (old.name, old.stamp, old.text_hash)
    };
    let is_current = entries.len() == cached.len() && entries.iter().zip(&cached).all(is_same);
    if !is_current && let Some(cache_file) = cache_file {
        write_cache(&cache_file, &entries);
    }
    entries
        .iter()
        .filter_map(|entry| Pack::open(entry.compiled).ok())
        .collect()
}

fn refresh(
    folders: &Folders,
    folder: &str,
    name: &str,
    cached: Option<CacheEntry<'static>>,
) -> CacheEntry<'static> {
    let file = format!("{folder}/{name}.toml");
    let stamp = fs::metadata(&file).ok().map(|found| Stamp::of(&found));
    if let Some(cached) = cached.filter(|cached| stamp.is_some() && cached.stamp == stamp) {
        return cached;
    }
    let text = read_text(&file);
    let mut last_good = LastGood::of(folders, &file);
    let (compiled, text_hash) = match cached {
        Some(cached) if cached.text_hash == hash_of(&text, &last_good) => {
            (cached.compiled, cached.text_hash)
        }
        _ => {
            let source = last_good.read_newer(&text);
            (compile(name, &source), hash_of(&text, &last_good))
        }
    };
    let is_whole = Pack::open(compiled).is_ok_and(|pack| pack.breakage.is_none());
    let stamp = stamp.filter(|stamp| is_whole && stamp.has_settled());
    CacheEntry {
        name: name.to_owned().leak(),
        stamp,
        text_hash,
        compiled,
    }
}

fn hash_of(text: &Result<String, String>, last_good: &LastGood) -> u64 {
    let (Ok(text) | Err(text)) = text;
    xxh3_64_with_seed(
        text.as_bytes(),
        last_good
            .text
            .as_ref()
            .map_or(0, |good| xxh3_64(good.as_bytes())),
    )
}

pub fn compile(name: &str, source: &Source) -> &'static [u8] {
    language::compile(name, source)
        .expect("rules are plain data")
        .leak()
}

/// Covers the build's identity too, so that a cache from another version reads as damaged.
fn checksum(body: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(body, xxh3_64(env!("HOOKRULES_FORMAT").as_bytes())).to_le_bytes()
}

fn read_cache(file: &str) -> Option<Vec<CacheEntry<'static>>> {
    let (body, sum) = fs::read(file).ok()?.leak().split_last_chunk()?;
    if *sum != checksum(body) {
        return None;
    }
    postcard::from_bytes(body).ok()
}

fn write_cache(file: &str, entries: &[CacheEntry]) {
    if let Ok(mut body) = postcard::to_stdvec(entries) {
        body.extend(checksum(&body));
        // Without a cache the next event is slower, and no less right.
        drop(files::replace(file, &body, Readers::Owner));
    }
}

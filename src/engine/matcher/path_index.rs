//! Path globs prepared for being tried on very many files, as in `rm gen/*.js` or a replay.
//!
//! The guards hold hundreds of alternatives. Here each is spelt out once, with the set of the pairs of neighbouring
//! bytes in its fixed text. A path that lacks one of those pairs cannot match, which takes a few instructions to see.

use crate::model::Places;
use crate::pattern::{PathGlob, expand_braces};

pub struct PathIndex {
    /// Each alternative, with the pairs that a matching path must have.
    alternatives: Vec<(BytePairs, String)>,
}

impl PathIndex {
    /// Relative patterns start at `base`.
    pub fn new(patterns: &[String], base: &str, places: &Places) -> Self {
        let spelt_out = patterns.iter().flat_map(|pattern| expand_braces(pattern));
        let with_pairs =
            spelt_out.map(|pattern| (needed_pairs(&pattern, base, places), pattern.into_owned()));
        Self {
            alternatives: with_pairs.collect(),
        }
    }

    /// The alternatives that could match one of these names of a file, with or without regard to case.
    pub fn candidates<'a>(
        &self,
        names: impl Iterator<Item = &'a str>,
    ) -> impl Iterator<Item = &str> {
        let mut present = BytePairs::default();
        for name in names {
            if !name.is_ascii() {
                // Beyond ASCII, a letter can fold to an ASCII one, so nothing is ruled out.
                present = BytePairs([u64::MAX; 4]);
            }
            present.add(name);
        }
        let possible = self
            .alternatives
            .iter()
            .filter(move |(needed, _)| present.includes(needed));
        possible.map(|(_, pattern)| pattern.as_str())
    }
}

fn needed_pairs(pattern: &str, base: &str, places: &Places) -> BytePairs {
    let glob = PathGlob::new(pattern, base, places);
    let mut pairs = BytePairs::default();
    // On Windows, the folder can depend on the working folder's drive, which changes from one event to the next.
    if let Some(folder) = &glob.folder
        && !places.on_windows()
    {
        pairs.add(folder);
    }
    let before_any_class = glob.rest().split('[').next().unwrap_or_default();
    for fixed in before_any_class.split(['*', '?', '/', '\\']) {
        pairs.add(fixed);
    }
    pairs
}

/// A hashed set of the pairs of neighbouring ASCII bytes in some texts, in lower case.
#[derive(Clone, Copy, Default)]
struct BytePairs([u64; 4]);

impl BytePairs {
    fn add(&mut self, text: &str) {
        for pair in text.as_bytes().windows(2).filter(|pair| pair.is_ascii()) {
            let slot = (pair[0] | 0x20)
                .wrapping_mul(37)
                .wrapping_add(pair[1] | 0x20);
            self.0[usize::from(slot / 64)] |= 1 << (slot % 64);
        }
    }

    fn includes(&self, other: &Self) -> bool {
        self.0
            .iter()
            .zip(other.0)
            .all(|(own, other)| other & !own == 0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn places() -> Places {
        Places {
            project: "/ab".into(),
            home: Some("/ba".into()),
            ..Places::default()
        }
    }

    #[test]
    fn alternatives_with_other_fixed_text_are_ruled_out() {
        let patterns = ["*.{pem,rs}", "~/keys/**", "src/**"].map(String::from);
        let index = PathIndex::new(&patterns, "/ab", &places());
        let candidates: Vec<_> = index.candidates(["/ab/src/main.rs"].into_iter()).collect();
        assert_eq!(candidates, ["*.rs", "src/**"]);
    }

    proptest! {
        #[test]
        fn no_match_is_ruled_out(
            pattern in r"(~/|\./|\.\./|/)?(\.?[abAk]{1,2}|[/*?]|\*\*/|/\*\*|\{ab,b\}|\[ab\]){0,4}",
            path in "(/ab|/ba)(/\\.?[abA\u{212a}]{1,3}){0,2}",
            is_folder: bool,
            ignore_case: bool,
        ) {
            let places = places();
            let fits = |one: &str| PathGlob::new(one, "/ab", &places).matches(&path, is_folder, ignore_case);
            let index = PathIndex::new(std::slice::from_ref(&pattern), "/ab", &places);
            let indexed = index.candidates([&*path].into_iter()).any(fits);
            prop_assert_eq!(indexed, expand_braces(&pattern).iter().any(|one| fits(one)));
        }
    }
}

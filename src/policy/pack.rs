//! One compiled rule file in its layer, and one rule of it.

use std::sync::Arc;

use super::layer::{Origin, Rank, Trust};
use crate::language::{Level, Pack, RuleRow, TrustPart};

pub struct LoadedPack {
    pub pack: Pack<'static>,
    pub origin: Arc<Origin>,
    pub on: bool,
}

/// A rule that has not been decoded.
#[derive(Clone, Copy)]
pub struct Candidate<'p> {
    pub pack: &'p LoadedPack,
    pub row: RuleRow<'static>,
    pub(super) pack_index: usize,
}

impl Candidate<'_> {
    pub fn id(&self) -> String {
        [self.pack.pack.name, "/", self.row.id].concat()
    }

    /// Into [`Policy::packs`].
    pub fn pack_index(&self) -> usize {
        self.pack_index
    }

    pub fn is_trusted(&self) -> bool {
        self.pack.origin.trust.covers_hash(self.row.part)
    }
}

impl LoadedPack {
    /// Its file, or `None` if it is built in.
    pub fn file(&self) -> Option<String> {
        if self.origin.rank == Rank::BuiltIn {
            return None;
        }
        Some(format!("{}/{}.toml", self.origin.folder, self.pack.name))
    }

    /// True if it is on without a `[pack.NAME]` table.
    pub fn is_on_by_default(&self) -> bool {
        self.pack
            .on_by_default
            .unwrap_or(self.origin.rank != Rank::BuiltIn)
    }

    pub(super) fn trusts(&self, part: impl FnOnce() -> TrustPart) -> bool {
        self.origin.trust == Trust::Full
            || self.origin.trust.covers_hash(&part().hash(self.pack.name))
    }

    /// Only layers of at least this rank can override its rules.
    pub fn authority(&self) -> Rank {
        if self.pack.sealed && self.origin.rank == Rank::BuiltIn {
            Rank::User
        } else {
            self.origin.rank
        }
    }

    /// The labels of its parts that are not in force until they are trusted.
    pub fn suspended(&self) -> Vec<String> {
        if self.origin.trust == Trust::Full {
            return Vec::new();
        }
        let config = &self.pack.config;
        let lifts = config
            .levels
            .iter()
            .filter(|(_, level)| **level < Level::Ask);
        let mut parts: Vec<_> = lifts
            .map(|(key, level)| TrustPart::level(key, *level))
            .collect();
        for (name, settings) in &config.packs {
            parts.push(TrustPart::pack(name));
            parts.extend(
                settings
                    .iter()
                    .map(|(setting, value)| TrustPart::pack_setting(name, setting, value)),
            );
        }
        let is_suspended = |hash: &str| !self.origin.trust.covers_hash(hash);
        let parts = parts
            .into_iter()
            .filter(|part| is_suspended(&part.hash(self.pack.name)));
        let rules = self
            .pack
            .rows()
            .filter(|row| row.needs_trust && is_suspended(row.part));
        let tables = [
            ("[program]", self.pack.programs_part),
            ("[tool]", self.pack.tools_part),
        ];
        let tables = tables
            .into_iter()
            .filter(|(_, part)| !part.is_empty() && is_suspended(part));
        let labels = parts
            .map(|part| part.label)
            .chain(tables.map(|(label, _)| label.to_owned()));
        labels
            .chain(rules.map(|row| format!("[[rule]] {}", row.id)))
            .collect()
    }
}

//! Finding the rules, settings and tables of all the layers.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::layer::{Layer, Rank, Trust};
use super::level::{self, LevelEntry, Standing};
use super::pack::{Candidate, LoadedPack};
use super::programs::{DecodedTables, ProgramView};
use crate::language::{Json, Key, Level, Rule, TrustPart};
use crate::model::{EventKind, Failure, Fault, RuleError};

pub struct Policy {
    /// Highest layer first, and by name within a layer.
    pub packs: Vec<LoadedPack>,
    levels: Vec<LevelEntry>,
    rules: Mutex<BTreeMap<RuleKey, Arc<Rule>>>,
    programs: [DecodedTables; ProgramView::COUNT],
}

/// The index of a pack, and of a rule in it.
type RuleKey = (usize, usize);

impl Policy {
    /// Among layers of one rank, the earlier wins.
    pub fn new(mut layers: Vec<Layer>) -> Self {
        layers.sort_by_key(|layer| std::cmp::Reverse(layer.origin.rank));
        let mut packs = Vec::with_capacity(layers.iter().map(|layer| layer.packs.len()).sum());
        for Layer { origin, packs: own } in layers {
            let origin = Arc::new(origin);
            packs.extend(own.into_iter().map(|pack| LoadedPack {
                pack,
                origin: origin.clone(),
                on: false,
            }));
        }
        let mut policy = Self {
            packs,
            levels: Vec::new(),
            rules: Mutex::default(),

            programs: Default::default(),
        };
        for index in 0..policy.packs.len() {
            let pack = &policy.packs[index];
            let is_on = pack.is_on_by_default()
                || policy
                    .configuring(pack.pack.name, pack.authority())
                    .next()
                    .is_some();
            policy.packs[index].on = is_on;
        }
        policy.levels = level::entries(&policy.packs);
        policy
    }

    /// The files with a trusted `[pack.NAME]` table.
    fn configuring(&self, name: &str, authority: Rank) -> impl Iterator<Item = &LoadedPack> {
        self.packs.iter().filter(move |file| {
            file.origin.rank >= authority
                && file.pack.config.packs.contains_key(name)
                && file.trusts(|| TrustPart::pack(name))
        })
    }

    /// Every rule of every pack, on or off.
    pub fn all_rules(&self) -> impl Iterator<Item = Candidate<'_>> {
        self.rules_of(|_| true)
    }

    /// The rules of the packs that are on.
    pub fn rules(&self) -> impl Iterator<Item = Candidate<'_>> {
        self.rules_of(|pack| pack.on)
    }

    /// The rules that are on, less those that a level switches off.
    pub fn active_rules(&self) -> impl Iterator<Item = Candidate<'_>> {
        self.rules().filter(|rule| self.is_active(rule))
    }

    pub fn is_active(&self, rule: &Candidate) -> bool {
        rule.pack.on && self.standing(rule).level != Some(Level::Off)
    }

    /// The rules of the packs that are on that are filed under any of an event's keys.
    pub fn rules_under(
        &self,
        kind: EventKind,
        keys: &[Key],
    ) -> impl Iterator<Item = Candidate<'_>> {
        let packs = self
            .packs
            .iter()
            .enumerate()
            .filter(move |(_, pack)| pack.on && pack.pack.events.contains(kind));
        packs.flat_map(|(pack_index, pack)| {
            pack.pack.rows_under(keys).map(move |row| Candidate {
                pack,
                row,
                pack_index,
            })
        })
    }

    pub fn rules_of(
        &self,
        wanted: impl Fn(&LoadedPack) -> bool,
    ) -> impl Iterator<Item = Candidate<'_>> {
        self.packs
            .iter()
            .enumerate()
            .filter(move |(_, pack)| wanted(pack))
            .flat_map(|(pack_index, pack)| {
                pack.pack.rows().map(move |row| Candidate {
                    pack,
                    row,
                    pack_index,
                })
            })
    }

    /// Decoded once, so that its regexes are compiled once.
    pub fn rule(&self, candidate: &Candidate) -> Result<Arc<Rule>, Failure> {
        let mut rules = self.rules.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (candidate.pack_index, candidate.row.position());
        if let Some(rule) = rules.get(&key) {
            return Ok(rule.clone());
        }
        let rule = Arc::new(candidate.pack.pack.rule(&candidate.row)?);
        rules.insert(key, rule.clone());
        Ok(rule)
    }

    pub fn standing(&self, candidate: &Candidate) -> Standing {
        level::standing(&self.levels, candidate)
    }

    /// The values that `[pack.NAME]` tables give a setting, the winning one first: managed, project, then user.
    pub fn overrides(&self, pack: &str, setting: &str, authority: Rank) -> Vec<&Json> {
        let mut found: Vec<_> = self
            .configuring(pack, authority)
            .filter_map(|file| Some((file, file.pack.config.packs.get(pack)?.get(setting)?)))
            .filter(|(file, value)| file.trusts(|| TrustPart::pack_setting(pack, setting, value)))
            .collect();
        found.sort_by_key(|(file, _)| {
            (
                file.origin.rank != Rank::Managed,
                file.origin.rank != Rank::Project,
            )
        });
        found.into_iter().map(|(_, value)| value).collect()
    }

    /// The `[program]` and `[tool]` tables that a rule of this authority relies on: those of no lower layer.
    pub fn programs(&self, authority: Rank) -> ProgramView<'_> {
        ProgramView::new(&self.packs, &self.programs, authority)
    }

    /// The `secret_options` that trusted rule files add to the built-in ones.
    pub fn added_secret_options(&self) -> Vec<(String, String)> {
        let added = self
            .packs
            .iter()
            .filter(|file| file.on && file.origin.rank != Rank::BuiltIn);
        let trusted = added.filter(|file| file.origin.trust.covers_hash(file.pack.programs_part));
        trusted
            .flat_map(|file| file.pack.secret_options())
            .collect()
    }

    /// False only if every built-in rule that is on by default surely works as it does with no rule files at all.
    pub fn may_weaken_default_rules(&self) -> bool {
        let is_default_pack = |name: &str| {
            let mut packs = self.packs.iter();
            packs.any(|it| {
                it.origin.rank == Rank::BuiltIn && it.is_on_by_default() && it.pack.name == name
            })
        };
        let may_weaken = |file: &LoadedPack| {
            let pack = &file.pack;
            !pack.config.levels.is_empty()
                || pack.config.packs.keys().any(|name| is_default_pack(name))
                || pack.rows().any(|row| row.exempts)
                || !pack.tools_part.is_empty()
        };
        let mut added = self.packs.iter().filter(|file| {
            file.origin.rank != Rank::BuiltIn || (file.on && !file.is_on_by_default())
        });
        added.any(may_weaken)
    }

    /// A broken file that may hide a guard and has nothing to stand in for it. One that was never trusted is skipped.
    pub fn broken_guard(&self) -> Option<&LoadedPack> {
        self.packs.iter().find(|file| {
            let hides_guard = file
                .pack
                .breakage
                .as_ref()
                .is_some_and(|it| it.may_hide_guard && !it.has_stand_in);
            hides_guard && file.origin.trust != Trust::None
        })
    }

    /// Whatever keeps part of a rule file from working.
    pub fn faults(&self) -> Vec<Fault> {
        let mut faults = Vec::new();
        for pack in self
            .packs
            .iter()
            .filter(|pack| pack.origin.rank != Rank::BuiltIn)
        {
            let mut fault =
                |message: String| faults.push(Fault::new(pack.file().unwrap_or_default(), message));
            if let Some(breakage) = &pack.pack.breakage {
                let state = if breakage.has_stand_in {
                    "Its last good version stays in force"
                } else {
                    "That part is not in force"
                };
                fault(format!(
                    "{}. {state}; run `hookrules lint`",
                    breakage.summary
                ));
            }
            for (name, settings) in &pack.pack.config.packs {
                let named: Vec<_> = self
                    .packs
                    .iter()
                    .filter(|other| other.pack.name == name)
                    .collect();
                let is_unknown = |setting: &&String| {
                    named
                        .iter()
                        .all(|other| other.pack.setting(setting).is_none())
                };
                if named.is_empty() {
                    fault(format!("there is no pack `{name}`; run `hookrules lint`"));
                } else if let Some(setting) = settings.keys().find(is_unknown) {
                    fault(format!(
                        "the pack `{name}` has no setting `{setting}`; run `hookrules lint`"
                    ));
                }
            }
            let parts = pack.suspended();
            if !parts.is_empty() {
                faults.push(Fault::of(
                    pack.file().unwrap_or_default(),
                    RuleError::AwaitsTrust { parts },
                ));
            }
        }
        faults
    }
}

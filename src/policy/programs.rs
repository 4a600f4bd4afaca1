//! The `[program]` tables of every layer that may speak for a rule, added together.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::{LoadedPack, Policy, Rank};
use crate::model::{Program, Programs};

/// Names that no table has are not kept, so this is bounded by the rule files.
pub(super) type Memo = [Mutex<BTreeMap<String, Arc<Program>>>; ProgramView::COUNT];

pub struct ProgramView<'p> {
    policy: &'p Policy,
    /// Tables of a lower rank are left out, other than the built-in ones.
    lowest: Rank,
}

impl<'p> ProgramView<'p> {
    pub const COUNT: usize = Rank::Managed as usize + 1;

    pub(super) fn new(policy: &'p Policy, authority: Rank) -> Self {
        let is_left_out = |file: &LoadedPack| {
            (Rank::Project..authority).contains(&file.origin.rank) && teaches(file)
        };
        // Usually nothing is left out, and then every rule shares one view and one analysis.
        let lowest = if authority > Rank::Project && policy.packs.iter().any(is_left_out) {
            authority
        } else {
            Rank::BuiltIn
        };
        Self { policy, lowest }
    }

    /// Below [`Self::COUNT`]. Two views with the same index know the same programs.
    pub fn index(&self) -> usize {
        self.lowest as usize
    }
}

fn teaches(file: &LoadedPack) -> bool {
    file.on
        && !file.pack.programs_part.is_empty()
        && file.origin.trust.covers_hash(file.pack.programs_part)
}

impl Programs for ProgramView<'_> {
    fn get(&self, name: &str) -> Option<Arc<Program>> {
        let mut memo = self.policy.programs[self.index()]
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(program) = memo.get(name) {
            return Some(program.clone());
        }
        let speaks = |file: &&LoadedPack| {
            file.origin.rank >= self.lowest || file.origin.rank == Rank::BuiltIn
        };
        let files = self
            .policy
            .packs
            .iter()
            .rev()
            .filter(speaks)
            .filter(|file| teaches(file));
        let program = Arc::new(files.filter_map(|file| file.pack.program(name)).reduce(
            |mut lower, higher| {
                lower.extend(higher);
                lower
            },
        )?);
        memo.insert(name.to_owned(), program.clone());
        Some(program)
    }
}

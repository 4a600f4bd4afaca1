//! What a program's words mean: the `[program]` tables of rule files.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What the options and operands of a program, or of one of its subcommands, mean.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Program {
    /// The role of each option, by its spellings: `"-f|--force" = "flag"`.
    pub options: BTreeMap<String, String>,
    /// The role of each operand in turn.
    pub operands: Vec<String>,
}

impl Program {
    /// Adds what another rule file says about the same program; `other` wins where they differ.
    pub fn extend(&mut self, other: Self) {
        self.options.extend(other.options);
        if !other.operands.is_empty() {
            self.operands = other.operands;
        }
    }
}

pub trait Programs {
    /// The entry for exactly this name, such as `git` or `git push`, without what it inherits.
    ///
    /// In a table's name, `|` separates alternatives for one word. Every leading part of a declared name has an
    /// entry, if only an empty one, so a reader can descend word by word.
    fn get(&self, name: &str) -> Option<Arc<Program>>;
}

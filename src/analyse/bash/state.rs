//! What a shell remembers from one command to the next.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::analyse::analysis::Context;
use crate::model::Word;

/// The most folders that the shell is taken to be possibly in.
const MAX_FALLBACKS: usize = 4;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variable {
    /// One, unless it is an array or has been unset.
    pub values: Rc<Vec<Word>>,
    pub exported: bool,
}

#[derive(Clone, Default)]
pub struct State {
    /// Its `env` is filled in for each command.
    pub context: Context,
    /// Shared until changed, as every subshell and branch takes a copy.
    pub variables: Rc<BTreeMap<String, Variable>>,
    /// `$0`, `$1` and so on, if they are known.
    pub parameters: Option<Rc<Vec<Word>>>,
    /// Where the shell is instead if the last statement failed, as it would on a `cd` to a missing folder.
    pub if_failed: Vec<String>,
    /// Where it may be instead, because it went on whether a `cd` failed or not.
    pub fallbacks: Vec<String>,
    /// The folder that `cd -` goes back to.
    pub previous: Option<String>,
    /// The folders that `popd` goes back to.
    pub pushed: Vec<Option<String>>,
    pub exits_on_error: bool,
    pub pipefail: bool,
}

impl State {
    pub fn new(mut context: Context, parameters: Option<&[Word]>) -> Self {
        let exported = |(name, value)| {
            (
                name,
                Variable {
                    values: Rc::new(vec![value]),
                    exported: true,
                },
            )
        };
        let variables = Rc::new(
            std::mem::take(&mut context.env)
                .into_iter()
                .map(exported)
                .collect(),
        );
        Self {
            context,
            variables,
            parameters: parameters.map(|words| Rc::new(words.to_vec())),
            ..Self::default()
        }
    }

    pub fn add_fallbacks(&mut self, folders: impl IntoIterator<Item = String>) {
        for folder in folders {
            let is_new =
                Some(&folder) != self.context.cwd.as_ref() && !self.fallbacks.contains(&folder);
            if is_new && self.fallbacks.len() < MAX_FALLBACKS {
                self.fallbacks.push(folder);
            }
        }
    }

    /// The shell goes on, whether the last statement failed or not.
    pub fn go_on(&mut self) {
        let if_failed = std::mem::take(&mut self.if_failed);
        self.add_fallbacks(if_failed);
    }

    /// The shell is in this state or in `other`: what they disagree on is no longer known.
    pub fn merge(&mut self, other: Self) {
        if !Rc::ptr_eq(&self.variables, &other.variables) {
            let own = Rc::make_mut(&mut self.variables);
            for (name, theirs) in other.variables.iter() {
                let variable = own.entry(name.clone()).or_insert_with(|| theirs.clone());
                if !Rc::ptr_eq(&variable.values, &theirs.values) && variable.values != theirs.values
                {
                    variable.values = Rc::new(vec![Word::unknown(format!("${{{name}}}"))]);
                }
            }
        }
        if self.parameters != other.parameters {
            self.parameters = None;
        }
        if other.context.cwd.is_none() {
            let known = self.context.cwd.take();
            self.add_fallbacks(known);
        }
        self.add_fallbacks(
            other
                .context
                .cwd
                .into_iter()
                .chain(other.fallbacks)
                .chain(other.if_failed),
        );
    }
}

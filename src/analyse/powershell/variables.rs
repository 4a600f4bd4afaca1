//! A shell's variables, and the scopes of its branches, functions and script blocks.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Shell;
use super::binding::Given;
use super::flow::Flow;
use super::tree::Script;
use super::values::{Item, Value, known, size, unknown};
use crate::analyse::analysis::joined;
use crate::analyse::limits;
use crate::model::Word;

/// Stands for what a variable holds, where that is not known.
pub fn hidden(name: &str) -> Value {
    vec![Item::Text(Word::unknown(format!("${name}")))]
}

impl Shell<'_, '_> {
    pub fn variable(&mut self, name: &str) -> Value {
        let set = self.variables.get(name).or_else(|| {
            let mut exported = self.exported().take(if name.starts_with("env:") {
                limits::TURNS
            } else {
                0
            });
            exported
                .find(|(other, _)| other.eq_ignore_ascii_case(name))
                .map(|(_, value)| value)
        });
        let value = match (set, name) {
            (Some(value), _) => value.clone(),
            (_, "null") => Vec::new(),
            (_, "true" | "false") => known(name),
            _ => self.inherited(name).map_or_else(|| hidden(name), known),
        };
        if self.analysis.spend(size(&value)) {
            value
        } else {
            unknown()
        }
    }

    /// What the shell holds before the line runs.
    fn inherited(&self, name: &str) -> Option<String> {
        let (world, places) = (self.analysis.world, self.analysis.places);
        let home = || {
            if self.context.remote {
                Some("~".to_owned())
            } else {
                places.home.clone()
            }
        };
        match name.strip_prefix("env:") {
            Some(name)
                if ["HOME", "USERPROFILE"]
                    .iter()
                    .any(|it| name.eq_ignore_ascii_case(it)) =>
            {
                home()
            }
            Some(_) if self.context.remote => None,
            Some(name) => world.env(name).or_else(|| world.env(&name.to_uppercase())),
            None if name == "home" => home(),
            None if name == "pwd" => self.context.cwd.clone(),
            None => None,
        }
    }

    fn exported(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.variables.range("env:".to_owned().."env;".to_owned())
    }

    /// The variables that the line has set for the programs that it runs.
    pub fn environment(&self) -> Vec<(String, Word)> {
        let text = |value: &Value| joined(value.iter().filter_map(Item::word), " ");
        self.exported()
            .map(|(name, value)| (name["env:".len()..].to_owned(), text(value)))
            .collect()
    }

    pub fn set(&mut self, name: &str, value: Value) {
        let before = self.variables.insert(name.to_owned(), value);
        if let Some(scope) = self.scopes.last_mut() {
            scope.entry(name.to_owned()).or_insert(before);
        }
    }

    /// Returns what the variables that `work` set held before.
    fn scoped<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> T,
    ) -> (T, BTreeMap<String, Option<Value>>) {
        self.scopes.push(BTreeMap::new());
        let result = work(self);
        (result, self.scopes.pop().unwrap_or_default())
    }

    /// Follows what may not run: a variable that it changes is no longer known, and the shell may be where it was.
    pub fn branch(&mut self, work: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let (cwd, reveals) = (
            self.context.cwd.clone(),
            std::mem::take(&mut self.context.reveals),
        );
        let (flow, changed) = self.scoped(work);
        for (name, before) in changed {
            let mut after = self.variables.remove(&name).unwrap_or_default();
            if let Some(before) = before {
                let words = before.iter().map(Item::word);
                if !before.is_empty() && words.ne(after.iter().map(Item::word)) {
                    after = hidden(&name);
                }
                self.variables.insert(name.clone(), before);
            }
            self.set(&name, after);
        }
        if self.context.cwd != cwd {
            self.fallback = cwd.or(self.fallback.take());
        }
        self.context.reveals = reveals;
        Flow {
            succeeded: None,
            ..flow
        }
    }

    /// Runs a function or script block, unless it is already running. `input` becomes `$_`.
    pub fn call(
        &mut self,
        script: &Rc<Script>,
        arguments: Vec<Given>,
        input: Option<Value>,
        keeps: bool,
    ) -> Flow {
        if self
            .running
            .iter()
            .any(|running| Rc::ptr_eq(running, script))
        {
            return Flow::default();
        }
        self.running.push(Rc::clone(script));
        let (flow, changed) = self.scoped(|shell| {
            shell.set_parameters(script, arguments);
            if let Some(input) = input {
                shell.set("_", input);
            }
            shell.block(&script.body)
        });
        for (name, before) in changed {
            let after = self.variables.remove(&name).unwrap_or_default();
            self.variables
                .extend(before.map(|before| (name.clone(), before)));
            if (keeps || name.starts_with("env:")) && !matches!(name.as_str(), "_" | "args") {
                self.set(&name, after);
            }
        }
        self.running.pop();
        flow
    }

    pub fn set_parameters(&mut self, script: &Script, arguments: Vec<Given>) {
        if !self
            .analysis
            .spend(script.parameters.len() * (arguments.len() + limits::WORD_COST))
        {
            return;
        }
        let (mut named, mut loose) = (BTreeMap::new(), Vec::new());
        let mut arguments = arguments.into_iter().peekable();
        while let Some(argument) = arguments.next() {
            let Given::Name(typed, attached) = argument else {
                loose.push(argument.into_value());
                continue;
            };
            let lower = typed[1..].to_lowercase();
            match script
                .parameters
                .iter()
                .position(|(name, _)| name.starts_with(&lower))
            {
                Some(index) => {
                    let value = attached
                        .or_else(|| arguments.next_if(Given::is_value).map(Given::into_value));
                    named.insert(index, value.unwrap_or_else(|| known("true")));
                }
                None => loose.push(Given::Name(typed, attached).into_value()),
            }
        }
        let mut loose = loose.into_iter();
        for (index, (name, default)) in script.parameters.iter().enumerate() {
            let given = named.remove(&index).or_else(|| loose.next());
            let value = given.or_else(|| default.as_ref().map(|default| self.value(default)));
            self.set(name, value.unwrap_or_else(|| hidden(name)));
        }
        if loose.len() > 0 {
            self.set("args", loose.flatten().collect());
        }
    }
}

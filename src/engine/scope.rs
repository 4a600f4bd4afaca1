//! One rule's view of an event: its settings, its trust, and what its conditions have bound so far.

use std::sync::Arc;

use minijinja::Value;

use super::facts::Facts;
use super::values::Values;
use crate::language::{Mentions, Rule, Text, parse_duration};
use crate::model::{Actions, CheckResult, Command, Failure, FileOperation, Seconds, path};
use crate::policy::{Candidate, LoadedPack, Rank};
use crate::template::{self, Access, Exposure};

#[derive(Clone)]
pub struct Scope {
    pub facts: Arc<Facts>,
    /// Into the policy's packs.
    pub pack: usize,
    pub authority: Rank,
    /// The authority whose view of the call it takes: its own, but for a rule that exempts from another.
    pub view: Rank,
    pub trusted: bool,
    pub mentions: Mentions,
    pub subject: Subject,
    pub bound: Bound,
    /// The settings whose values are being worked out, innermost last.
    pub resolving: Vec<String>,
}

/// The command or file that a rule is being tried on, as indices into the call's [`Actions`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subject {
    pub command: Option<usize>,
    pub file: Option<usize>,
}

impl Subject {
    /// Whatever is said of this is also said of `other`.
    pub fn covers(self, other: Self) -> bool {
        self.command.is_none_or(|_| self.command == other.command)
            && self.file.is_none_or(|_| self.file == other.file)
    }
}

/// What conditions leave for templates.
#[derive(Clone, Default)]
pub struct Bound {
    pub captures: Vec<(String, String)>,
    /// How many of the command's words its `name` took, so that the rest are its arguments.
    pub name_words: Option<usize>,
    /// A `command` condition held, and not just one on a file of that command.
    pub has_command: bool,
    pub unsaved: Option<Vec<String>>,
    pub earlier: Option<serde_json::Value>,
    pub check: Option<CheckResult>,
    pub committed_files: Option<Vec<String>>,
    pub verdict: Option<serde_json::Value>,
}

impl Scope {
    pub fn new(facts: &Arc<Facts>, candidate: &Candidate, rule: &Rule, authority: Rank) -> Self {
        Self {
            mentions: rule.mentions,
            ..Self::of_pack(
                facts,
                candidate.pack_index(),
                authority,
                candidate.is_trusted(),
            )
        }
    }

    pub fn of_pack(facts: &Arc<Facts>, pack: usize, authority: Rank, trusted: bool) -> Self {
        let (mentions, subject, bound, resolving) = Default::default();
        Self {
            facts: facts.clone(),
            pack,
            authority,
            view: authority,
            trusted,
            mentions,
            subject,
            bound,
            resolving,
        }
    }

    pub fn about(&self, subject: Subject) -> Self {
        Self {
            subject,
            ..self.clone()
        }
    }

    pub fn loaded_pack(&self) -> &LoadedPack {
        &self.facts.policy.packs[self.pack]
    }

    /// Where the rule's relative paths start.
    pub fn base(&self) -> &str {
        self.loaded_pack()
            .origin
            .base
            .as_deref()
            .unwrap_or(&self.facts.places.project)
    }

    /// A path as this rule would write it: from [`Self::base`], or from home.
    pub fn display(&self, absolute: &str) -> String {
        let from =
            |folder: &str| path::relative(absolute, folder).filter(|_| !path::is_root(folder));
        match (
            from(self.base()),
            self.facts.places.home.as_deref().and_then(from),
        ) {
            (_, Some("")) => "~".to_owned(),
            (Some(""), _) => ".".to_owned(),
            (Some(relative), _) => relative.to_owned(),
            (None, Some(relative)) => format!("~/{relative}"),
            (None, None) => absolute.to_owned(),
        }
    }

    pub fn actions(&self) -> &Arc<Actions> {
        self.facts.actions(self.view)
    }

    pub fn command(&self) -> Option<&Command> {
        self.subject
            .command
            .map(|index| &self.actions().commands[index])
    }

    pub fn file(&self) -> Option<&FileOperation> {
        self.subject.file.map(|index| &self.actions().files[index])
    }

    pub fn access(&self, exposure: Exposure) -> Access {
        let (world, places) = (self.facts.world.clone(), self.facts.places.clone());
        Access {
            world,
            places,
            base: self.base().to_owned(),
            trusted: self.trusted,
            exposure,
        }
    }

    pub fn context(&self, exposure: Exposure) -> Value {
        Value::from_object(Values {
            scope: self.clone(),
            exposure,
            sees_event: true,
        })
    }

    /// For matchers and settings, which do not see the event.
    pub fn fixed_context(&self) -> Value {
        Value::from_object(Values {
            scope: self.clone(),
            exposure: Exposure::Raw,
            sees_event: false,
        })
    }

    pub fn render(&self, text: &Text, exposure: Exposure) -> Result<String, Failure> {
        match text.literal() {
            Some(literal) => Ok(literal.to_owned()),
            None => template::render(text, &self.context(exposure), exposure),
        }
    }

    /// Text for a person or the model.
    pub fn message(&self, text: &Text) -> Result<String, Failure> {
        Ok(self.render(text, Exposure::Masked)?.trim().to_owned())
    }

    /// Lists among them are spliced.
    pub fn words(&self, texts: &[Text]) -> Result<Vec<String>, Failure> {
        let context = self.context(Exposure::Raw);
        let lists = texts
            .iter()
            .map(|text| template::evaluate_list(text, &context, Exposure::Raw));
        Ok(lists.collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// `None` if it is absent or comes out empty.
    pub fn optional(&self, text: &Option<Text>) -> Result<Option<String>, Failure> {
        let rendered = text
            .as_ref()
            .map(|text| self.render(text, Exposure::Raw))
            .transpose()?;
        Ok(rendered.filter(|text| !text.trim().is_empty()))
    }

    pub fn duration(&self, text: &Option<Text>) -> Result<Option<Seconds>, Failure> {
        self.optional(text)?
            .map(|text| parse_duration(&text).map_err(Failure::from))
            .transpose()
    }
}

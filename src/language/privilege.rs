//! The parts of a rule file that a cloned repository may not use until it is trusted.
//!
//! Each part is hashed apart, from what it says and not how it is laid out, so that a change suspends that part alone.

use std::collections::BTreeSet;

use minijinja::machinery::{Token, tokenize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::rule::{Mentions, Rule};
use super::shapes::Json;
use super::source::{Entry, Level, Setting, Source};
use super::text::is_template;

const DISK_FUNCTIONS: [&str; 8] = [
    "exists", "is_dir", "modified", "newest", "read", "load", "glob", "git_root",
];

#[derive(Debug)]
pub struct Part {
    /// Such as `[level] "git/*"`.
    pub label: String,
    pub content: Value,
}

impl Part {
    pub fn level(key: &str, level: Level) -> Self {
        Self {
            label: format!("[level] {key:?}"),
            content: level.name().into(),
        }
    }

    pub fn pack(name: &str) -> Self {
        Self {
            label: format!("[pack.{name}]"),
            content: Value::Null,
        }
    }

    pub fn pack_setting(pack: &str, name: &str, value: &Json) -> Self {
        Self {
            label: format!("[pack.{pack}] {name}"),
            content: value.value(),
        }
    }

    /// A file's programs build on each other, so they are one part.
    pub(super) fn programs(source: &Source) -> Option<Self> {
        Self::tables("[program]", &source.programs)
    }

    pub(super) fn tools(source: &Source) -> Option<Self> {
        Self::tables("[tool]", &source.tools)
    }

    fn tables<T>(label: &str, tables: &[Entry<T>]) -> Option<Self> {
        if tables.is_empty() {
            return None;
        }
        let content = tables
            .iter()
            .map(|table| (table.name.clone(), table.written.clone()))
            .collect();
        Some(Self {
            label: label.to_owned(),
            content: Value::Object(content),
        })
    }

    /// A rule that can do more when it is trusted, with the settings that it may read.
    pub(super) fn rule(rule: &Entry<Rule>, settings: &[Entry<Setting>]) -> Option<Self> {
        let has_schema = || rule.written.to_string().contains("\"schema\":");
        (rule.value.needs_trust() || rule.value.mentions.disk || has_schema()).then(|| {
            let names = names_reached(&rule.written, settings);
            let used = settings
                .iter()
                .filter(|setting| is_reached(&names, setting));
            let used: serde_json::Map<_, _> = used
                .map(|setting| (setting.name.clone(), setting.written.clone()))
                .collect();
            Self {
                label: format!("[[rule]] {}", rule.name),
                content: json!({ "rule": rule.written, "settings": used }),
            }
        })
    }

    /// Stored in users' trust files, so it must never change for the same part.
    pub fn hash(&self, pack: &str) -> String {
        let mut canonical = json!([pack, self.label, self.content]);
        canonical.sort_all_objects();
        Sha256::digest(canonical.to_string())
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect()
    }
}

/// Every part of a file that waits for trust.
pub fn parts(source: &Source) -> Vec<Part> {
    let mut parts: Vec<_> = source
        .config
        .levels
        .iter()
        .map(|(key, level)| Part::level(key, *level))
        .collect();
    for (pack, settings) in &source.config.packs {
        parts.push(Part::pack(pack));
        parts.extend(
            settings
                .iter()
                .map(|(name, value)| Part::pack_setting(pack, name, value)),
        );
    }
    parts.extend(Part::programs(source));
    parts.extend(Part::tools(source));
    parts.extend(
        source
            .rules
            .iter()
            .filter_map(|rule| Part::rule(rule, &source.settings)),
    );
    parts
}

impl Rule {
    /// Some or all of it is suspended without trust.
    pub fn needs_trust(&self) -> bool {
        let effects = &self.effects;
        let lifts =
            !effects.exempt.is_empty() || effects.approve.is_some() || !effects.rewrite.is_empty();
        lifts || effects.acts() || self.conditions_need_trust()
    }

    /// Without trust it cannot even be tried.
    pub fn conditions_need_trust(&self) -> bool {
        self.mentions.env || self.when.tables().iter().any(|table| table.check.is_some())
    }
}

pub(super) fn mentions(rule: &Value, settings: &[Entry<Setting>]) -> Mentions {
    let names = names_reached(rule, settings);
    let has = |name: &str| names.contains(name);
    let earlier = |field: &str| has(&format!("earlier.{field}")) || has("earlier.*");
    Mentions {
        env: has("env"),
        disk: DISK_FUNCTIONS.into_iter().any(has),
        turn: has("turn"),
        earlier_files: earlier("files"),
        earlier_calls: earlier("calls"),
        earlier_last: earlier("last"),
        unsaved: has("file.unsaved"),
        git_status: ["git.staged", "git.changed", "git.untracked", "file.tracked"]
            .into_iter()
            .any(has),
    }
}

fn is_reached(names: &BTreeSet<String>, setting: &Entry<Setting>) -> bool {
    names.contains("settings.*") || names.contains(&format!("settings.{}", setting.name))
}

/// The names in a rule's templates, and in those of every setting that they lead to.
fn names_reached(rule: &Value, settings: &[Entry<Setting>]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    collect_names(rule, "", &mut names);
    loop {
        let before = names.len();
        for setting in settings {
            if is_reached(&names, setting) {
                collect_names(&setting.written, "", &mut names);
            }
        }
        if names.len() == before {
            return names;
        }
    }
}

/// Collects `a` and `a.b` for `a.b.c`, and `a` and `a.*` for an `a` that is used whole.
fn collect_names(value: &Value, key: &str, names: &mut BTreeSet<String>) {
    match value {
        Value::String(text) if key == "if" || (key != "regex" && is_template(text)) => {
            let tokens: Vec<_> = tokenize(text, key == "if", Default::default())
                .map_while(Result::ok)
                .collect();
            let token = |at: usize| tokens.get(at).map(|(token, _)| token);
            for at in 0..tokens.len() {
                if let Some(Token::Ident(name)) = token(at)
                    && !matches!(token(at.wrapping_sub(1)), Some(Token::Dot))
                {
                    let field = match (token(at + 1), token(at + 2)) {
                        (Some(Token::Dot), Some(Token::Ident(field))) => field,
                        _ => "*",
                    };
                    names.extend([(*name).to_owned(), format!("{name}.{field}")]);
                }
            }
        }
        Value::Array(items) => items
            .iter()
            .for_each(|item| collect_names(item, key, names)),
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, value)| collect_names(value, key, names)),
        _ => {}
    }
}

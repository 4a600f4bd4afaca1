//! The value of a pack's setting for one event.

use std::sync::PoisonError;
use std::sync::atomic::Ordering;

use minijinja::Value;

use super::Request;
use super::condition::json_matches;
use super::facts::Facts;
use super::scope::Scope;
use crate::language::{Rule, Text, is_template};
use crate::model::{Failure, RuleError};
use crate::policy::{Candidate, Trust};
use crate::template::{self, Exposure};

/// Settings that splice each other can double at every step. This is in items and characters, for one event.
const MAX_WORK: usize = 2_000_000;
const RESOLVING_COST: usize = 200;
const MAX_DEPTH: usize = 32;

/// A setting as the rules of `policy.packs[pack]` see it; `None` if there is no such setting.
pub fn setting_value(
    request: &Request,
    pack: usize,
    name: &str,
) -> Result<Option<serde_json::Value>, Failure> {
    let loaded = &request.policy.packs[pack];
    let trusted = loaded.origin.trust != Trust::None;
    let scope = Scope::of_pack(
        &Facts::new(request.clone()),
        pack,
        loaded.authority(),
        trusted,
    );
    resolve(&scope, name)?
        .as_ref()
        .map(template::to_json)
        .transpose()
}

/// A list of a rule's, such as an `argv`, as it comes out before any condition has bound a value.
pub fn words_of(
    request: &Request,
    candidate: &Candidate,
    rule: &Rule,
    texts: &[Text],
) -> Result<Vec<String>, Failure> {
    let authority = request.policy.standing(candidate).authority;
    Scope::new(&Facts::new(request.clone()), candidate, rule, authority).words(texts)
}

/// A template in a matcher sees nothing of the event, so it is worked out once for all its commands and files.
pub fn matcher_value(scope: &Scope, text: &Text) -> Result<Value, Failure> {
    let memo = || {
        scope
            .facts
            .settings
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    };
    let key = (scope.pack, scope.authority, scope.trusted, text.to_string());
    if let Some(value) = memo().get(&key) {
        return Ok(value.clone());
    }
    let value = template::evaluate(text, &scope.fixed_context(), Exposure::Raw)?;
    if scope.resolving.is_empty() {
        memo().insert(key, value.clone());
    }
    Ok(value)
}

pub fn resolve(scope: &Scope, name: &str) -> Result<Option<Value>, Failure> {
    // Inside a setting's own value, its name means the value that it overrides, so that a list can be extended.
    let depth = scope
        .resolving
        .iter()
        .filter(|outer| *outer == name)
        .count();
    let memo = || {
        scope
            .facts
            .settings
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    };
    let key = (scope.pack, scope.authority, scope.trusted, name.to_owned());
    if let Some(value) = memo().get(&key).filter(|_| depth == 0) {
        return Ok(Some(value.clone()));
    }
    let fixed = || {
        scope
            .facts
            .policy
            .fixed_settings
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    };
    if let Some(value) = fixed().get(&key).filter(|_| depth == 0) {
        return Ok(Some(value.clone()));
    }
    let pack = &scope.loaded_pack().pack;
    let Some(setting) = pack.setting(name) else {
        return Ok(None);
    };
    let mut values = scope
        .facts
        .policy
        .overrides(pack.name, name, scope.authority);
    values.push(&setting.default);
    let written = values
        .get(depth)
        .ok_or_else(|| RuleError::CircularSetting {
            name: name.to_owned(),
        })?;

    let spend =
        |work: usize| match scope.facts.settings_work.fetch_add(work, Ordering::Relaxed) + work {
            spent if spent <= MAX_WORK && scope.resolving.len() < MAX_DEPTH => Ok(()),
            _ => Err(RuleError::SettingTooLarge {
                name: name.to_owned(),
            }),
        };
    spend(RESOLVING_COST)?;
    let mut inner = Scope::of_pack(&scope.facts, scope.pack, scope.authority, scope.trusted);
    inner.resolving = [&scope.resolving[..], &[name.to_owned()]].concat();
    let value = template::evaluate_tree(&written.value(), &inner.fixed_context(), Exposure::Raw)?;
    spend(value.len().unwrap_or_default())?;
    if let Some(must) = setting.must.as_ref().filter(|_| depth == 0) {
        for item in template::items(&value) {
            let item = template::to_json(&item)?;
            if !json_matches(must, &item, &inner)? {
                return Err(RuleError::SettingRefused {
                    pack: pack.name,
                    name: name.to_owned(),
                    value: item.to_string(),
                    doc: setting.doc.clone(),
                }
                .into());
            }
        }
    }
    if depth == 0 && setting.must.is_none() && !is_template(written.as_str()) {
        fixed().insert(key, value.clone());
        return Ok(Some(value));
    }
    // Inside another setting it has the same value, unless it could reach a value that the outer one overrides.
    if scope.resolving.iter().all(|outer| {
        scope
            .facts
            .policy
            .overrides(pack.name, outer, scope.authority)
            .is_empty()
    }) {
        memo().insert(key, value.clone());
    }
    Ok(Some(value))
}

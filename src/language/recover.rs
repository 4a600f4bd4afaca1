//! Deserialising part of a TOML document so that every mistake in it is found, where serde stops at the first.

use std::ops::Range;

use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::DeValue;

use super::problem::{Problem, ProblemKind};

const MAX_PROBLEMS_PER_VALUE: usize = 20;

/// `None` if anything was wrong. After each error, the entry at fault is dropped and the rest is tried again.
pub fn deserialize<T: DeserializeOwned>(
    mut value: Spanned<DeValue>,
    problems: &mut Vec<Problem>,
) -> Option<T> {
    let mut dropped: Vec<Range<usize>> = Vec::new();
    while dropped.len() < MAX_PROBLEMS_PER_VALUE {
        let error = match T::deserialize(value.clone().into_deserializer()) {
            Ok(read) => return dropped.is_empty().then_some(read),
            Err(error) => error,
        };
        let span = error.span().unwrap_or(value.span());
        let mut problem = Problem::from_serde(error.message(), span.clone());
        if problem.kind == ProblemKind::UnknownKey {
            let key = problem.message.split('`').nth(1).unwrap_or_default();
            problem.span = find_key(&value, key, &span).unwrap_or(span);
        }
        let at = problem.span.clone();
        // A table that is now empty or lacks a key may only be so because of what was dropped.
        let is_echo = problem.kind == ProblemKind::MissingKey || is_container_at(&value, &at);
        if dropped.is_empty() || !is_echo {
            problems.push(problem);
        }
        if !drop_entry(value.get_mut(), &at) {
            break;
        }
        dropped.push(at);
    }
    None
}

fn children<'v, 'i>(value: &'v Spanned<DeValue<'i>>) -> Vec<&'v Spanned<DeValue<'i>>> {
    match value.get_ref() {
        DeValue::Table(table) => table.values().collect(),
        DeValue::Array(items) => items.iter().collect(),
        _ => Vec::new(),
    }
}

/// The key itself, when the error points at the table around it.
fn find_key(
    value: &Spanned<DeValue>,
    name: &str,
    table_span: &Range<usize>,
) -> Option<Range<usize>> {
    if value.span() == *table_span
        && let Some(key) = value
            .get_ref()
            .as_table()
            .and_then(|table| table.keys().find(|key| key.get_ref() == name))
    {
        return Some(key.span());
    }
    children(value)
        .into_iter()
        .find_map(|child| find_key(child, name, table_span))
}

/// Whether this is the span of a table or a list.
fn is_container_at(value: &Spanned<DeValue>, span: &Range<usize>) -> bool {
    let (inner, is_container) = (
        children(value),
        value.get_ref().is_table() || value.get_ref().is_array(),
    );
    (value.span() == *span && is_container)
        || inner.into_iter().any(|child| is_container_at(child, span))
}

fn drop_entry(value: &mut DeValue, span: &Range<usize>) -> bool {
    match value {
        DeValue::Table(table) => {
            let before = table.len();
            table
                .iter_mut()
                .any(|(_, child)| drop_entry(child.get_mut(), span))
                || {
                    let entries = std::mem::take(table).into_iter();
                    *table = entries
                        .filter(|(key, child)| key.span() != *span && child.span() != *span)
                        .collect();
                    table.len() < before
                }
        }
        DeValue::Array(items) => {
            let before = items.len();
            items
                .iter_mut()
                .any(|item| drop_entry(item.get_mut(), span))
                || {
                    *items = items
                        .iter()
                        .filter(|item| item.span() != *span)
                        .cloned()
                        .collect();
                    items.len() < before
                }
        }
        _ => false,
    }
}

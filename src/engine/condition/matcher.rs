//! A matcher against the values of one field.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

use super::{Round, Stance, Trial, command, file};
use crate::engine::scope::Scope;
use crate::engine::settings;
use crate::language::{Matcher, MatcherTable, Text};
use crate::model::{Command, Failure, FileOperation, RuleError, TemplateError, Word};
use crate::pattern::{Regex, RegexMatch, glob_matches};
use crate::template::{self, Exposure};

#[derive(Default)]
pub struct Field<'a> {
    pub items: Vec<Item<'a>>,
    /// It may have a value that the line does not reveal, so nothing can be said of all its values.
    pub has_hidden: bool,
    /// The field as JSON, for `schema` and for booleans.
    pub json: Option<&'a Value>,
}

pub struct Item<'a> {
    pub text: Cow<'a, str>,
    pub form: Form<'a>,
}

/// What a glob, or the start of a match, means for a value.
#[derive(Clone, Copy)]
pub enum Form<'a> {
    Text,
    /// No match may start inside one of these ranges.
    Code(&'a [Range<usize>]),
    Name(&'a Command),
    Path(&'a FileOperation),
    /// Another spelling of a value, which globs have already been tried on.
    Respelt,
}

impl<'a> Field<'a> {
    pub fn of(items: impl IntoIterator<Item = Item<'a>>) -> Self {
        Self {
            items: items.into_iter().collect(),
            ..Self::default()
        }
    }

    pub fn texts(texts: impl IntoIterator<Item = &'a str>) -> Self {
        Self::of(texts.into_iter().map(|text| Item {
            text: text.into(),
            form: Form::Text,
        }))
    }

    pub fn words(words: impl Iterator<Item = &'a Word> + Clone) -> Self {
        Self {
            has_hidden: words.clone().any(|word| !word.known),
            ..Self::texts(words.filter_map(Word::value))
        }
    }

    /// A list on the way stands for each of its items, unless the next part of the path is an index.
    pub fn at_path(root: &'a Value, path: &str) -> Self {
        let mut values = vec![root];
        for part in path.split('.').filter(|part| !part.is_empty()) {
            let step = |value: &'a Value| match (value, part.parse::<usize>()) {
                (Value::Array(items), Ok(index)) => items.get(index).into_iter().collect(),
                (Value::Array(items), Err(_)) => {
                    items.iter().filter_map(|item| item.get(part)).collect()
                }
                _ => Vec::from_iter(value.get(part)),
            };
            values = values.into_iter().flat_map(step).collect();
        }
        values.retain(|value| !value.is_null());
        let each = values.iter().flat_map(|value| {
            value
                .as_array()
                .map_or(std::slice::from_ref(*value), Vec::as_slice)
        });
        let text = |value: &'a Value| {
            value
                .as_str()
                .map_or_else(|| value.to_string().into(), Cow::from)
        };
        Self {
            json: values.first().copied(),
            ..Self::of(each.map(|value| Item {
                text: text(value),
                form: Form::Text,
            }))
        }
    }
}

pub fn json_matches(matcher: &Matcher, value: &Value, scope: &Scope) -> Result<bool, Failure> {
    let mut trial = Trial {
        scope: scope.clone(),
        stance: Stance::Accusing,
        round: Round::Event,
    };
    trial.matches(matcher, &Field::at_path(value, ""))
}

impl Trial {
    pub(super) fn optional<'a>(
        &mut self,
        matcher: Option<&Matcher>,
        field: impl FnOnce() -> Field<'a>,
    ) -> Result<bool, Failure> {
        matcher.map_or(Ok(true), |matcher| self.matches(matcher, &field()))
    }

    pub(super) fn matches(&mut self, matcher: &Matcher, field: &Field) -> Result<bool, Failure> {
        self.matches_with_case(matcher, field, false)
    }

    fn matches_with_case(
        &mut self,
        matcher: &Matcher,
        field: &Field,
        ignore_case: bool,
    ) -> Result<bool, Failure> {
        match matcher {
            Matcher::Present(true) => Ok(field
                .json
                .and_then(Value::as_bool)
                .unwrap_or(!field.items.is_empty())),
            Matcher::Present(false) => Ok(!field
                .json
                .and_then(Value::as_bool)
                .unwrap_or(!field.items.is_empty() || field.has_hidden)),
            Matcher::Glob(_) if field.items.is_empty() => Ok(false),
            Matcher::Glob(glob) => self.any_string(glob, |trial, glob| {
                field
                    .items
                    .iter()
                    .any(|item| trial.glob(glob, item, ignore_case))
            }),
            Matcher::Any(each) => try_any(each, |matcher| {
                self.matches_with_case(matcher, field, ignore_case)
            }),
            Matcher::Table(table) => self.table(table, field),
        }
    }

    fn table(&mut self, table: &MatcherTable, field: &Field) -> Result<bool, Failure> {
        if table.tests_values() && !self.some_value(table, field)? {
            return Ok(false);
        }
        if try_any(&table.all, |each| {
            Ok(!self.matches_with_case(each, field, table.ignore_case)?)
        })? {
            return Ok(false);
        }
        let Some(not) = &table.not else {
            return Ok(true);
        };
        let (stance, name_words) = (self.stance, self.scope.bound.name_words);
        self.stance = stance.opposite();
        let matched = self.matches_with_case(not, field, table.ignore_case);
        (self.stance, self.scope.bound.name_words) = (stance, name_words);
        Ok(!matched? && !field.has_hidden)
    }

    fn some_value(&mut self, table: &MatcherTable, field: &Field) -> Result<bool, Failure> {
        let Some(schema) = &table.schema else {
            return try_any(&field.items, |item| self.value(table, item));
        };
        let Some(json) = field.json else {
            return Ok(false);
        };
        Ok(self.is_valid(schema, json)?
            && (field.items.is_empty() || try_any(&field.items, |item| self.value(table, item))?))
    }

    fn value(&mut self, table: &MatcherTable, item: &Item) -> Result<bool, Failure> {
        let fold = |text: &str| {
            if table.ignore_case {
                text.to_lowercase()
            } else {
                text.to_owned()
            }
        };
        let contains = |_: &mut Self, needle: &str| match (table.ignore_case, item.form) {
            (false, _) => item
                .text
                .match_indices(needle)
                .any(|(at, _)| data_around(item, at).is_none()),
            // Folding ASCII alone keeps the offsets.
            (true, Form::Code(_)) => {
                let (text, needle) = (item.text.to_ascii_lowercase(), needle.to_ascii_lowercase());
                text.match_indices(&needle)
                    .any(|(at, _)| data_around(item, at).is_none())
            }
            (true, _) => fold(&item.text).contains(&fold(needle)),
        };
        Ok(self.any_of(&table.glob, |trial, glob| {
            trial.glob(glob, item, table.ignore_case)
        })? && self.any_of(&table.is, |_, text| fold(text) == fold(&item.text))?
            && self.any_of(&table.contains, contains)?
            && (table.regex.is_empty() || try_any(&table.regex, |regex| self.regex(regex, item))?))
    }

    fn any_of(
        &mut self,
        texts: &[Text],
        mut test: impl FnMut(&mut Self, &str) -> bool,
    ) -> Result<bool, Failure> {
        Ok(texts.is_empty() || try_any(texts, |text| self.any_string(text, &mut test))?)
    }

    /// A template in a matcher may stand for a whole list.
    fn any_string(
        &mut self,
        text: &Text,
        mut test: impl FnMut(&mut Self, &str) -> bool,
    ) -> Result<bool, Failure> {
        if let Some(literal) = text.literal() {
            return Ok(test(self, literal));
        }
        let value = settings::matcher_value(&self.scope, text)?;
        try_any(&template::items(&value), |item| match item.as_str() {
            Some(string) => Ok(test(self, string)),
            None if item.is_undefined() => Err(TemplateError::NoValue {
                name: text.to_string(),
            }
            .into()),
            None => Ok(test(self, &item.to_string())),
        })
    }

    fn glob(&mut self, glob: &str, item: &Item, ignore_case: bool) -> bool {
        match item.form {
            Form::Text => glob_matches(glob, &item.text, ignore_case),
            Form::Code(_) => glob_matches(glob, item.text.trim(), ignore_case),
            Form::Path(file) => {
                file::path_matches(glob, file, &self.scope, self.stance, ignore_case)
            }
            Form::Respelt => false,
            Form::Name(command) => {
                let taken = command::name_matches(glob, command, self.stance, ignore_case);
                self.scope.bound.name_words = taken.or(self.scope.bound.name_words);
                taken.is_some()
            }
        }
    }

    fn regex(&mut self, regex: &Regex, item: &Item) -> Result<bool, Failure> {
        let mut start = 0;
        while let Some(RegexMatch { range, groups }) = regex.find_at(&item.text, start)? {
            match data_around(item, range.start) {
                Some(data) => start = data.end,
                None => {
                    let named = groups
                        .into_iter()
                        .filter_map(|(name, group)| Some((name?, item.text[group].to_owned())));
                    self.scope.bound.captures.extend(named);
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// A schema's path starts beside the rule file if it is there, and otherwise where other relative paths do.
    fn is_valid(&self, schema: &Text, json: &Value) -> Result<bool, Failure> {
        let path = template::render(schema, &self.scope.fixed_context(), Exposure::Raw)?;
        let unusable = |why: &dyn std::fmt::Display| RuleError::BadSchema {
            path: path.clone(),
            why: why.to_string(),
        };
        let (access, folder) = (
            self.scope.access(Exposure::Raw),
            &self.scope.loaded_pack().origin.folder,
        );
        let beside = if folder.is_empty() {
            None
        } else {
            access.read(&access.places.resolve(folder, &path))?
        };
        let text = beside.map_or_else(|| access.read(&path), |text| Ok(Some(text)))?;
        let schema = serde_json::from_str(
            &text.ok_or_else(|| RuleError::MissingSchema { path: path.clone() })?,
        )
        .map_err(|why| unusable(&why))?;
        Ok(jsonschema::validator_for(&schema)
            .map_err(|why| unusable(&why))?
            .is_valid(json))
    }
}

/// The string or comment in which this offset lies.
fn data_around<'a>(item: &Item<'a>, offset: usize) -> Option<&'a Range<usize>> {
    let Form::Code(data) = item.form else {
        return None;
    };
    data.get(data.partition_point(|range| range.end <= offset))
        .filter(|range| range.contains(&offset))
}

pub fn try_any<T>(
    items: &[T],
    mut test: impl FnMut(&T) -> Result<bool, Failure>,
) -> Result<bool, Failure> {
    items
        .iter()
        .map(&mut test)
        .find(|result| *result != Ok(false))
        .unwrap_or(Ok(false))
}

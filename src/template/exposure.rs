//! How much of an event's text a template gets to see, which depends on where its result goes.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{Enumerator, Object, Serde};
use serde_json::Value as Json;

use crate::model::Event;
use crate::redact;

/// Stands, in a path rendered with [`Exposure::Wildcard`], for any digit.
pub const ANY_DIGIT: char = '\u{1}';
/// Stands there for any text.
pub const ANY_TEXT: char = '\u{2}';

const MAX_PATH_PART_BYTES: usize = 150;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exposure {
    /// For tests and for arguments: as it is.
    Raw,
    /// For text that is stored or shown: masked before any filter can cut it, and again when printed.
    Masked,
    /// For a log line: masked, and no value can start another line.
    Line,
    /// For a path: no value from the event can name another folder.
    PathPart,
    /// For the pattern that all of a path template's results fit.
    Wildcard,
}

impl Exposure {
    /// A text from the event, found under the field `name`, as the template sees it.
    pub fn entering<'a>(self, name: &str, text: &'a str) -> Cow<'a, str> {
        match self {
            Self::Raw => text.into(),
            Self::Masked | Self::Line => redact::mask_field(name, text),
            Self::PathPart => {
                let text = redact::mask_field(name, text);
                let is_unsafe =
                    |letter: char| letter.is_control() || r#"/\:*?"<>|"#.contains(letter);
                let part = text[..text.floor_char_boundary(MAX_PATH_PART_BYTES)]
                    .replace(is_unsafe, "_")
                    .replace("..", "__");
                if matches!(part.as_str(), "." | "~") {
                    "_".into()
                } else {
                    part.into()
                }
            }
            Self::Wildcard => ANY_TEXT.to_string().into(),
        }
    }

    /// A date or time, as the template sees it.
    pub fn time(self, text: String) -> String {
        if self == Self::Wildcard {
            text.replace(
                |letter: char| letter.is_ascii_digit(),
                &ANY_DIGIT.to_string(),
            )
        } else {
            text
        }
    }

    pub(super) fn printed(self, text: &str) -> String {
        match self {
            Self::Masked => {
                redact::escape_controls(&redact::mask(text), &['\n', '\r', '\t']).into_owned()
            }
            Self::Line => redact::escape_controls(&redact::mask(text), &[]).into_owned(),
            Self::Raw | Self::PathPart | Self::Wildcard => text.to_owned(),
        }
    }
}

/// JSON that came from an event. Only the fields that a template reads are copied and masked.
#[derive(Clone)]
pub struct JsonView {
    root: Root,
    path: Vec<String>,
    exposure: Exposure,
}

#[derive(Clone)]
enum Root {
    Event(Arc<Event>),
    Other(Arc<Json>),
}

impl JsonView {
    pub fn event(event: Arc<Event>, exposure: Exposure) -> Value {
        Self {
            root: Root::Event(event),
            path: Vec::new(),
            exposure,
        }
        .into_value()
    }

    pub fn of(json: Json, exposure: Exposure) -> Value {
        Self {
            root: Root::Other(Arc::new(json)),
            path: Vec::new(),
            exposure,
        }
        .into_value()
    }

    fn json(&self) -> &Json {
        let root = match &self.root {
            Root::Event(event) => &event.payload,
            Root::Other(json) => json,
        };
        self.path.iter().fold(root, |json, step| match json {
            Json::Array(_) => &json[step.parse().unwrap_or(usize::MAX)],
            _ => &json[step],
        })
    }

    fn child(&self, step: String) -> Value {
        let mut child = self.clone();
        child.path.push(step);
        child.into_value()
    }

    fn into_value(self) -> Value {
        match self.json() {
            Json::Null => Value::UNDEFINED,
            Json::Object(_) => Value::from_object(self),
            Json::Array(items) => (0..items.len())
                .map(|index| self.child(index.to_string()))
                .collect::<Vec<_>>()
                .into(),
            Json::String(folder) if self.is_working_folder() => folder.into(),
            Json::String(text) => self
                .exposure
                .entering(self.path.last().map_or("", String::as_str), text)
                .into(),
            scalar => Serde(scalar).into(),
        }
    }

    /// A path may begin with `event.cwd`.
    fn is_working_folder(&self) -> bool {
        matches!(self.root, Root::Event(_))
            && self.path == ["cwd"]
            && matches!(self.exposure, Exposure::PathPart | Exposure::Wildcard)
    }
}

impl fmt::Debug for JsonView {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "JsonView({:?})", self.path)
    }
}

impl Object for JsonView {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let key = key.as_str().filter(|key| self.json().get(key).is_some())?;
        Some(self.child(key.to_owned()))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(
            self.json()
                .as_object()
                .into_iter()
                .flatten()
                .map(|(key, _)| key.into())
                .collect(),
        )
    }
}

//! The functions that templates and expressions can call, each also as a filter.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::sync::{Arc, Mutex, PoisonError};

use chrono::{DateTime, FixedOffset, Local, NaiveDate, Utc};
use heck::{ToKebabCase, ToSnakeCase};
use minijinja::value::{Kwargs, Rest};
use minijinja::{Environment, Error, State, Value};

use super::markdown::{blockquote, code, prose};
use super::paths::{absolute, git_root, is_dir, newest, relative};
use super::{Access, Exposure, JsonView, error, is_list, items};
use crate::language::parse_duration;
use crate::model::{Failure, Seconds, TemplateError};
use crate::pattern::{Regex, RegexMatch, glob_matches};
use crate::redact;

macro_rules! functions {
    ($($name:ident),*) => {
        pub const FUNCTIONS: &[&str] = &[$(stringify!($name)),*];

        pub(super) fn add_to(environment: &mut Environment) {
            $(environment.add_function(stringify!($name), $name); environment.add_filter(stringify!($name), $name);)*
            environment.add_test("matching", |value: Value, regex: &str| Ok::<_, Error>(matching(value, regex)?.is_true()));
            environment.add_test("like", like);
            environment.add_test("exists", exists);
            environment.add_test("is_dir", is_dir);
        }
    };
}

functions!(
    exists, modified, read, load, glob, duration, date, matching, capture, snake, kebab, truncate,
    quote, brief, absolute, relative, is_dir, git_root, newest, code, blockquote, prose
);

const BRIEF_ITEMS: usize = 5;

pub(super) fn access(state: &State) -> Result<Arc<Access>, Error> {
    Access::of(state).ok_or_else(|| error(TemplateError::NoDiskAccess))
}

fn exists(state: &State, path: Option<&str>) -> Result<bool, Error> {
    Ok(modified_at(state, path)?.is_some())
}

fn modified(state: &State, path: Option<&str>) -> Result<Seconds, Error> {
    Ok(modified_at(state, path)?.unwrap_or_default())
}

fn modified_at(state: &State, path: Option<&str>) -> Result<Option<Seconds>, Error> {
    let Some(path) = path.filter(|path| !path.is_empty()) else {
        return Ok(None);
    };
    Ok(access(state)?
        .stat(path)
        .map_err(error)?
        .map(|stat| stat.modified))
}

fn read(state: &State, path: &str) -> Result<String, Error> {
    Ok(access(state)?
        .read(path)
        .map_err(error)?
        .unwrap_or_default())
}

/// Undefined if the file is missing. As in an event, a null is a missing value.
fn load(state: &State, path: &str) -> Result<Value, Error> {
    let Some(text) = access(state)?.read(path).map_err(error)? else {
        return Ok(Value::UNDEFINED);
    };
    let parsed: Result<serde_json::Value, String> = match path.rsplit('.').next() {
        Some("json") => serde_json::from_str(&text).map_err(|error| error.to_string()),
        Some("toml") => toml::from_str(&text).map_err(|error| error.message().to_owned()),
        Some("yaml" | "yml") => parse_yaml(&text),
        _ => front_matter(&text).and_then(parse_yaml),
    };
    parsed
        .map(|data| JsonView::of(data, Exposure::Raw))
        .map_err(|why| {
            error(TemplateError::CannotLoad {
                path: path.to_owned(),
                why,
            })
        })
}

fn parse_yaml(text: &str) -> Result<serde_json::Value, String> {
    // The rest of the message quotes the file, which may hold secrets.
    serde_saphyr::from_str(text).map_err(|error| {
        error
            .to_string()
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned()
    })
}

fn front_matter(text: &str) -> Result<&str, String> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let mut lines = text.split_inclusive('\n');
    let start = lines
        .next()
        .filter(|line| is_fence(line))
        .ok_or("its first line is not `---`")?
        .len();
    let length: usize = lines.take_while(|line| !is_fence(line)).map(str::len).sum();
    if start + length == text.len() {
        Err("its front matter has no closing `---`".into())
    } else {
        Ok(&text[start..start + length])
    }
}

fn glob(state: &State, pattern: &str) -> Result<Vec<String>, Error> {
    access(state)?.glob(pattern).map_err(error)
}

fn duration(text: Value) -> Result<Seconds, Error> {
    parse_duration(&text.to_string()).map_err(error)
}

/// `time | date(format, zone)`, or `date(format, zone)` for now. Undefined for a text that is no real date.
fn date(state: &State, arguments: Rest<Value>) -> Result<Value, Error> {
    let access = access(state)?;
    let (time, rest) = match arguments.split_first() {
        Some((first, rest)) if !first.as_str().is_some_and(|format| format.contains('%')) => {
            (parse_time(first), rest)
        }
        _ => (Some(access.world.now()), &arguments[..]),
    };
    let text = |index: usize| rest.get(index).and_then(Value::as_str);
    let Some(time) = time else {
        return Ok(Value::UNDEFINED);
    };
    let formatted = format_time(
        time,
        text(0).unwrap_or("%Y-%m-%d"),
        text(1).unwrap_or("local"),
    )
    .map_err(error)?;
    Ok(access.exposure.time(formatted).into())
}

fn parse_time(value: &Value) -> Option<Seconds> {
    let Some(text) = value.as_str() else {
        return Seconds::try_from(value.clone()).ok();
    };
    let noon = || {
        text.parse::<NaiveDate>()
            .ok()?
            .and_hms_opt(12, 0, 0)?
            .and_local_timezone(Local)
            .earliest()
    };
    let time = DateTime::parse_from_rfc3339(text)
        .ok()
        .or_else(|| Some(noon()?.fixed_offset()))?;
    Some(time.timestamp_millis() as Seconds / 1000.0)
}

/// `zone` is `local`, `utc` or an offset such as `+09:00`.
pub fn format_time(time: Seconds, format: &str, zone: &str) -> Result<String, Failure> {
    let time =
        DateTime::<Utc>::from_timestamp_micros((time * 1e6).round() as i64).unwrap_or_default();
    let time = match zone.to_ascii_lowercase().as_str() {
        "local" => time.with_timezone(&Local).fixed_offset(),
        "utc" => time.fixed_offset(),
        offset => time.with_timezone(&offset.parse::<FixedOffset>().map_err(|_| {
            TemplateError::BadTimeZone {
                zone: zone.to_owned(),
            }
        })?),
    };
    let mut text = String::new();
    write!(text, "{}", time.format(format)).map_err(|_| TemplateError::BadDateFormat {
        format: format.to_owned(),
    })?;
    Ok(text)
}

fn find(regex: &str, text: &str) -> Result<Option<RegexMatch>, Error> {
    static SEEN: Mutex<BTreeMap<String, Arc<Regex>>> = Mutex::new(BTreeMap::new());
    let mut seen = SEEN.lock().unwrap_or_else(PoisonError::into_inner);
    let regex = seen
        .entry(regex.to_owned())
        .or_insert_with(|| Regex::unparsed(regex).into())
        .clone();
    drop(seen);
    regex.find_at(text, 0).map_err(error)
}

/// Whether a text holds a match; of a list, the items that do.
fn matching(value: Value, regex: &str) -> Result<Value, Error> {
    let mut kept = Vec::new();
    for item in items(&value) {
        if let Some(text) = item.as_str()
            && find(regex, text)?.is_some()
        {
            kept.push(item);
        }
    }
    Ok(if is_list(&value) {
        kept.into()
    } else {
        (!kept.is_empty()).into()
    })
}

/// Whether a text matches a glob, or one of a list of them.
fn like(text: Option<&str>, globs: Value) -> bool {
    let matches = |glob: &Value| {
        text.zip(glob.as_str())
            .is_some_and(|(text, glob)| glob_matches(glob, text, false))
    };
    items(&globs).iter().any(matches)
}

/// The first group of the first match, or all of it. Undefined if there is none.
fn capture(text: Option<&str>, regex: &str) -> Result<Value, Error> {
    let Some(text) = text else {
        return Ok(Value::UNDEFINED);
    };
    let range = find(regex, text)?.map(|found| {
        found
            .groups
            .first()
            .map_or(found.range, |(_, group)| group.clone())
    });
    Ok(range.map_or(Value::UNDEFINED, |range| text[range].into()))
}

fn snake(text: &str) -> String {
    text.to_snake_case()
}

fn kebab(text: &str) -> String {
    text.to_kebab_case()
}

fn truncate(
    text: &str,
    length: Option<usize>,
    end: Option<&str>,
    named: Kwargs,
) -> Result<String, Error> {
    let (length, end) = (length.or(named.get("length")?), end.or(named.get("end")?));
    named.assert_all_used()?;
    Ok(redact::mask_and_cut(
        text,
        length.unwrap_or(200),
        end.unwrap_or("…"),
    ))
}

/// As one word for a POSIX shell; a list as one word for each item.
fn quote(value: Value) -> Result<String, Error> {
    if value.is_undefined() {
        return Err(error(TemplateError::NothingToQuote));
    }
    let words: Vec<String> = items(&value).iter().map(Value::to_string).collect();
    shlex::try_join(words.iter().map(String::as_str)).map_err(|why| {
        error(TemplateError::Library {
            why: why.to_string(),
        })
    })
}

/// A list as `a, b, c and 4 more`.
fn brief(list: Value, most: Option<usize>) -> String {
    let (items, most) = (items(&list), most.unwrap_or(BRIEF_ITEMS));
    let shown = items
        .iter()
        .take(most)
        .map(Value::to_string)
        .collect::<Vec<_>>()
        .join(", ");
    if items.len() > most {
        format!("{shown} and {} more", items.len() - most)
    } else {
        shown
    }
}

//! Rendering templates and evaluating expressions.
//!
//! A context is a minijinja object that computes each value when it is asked for it, and that gives an [`Access`]
//! under the key [`ACCESS`]. What a template prints is never rendered again.

mod access;
mod exposure;
mod functions;
mod markdown;
mod paths;

use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Serde, ValueKind};
use minijinja::{AutoEscape, Environment, Error, ErrorKind, UndefinedBehavior, Value};

pub use access::{ACCESS, Access};
pub use exposure::{ANY_DIGIT, ANY_TEXT, Exposure, JsonView};
pub use functions::{FUNCTIONS, format_time};

use crate::language::is_template;
use crate::model::{Failure, TemplateError};
use crate::redact::mask_and_cut;

/// Stops a runaway loop. A loop over 5,000 lines uses about 90,000.
const FUEL: u64 = 20_000_000;

/// Setting this up costs a fifth of a process, so the simplest templates do without it.
static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_syntax(
        SyntaxConfig::builder()
            .keep_trailing_newline(true)
            .build()
            .unwrap_or_default(),
    );
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    // The strict modes would also fail on `event.agent_type == 'pm'`.
    environment.set_undefined_behavior(UndefinedBehavior::Chainable);
    environment.set_fuel(Some(FUEL));
    environment.set_formatter(|output, state, value| {
        let exposure = Access::of(state).map_or(Exposure::Raw, |access| access.exposure);
        Ok(output.write_str(&print(value, exposure).map_err(error)?)?)
    });
    functions::add_to(&mut environment);
    environment
});

/// For asking which filters, tests and functions exist.
pub fn environment() -> &'static Environment<'static> {
    &ENVIRONMENT
}

pub fn render(text: &str, context: &Value, exposure: Exposure) -> Result<String, Failure> {
    if !is_template(text) {
        return Ok(text.to_owned());
    }
    render_names(text, context, exposure).map_or_else(|| render_fully(text, context), Ok)
}

fn render_fully(text: &str, context: &Value) -> Result<String, Failure> {
    ENVIRONMENT
        .render_str(text, context)
        .map_err(|error| failure(&error, text))
}

/// A template of nothing but text and `{{ dotted.names }}` that all have values, or have a text to fall back on.
fn render_names(text: &str, context: &Value, exposure: Exposure) -> Option<String> {
    let mut pieces = text.split("{{");
    let first = pieces.next().filter(|text| !is_template(text))?;
    let pieces: Vec<_> = pieces
        .map(|piece| piece.split_once("}}"))
        .collect::<Option<_>>()?;
    if !pieces.iter().all(|(name, after)| {
        is_dotted_name(name.split(" or '").next().unwrap_or(name)) && !is_template(after)
    }) {
        return None;
    }
    pieces
        .into_iter()
        .try_fold(first.to_owned(), |rendered, (name, after)| {
            let value = if is_dotted_name(name) {
                look_up(name, context)
            } else {
                name_or_text(name, context)
            };
            Some(rendered + &print(&value?, exposure).ok()? + after)
        })
}

fn is_dotted_name(text: &str) -> bool {
    let is_name = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphabetic())
            && part
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    text.trim_ascii().split('.').all(is_name)
}

/// `None` for whatever minijinja must decide or word itself.
fn look_up(name: &str, context: &Value) -> Option<Value> {
    let is_plain =
        |value: &Value| !matches!(value.kind(), ValueKind::Undefined | ValueKind::Invalid);
    name.trim_ascii()
        .split('.')
        .try_fold(context.clone(), |value, part| {
            value.get_attr(part).ok().filter(is_plain)
        })
}

/// A string that is exactly one `{{ … }}` keeps the type of its value, which may be undefined.
pub fn evaluate(text: &str, context: &Value, exposure: Exposure) -> Result<Value, Failure> {
    let inner = text
        .strip_prefix("{{")
        .and_then(|text| text.strip_suffix("}}"));
    match inner.filter(|inner| {
        !is_template(inner) && !inner.starts_with(['-', '+']) && !inner.ends_with(['-', '+'])
    }) {
        Some(expression) => evaluate_expression(expression, context),
        None => render(text, context, exposure).map(Value::from),
    }
}

pub fn evaluate_expression(expression: &str, context: &Value) -> Result<Value, Failure> {
    if is_dotted_name(expression)
        && let Some(value) = look_up(expression, context)
    {
        return Ok(value);
    }
    if let Some(value) = name_or_text(expression, context) {
        return Ok(value);
    }
    evaluate_fully(expression, context)
}

/// `env.NAME or 'text'`, as a guard's path may say on every write.
fn name_or_text(expression: &str, context: &Value) -> Option<Value> {
    let (name, text) = expression
        .trim_ascii()
        .strip_suffix('\'')?
        .split_once(" or '")?;
    let (group, field) = name
        .rsplit_once('.')
        .filter(|_| is_dotted_name(name) && !text.contains(['\'', '\\']))?;
    let value = look_up(group, context)?
        .get_attr(field)
        .ok()
        .filter(|value| value.kind() != ValueKind::Invalid)?;
    Some(if value.is_true() { value } else { text.into() })
}

fn evaluate_fully(expression: &str, context: &Value) -> Result<Value, Failure> {
    let value = ENVIRONMENT
        .compile_expression(expression)
        .and_then(|compiled| compiled.eval(context));
    value.map_err(|error| failure(&error, expression))
}

/// The strings that one template stands for in a list: a list is spliced, and anything else is one string.
pub fn evaluate_list(
    text: &str,
    context: &Value,
    exposure: Exposure,
) -> Result<Vec<String>, Failure> {
    let value = evaluate(text, context, exposure)?;
    let printed: Result<_, _> = items(&value)
        .iter()
        .map(|item| print(item, exposure))
        .collect();
    printed.map_err(|cause: Failure| Failure::InTemplate {
        cause: cause.into(),
        line: text.to_owned(),
    })
}

/// Evaluates every string in a tree.
pub fn evaluate_tree(
    tree: &serde_json::Value,
    context: &Value,
    exposure: Exposure,
) -> Result<Value, Failure> {
    Ok(match tree {
        serde_json::Value::String(text) if is_template(text) => evaluate(text, context, exposure)?,
        serde_json::Value::Array(list) => {
            let mut values = Vec::with_capacity(list.len());
            for item in list {
                let value = evaluate_tree(item, context, exposure)?;
                if item.is_string() && is_list(&value) {
                    values.extend(items(&value))
                } else {
                    values.push(value)
                }
            }
            values.into()
        }
        serde_json::Value::Object(fields) => {
            let fields = fields
                .iter()
                .map(|(name, field)| Ok((name.as_str(), evaluate_tree(field, context, exposure)?)));
            Value::from_pairs(fields.collect::<Result<Vec<_>, Failure>>()?)
        }
        serde_json::Value::String(text) => text.into(),
        scalar => Serde(scalar).into(),
    })
}

pub fn to_json(value: &Value) -> Result<serde_json::Value, Failure> {
    serde_json::to_value(value).map_err(|error| {
        TemplateError::Library {
            why: error.to_string(),
        }
        .into()
    })
}

fn is_list(value: &Value) -> bool {
    matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable)
}

/// A list's items, or any other value alone.
pub fn items(value: &Value) -> Vec<Value> {
    if is_list(value) {
        value.try_iter().into_iter().flatten().collect()
    } else {
        vec![value.clone()]
    }
}

fn print(value: &Value, exposure: Exposure) -> Result<String, Failure> {
    match (value.kind(), value.as_str()) {
        (ValueKind::Undefined | ValueKind::None, _) => Err(TemplateError::MissingValue.into()),
        (ValueKind::Bool, _) => Ok(value.is_true().to_string()),
        (_, Some(text)) => Ok(exposure.printed(text)),
        _ => Ok(exposure.printed(&value.to_string())),
    }
}

/// A failed look-up, as a value that fails whatever uses it. Were it merely missing, a test would read it as false.
pub fn or_error(result: Result<impl Into<Value>, Failure>) -> Value {
    result.map_or_else(|failure| error(failure).into(), Into::into)
}

/// Wraps one of our failures for minijinja. [`failure`] takes it out again.
fn error(failure: impl Into<Failure>) -> Error {
    let failure = failure.into();
    Error::new(ErrorKind::InvalidOperation, failure.to_string()).with_source(failure)
}

fn failure(error: &Error, source: &str) -> Failure {
    let ours = std::error::Error::source(error).and_then(|cause| cause.downcast_ref::<Failure>());
    let cause = ours.cloned().unwrap_or_else(|| {
        let why = error
            .detail()
            .map_or_else(|| error.kind().to_string(), str::to_owned);
        TemplateError::Library { why }.into()
    });
    let line = source
        .lines()
        .nth(error.line().unwrap_or(1).saturating_sub(1))
        .unwrap_or(source);
    Failure::InTemplate {
        cause: cause.into(),
        line: mask_and_cut(line.trim(), 100, "…"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn context() -> Value {
        Serde(json!({ "a": { "b": "{{ n }}", "list": ["x", "y"], "on": true }, "n": 2, "empty": null })).into()
    }

    #[test]
    fn a_missing_value_is_false_in_a_test_and_an_error_when_printed() {
        assert!(
            !evaluate_expression("a.nothing.deeper == 'x'", &context())
                .unwrap()
                .is_true()
        );
        assert!(
            render("{{ a.nothing }}", &context(), Exposure::Raw)
                .unwrap_err()
                .is_missing_value()
        );
    }

    #[test]
    fn one_expression_keeps_its_type_and_a_list_is_spliced() {
        let tree = json!(["{{ a.list }}", "{{ n }}", "{{ n }}{{ n }}", "{{ a.b }}"]);
        let value = evaluate_tree(&tree, &context(), Exposure::Raw).unwrap();
        assert_eq!(
            to_json(&value).unwrap(),
            json!(["x", "y", 2, "22", "{{ n }}"])
        );
    }

    #[test]
    fn a_runaway_loop_is_stopped() {
        let text = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}";
        assert!(
            render(text, &context(), Exposure::Raw)
                .unwrap_err()
                .to_string()
                .contains("fuel")
        );
    }

    proptest! {
        #[test]
        fn a_fallback_agrees_with_minijinja(text in r"(a\.b|a\.on|a\.x|x\.y|n\.x|empty\.x) or '[a~/ ']{0,3}'") {
            if let Some(short) = name_or_text(&text, &context()) {
                prop_assert_eq!(Ok(short), evaluate_fully(&text, &context()));
            }
        }

        #[test]
        fn the_shortcut_agrees_with_minijinja(
            text in r"(\{\{ ?(a\.b|a\.list|a\.on|a\.x|n|empty|true|n\.x|-n)( or 'y')? ?\}\}|[x{}%# \n]|\r\n){0,6}",
        ) {
            if let Some(short) = render_names(&text, &context(), Exposure::Raw) {
                prop_assert_eq!(Ok(short), render_fully(&text, &context()));
            }
        }
    }
}

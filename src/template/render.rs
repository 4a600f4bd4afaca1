//! Rendering templates, and evaluating expressions, lists and trees of them.

use minijinja::Value;
use minijinja::value::Serde;

use super::exposure::TextFilter;
use super::value::{is_list, items, print};
use super::{jinja, shortcut};
use crate::language::is_template;
use crate::model::Failure;

pub fn render(text: &str, context: &Value, filter: &TextFilter) -> Result<String, Failure> {
    if !is_template(text) {
        return Ok(text.to_owned());
    }
    match shortcut::render(text, context, filter) {
        Some(rendered) => Ok(rendered),
        None => jinja::render(text, context),
    }
}

pub fn evaluate_expression(expression: &str, context: &Value) -> Result<Value, Failure> {
    match shortcut::evaluate(expression, context) {
        Some(value) => Ok(value),
        None => jinja::evaluate(expression, context),
    }
}

/// A string that is exactly one `{{ … }}` keeps the type of its value, which may be undefined.
pub fn evaluate(text: &str, context: &Value, filter: &TextFilter) -> Result<Value, Failure> {
    match sole_expression(text) {
        Some(expression) => evaluate_expression(expression, context),
        None => render(text, context, filter).map(Value::from),
    }
}

fn sole_expression(text: &str) -> Option<&str> {
    let inner = text.strip_prefix("{{")?.strip_suffix("}}")?;
    let trims_white_space = inner.starts_with(['-', '+']) || inner.ends_with(['-', '+']);
    if is_template(inner) || trims_white_space {
        return None;
    }
    Some(inner)
}

/// The strings that one template stands for in a list: a list is spliced, and anything else is one string.
pub fn evaluate_list(
    text: &str,
    context: &Value,
    filter: &TextFilter,
) -> Result<Vec<String>, Failure> {
    let value = evaluate(text, context, filter)?;
    let printed: Result<_, _> = items(&value)
        .iter()
        .map(|item| print(item, Some(filter)))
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
    filter: &TextFilter,
) -> Result<Value, Failure> {
    Ok(match tree {
        serde_json::Value::String(text) if is_template(text) => evaluate(text, context, filter)?,
        serde_json::Value::Array(list) => {
            let mut values = Vec::with_capacity(list.len());
            for item in list {
                let value = evaluate_tree(item, context, filter)?;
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
                .map(|(name, field)| Ok((name.as_str(), evaluate_tree(field, context, filter)?)));
            Value::from_pairs(fields.collect::<Result<Vec<_>, Failure>>()?)
        }
        serde_json::Value::String(text) => text.into(),
        scalar => Serde(scalar).into(),
    })
}

#[cfg(test)]
mod tests {

    use serde_json::json;

    use super::*;
    use crate::template::to_json;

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
            render("{{ a.nothing }}", &context(), &TextFilter::default())
                .unwrap_err()
                .is_missing_value()
        );
    }

    #[test]
    fn one_expression_keeps_its_type_and_a_list_is_spliced() {
        let tree = json!(["{{ a.list }}", "{{ n }}", "{{ n }}{{ n }}", "{{ a.b }}"]);
        let value = evaluate_tree(&tree, &context(), &TextFilter::default()).unwrap();
        assert_eq!(
            to_json(&value).unwrap(),
            json!(["x", "y", 2, "22", "{{ n }}"])
        );
    }

    #[test]
    fn a_runaway_loop_is_stopped() {
        let text = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}";
        assert!(
            render(text, &context(), &TextFilter::default())
                .unwrap_err()
                .to_string()
                .contains("fuel")
        );
    }
}

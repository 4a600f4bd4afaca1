//! The `rewrite` effect: the tool's input as the rules that hold would have it.

use serde_json::Value;

use super::facts::Facts;
use super::firing::Found;
use super::scope::Scope;
use crate::language::Json;
use crate::model::{Answer, EffectError, Failure, Fault, TemplateError};
use crate::template::{self, Exposure};

/// One rule's new value for one field.
struct Edit<'a> {
    rule: &'a str,
    field: &'a str,
    value: Value,
}

/// The tool's input with every rewrite applied, if that changes it. Rewrites that disagree are put to the user.
pub fn rewritten_input(facts: &Facts, found: &mut Found) -> Option<Value> {
    let mut edits: Vec<Edit> = Vec::new();
    let mut conflict = None;
    for firing in found.firings.iter().filter(|firing| firing.level.is_none()) {
        for scope in firing.scopes.iter().filter(|scope| scope.trusted) {
            for (field, tree) in &firing.rule.effects.rewrite {
                let earlier = edits.iter().find(|edit| edit.field == field);
                match (new_value(field, tree, scope), earlier) {
                    (Err(failure), _) => found.faults.push(Fault::of(&firing.id, failure)),
                    (Ok(value), Some(earlier)) if value != earlier.value => {
                        let message = format!(
                            "This rule and `{}` rewrite `{field}` differently.",
                            earlier.rule
                        );
                        conflict = Some((firing.id.clone(), message));
                    }
                    (Ok(value), _) => edits.push(Edit {
                        rule: &firing.id,
                        field,
                        value,
                    }),
                }
            }
        }
    }
    let input = apply(facts, edits, &mut found.faults);
    if let Some((rule, message)) = conflict {
        found.doubt(&rule, message);
        return None;
    }
    input
}

fn new_value(field: &str, tree: &Json, scope: &Scope) -> Result<Value, Failure> {
    let value =
        template::evaluate_tree(&tree.value(), &scope.context(Exposure::Raw), Exposure::Raw)?;
    match template::to_json(&value)? {
        Value::Null => Err(TemplateError::NoValue {
            name: format!("rewrite.{field}"),
        }
        .into()),
        value => Ok(value),
    }
}

fn apply(facts: &Facts, edits: Vec<Edit>, faults: &mut Vec<Fault>) -> Option<Value> {
    if edits.is_empty() {
        return None;
    }
    if !facts.carries(Answer::Rewrite) {
        let error = EffectError::CannotRewrite {
            host: facts.event.host.title(),
        };
        faults.extend(edits.iter().map(|edit| Fault::of(edit.rule, error.clone())));
        return None;
    }
    let original = facts.event.tool_input().as_object()?;
    let mut input = original.clone();
    input.extend(
        edits
            .into_iter()
            .map(|edit| (edit.field.to_owned(), edit.value)),
    );
    (input != *original).then(|| input.into())
}

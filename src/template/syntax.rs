//! Questions about the text of a template.

use crate::language::{UseKind, expression_uses};

/// Whether an expression reads this dotted name, or a field of it.
pub fn expression_reads(expression: &str, name: &str) -> bool {
    expression_uses(expression)
        .iter()
        .any(|each| match &each.kind {
            UseKind::Value { path, .. } => path.starts_with(&Vec::from_iter(name.split('.'))),
            _ => false,
        })
}

/// The expression in the `{{ … }}` with which a template starts, without any `-` that trims white space.
pub fn leading_expression(template: &str) -> Option<&str> {
    let (expression, _) = template.strip_prefix("{{")?.split_once("}}")?;
    Some(expression.trim_matches(['-', '+']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_in_a_text_or_after_a_dot_is_not_read() {
        assert!(expression_reads("earlier.count > 1", "earlier"));
        assert!(expression_reads("git.root or project", "git.root"));
        assert!(!expression_reads("'earlier' in event.earlier", "earlier"));
        assert!(!expression_reads("git.branch", "git.root"));
    }
}

//! The byte order mark, which some editors on Windows put at the start of a UTF-8 file.

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The byte order mark that the text starts with, which is empty if it has none, and the rest of the text.
pub fn split_byte_order_mark(text: &str) -> (&str, &str) {
    let rest = without_byte_order_mark(text);
    (&text[..text.len() - rest.len()], rest)
}

pub fn without_byte_order_mark(text: &str) -> &str {
    text.trim_start_matches(BYTE_ORDER_MARK)
}

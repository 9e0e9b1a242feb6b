//! Small parts of messages.

/// Enough for any real name; a whole file mistaken for one cell is cut short.
const LONGEST_QUOTE: usize = 120;
const LONGEST_LIST: usize = 8;

/// The user's own text, in backticks.
pub(crate) fn quote(text: &str) -> String {
    match text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}

/// The first few of `items`, quoted, and how many more there are.
pub(crate) fn list(items: &[impl AsRef<str>]) -> String {
    let shown: Vec<_> = items.iter().take(LONGEST_LIST).map(|item| quote(item.as_ref())).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// `1 replica`, `2 replicas`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

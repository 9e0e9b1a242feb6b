//! Names and numbers as people read them, alike in messages, tables and reports.

use std::time::Duration;

use dovetail_pack::{Plan, Problem, Unplaced};

/// Enough for any real name; a whole file mistaken for one cell is cut short.
const LONGEST_QUOTE: usize = 120;
const LONGEST_LIST: usize = 8;

/// The user's own text, in backticks.
pub(crate) fn quote(text: &str) -> String {
    format!("`{}`", shortened(text, LONGEST_QUOTE))
}

/// The first `most` characters of `text`, and `…` if there are more.
pub fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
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

/// Spells out the characters that would move the cursor, recolour or reorder the terminal.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for sign in text.chars() {
        if sign.is_control() || matches!(sign, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            safe.extend(sign.escape_default());
        } else {
            safe.push(sign);
        }
    }
    safe
}

/// `1,234,567`.
pub fn grouped(count: u64) -> String {
    group_digits(&count.to_string())
}

/// `1 server`, `1,200 servers`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// `8 of 10 replicas on 3 servers`.
pub fn placed(problem: &Problem, plan: &Plan) -> String {
    let (all, servers) = (problem.replicas(), counted(plan.server_count(), "server"));
    match plan.unplaced().iter().map(Unplaced::count).sum::<u64>() {
        0 => format!("{} on {servers}", counted(all, "replica")),
        left => format!("{} of {} on {servers}", grouped(all - left), counted(all, "replica")),
    }
}

/// A fraction as a percentage. Only a closed gap reads as zero.
pub fn gap_percent(gap: f64) -> String {
    match gap * 100.0 {
        0.0 => "0%".into(),
        ..0.01 => "<0.01%".into(),
        percent => format!("{percent:.2}%"),
    }
}

/// A fraction as a percentage to one decimal: `97.5%`.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// `12 ms`, `1.50 s`.
pub fn duration(time: Duration) -> String {
    match time.as_millis() {
        0 => "<1 ms".into(),
        millis @ ..1000 => format!("{millis} ms"),
        _ => format!("{:.2} s", time.as_secs_f64()),
    }
}

/// Puts commas between the thousands of a plain decimal: `-1234.5678` becomes `-1,234.5678`.
pub fn group_digits(decimal: &str) -> String {
    let end = decimal.find('.').unwrap_or(decimal.len());
    let mut text = String::new();
    for (at, sign) in decimal.char_indices() {
        let follows_digit = text.ends_with(|last: char| last.is_ascii_digit());
        if follows_digit && at < end && (end - at).is_multiple_of(3) {
            text.push(',');
        }
        text.push(sign);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_thousands_are_grouped() {
        let texts = ["0", "-123", "1000", "-1234567.8901"].map(group_digits);
        assert_eq!(texts, ["0", "-123", "1,000", "-1,234,567.8901"]);
    }
}

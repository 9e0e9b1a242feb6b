//! The `requires` cell: `arch=arm64 zone=a|b gpu_model!='Tesla T4'`.

use crate::sheets::{Requirement, Term};
use crate::table::Heading;

pub(super) fn parse(text: &str) -> Option<Requirement> {
    let mut terms = terms(text, term)?;
    terms.sort();
    terms.dedup();
    Some(Requirement(terms))
}

/// Takes one `term` after another from `text`, unless one is malformed.
pub(crate) fn terms<T>(text: &str, term: fn(&str) -> Option<(T, &str)>) -> Option<Vec<T>> {
    let mut terms = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let (term, after) = term(rest)?;
        terms.push(term);
        rest = after.trim_start_matches(is_between_terms);
    }
    Some(terms)
}

pub(crate) fn is_between_terms(sign: char) -> bool {
    sign.is_whitespace() || matches!(sign, ',' | ';')
}

fn term(text: &str) -> Option<(Term, &str)> {
    let (label, rest) = text.split_once('=')?;
    let negated = label.ends_with('!');
    let label = label.trim_end_matches('!').trim_end();
    let key = Heading::new(label).key;
    if key.is_empty() || label.contains(is_between_terms) || label.contains(['<', '>', '|', '!']) {
        return None;
    }
    let (values, after) = alternatives(rest)?;
    Some((Term { label: label.into(), key, negated, values }, after))
}

/// The sorted values of `a|b|'c d'`, and the text that follows them.
pub(crate) fn alternatives(mut rest: &str) -> Option<(Vec<String>, &str)> {
    let mut values = Vec::new();
    loop {
        let (value, after) = value(rest.trim_start())?;
        values.push(value.to_owned());
        match after.trim_start().strip_prefix('|') {
            Some(more) => rest = more,
            None => {
                values.sort();
                return Some((values, after));
            }
        }
    }
}

fn value(text: &str) -> Option<(&str, &str)> {
    if let Some(quote @ ('\'' | '"')) = text.chars().next() {
        return text[1..].split_once(quote);
    }
    let end = text.find(|sign| sign == '|' || is_between_terms(sign)).unwrap_or(text.len());
    (end > 0 && !text[..end].contains('=')).then(|| text.split_at(end))
}

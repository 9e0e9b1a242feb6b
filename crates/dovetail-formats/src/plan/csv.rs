//! The plan as CSV.

use std::borrow::Cow;
use std::io::{self, Write};

use dovetail_pack::Plan;

use super::WRITE_BUFFER;
use super::names::ServerNames;
use crate::Scenario;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Writes a plan for `scenario` as CSV: a row for each workload on each server, then a row with
/// no server for each workload that is left out.
///
/// A name that a spreadsheet would take for a formula, a number or a date gets a leading `'`.
///
/// # Errors
/// If `out` fails.
pub fn write_csv(scenario: &Scenario, plan: &Plan, out: impl Write) -> io::Result<()> {
    write_records(out, |writer| write_rows(scenario, plan, writer))
}

pub(crate) fn write_records<W: Write>(
    out: W,
    write: impl FnOnce(&mut csv::Writer<W>) -> csv::Result<()>,
) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(WRITE_BUFFER).from_writer(out);
    // Callers tell a closed pipe by the error's kind, which the crate's own conversion hides.
    write(&mut writer).map_err(|error| match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    })?;
    writer.flush()
}

fn write_rows(
    scenario: &Scenario,
    plan: &Plan,
    writer: &mut csv::Writer<impl Write>,
) -> csv::Result<()> {
    let problem = scenario.problem();
    let mut record = csv::ByteRecord::new();
    let mut write = |cells: [&str; 5]| {
        record.clear();
        record.extend(cells);
        writer.write_byte_record(&record)
    };
    write(["server", "type", "workload", "count", "reason"])?;
    let (mut names, mut number) = (ServerNames::new(scenario), itoa::Buffer::new());
    let mut held = Vec::new();
    for batch in plan.batches() {
        let server_type = as_text(problem[batch.server_type()].name());
        held.clear();
        held.extend(batch.workloads().iter().map(|each| (as_text(problem[each.0].name()), each.1)));
        for _ in 0..batch.servers() {
            let server = as_text(names.next(batch.server_type()));
            for (workload, count) in &held {
                write([&server, &server_type, workload, number.format(*count), ""])?;
            }
        }
    }
    for unplaced in plan.unplaced() {
        let workload = as_text(problem[unplaced.workload()].name());
        write(["", "", &workload, number.format(unplaced.count()), &scenario.explain(unplaced)])?;
    }
    Ok(())
}

fn as_text(name: &str) -> Cow<'_, str> {
    let is_formula = name.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let is_truth = name.eq_ignore_ascii_case("true") || name.eq_ignore_ascii_case("false");
    if is_formula || is_truth || is_number_or_date(name) {
        format!("'{name}").into()
    } else {
        name.into()
    }
}

/// `007`, `1e5`, `3-1` or `mar-1`: digits, with no letters but an exponent or a month.
fn is_number_or_date(name: &str) -> bool {
    let letters = name.trim_matches(|sign: char| sign.is_ascii() && !sign.is_ascii_alphabetic());
    let begins = |month: &&str| {
        month.get(..letters.len()).is_some_and(|start| start.eq_ignore_ascii_case(letters))
    };
    let is_exponent = matches!(letters, "e" | "E") && !name.starts_with(letters);
    (letters.is_empty() || is_exponent || (letters.len() >= 3 && MONTHS.iter().any(begins)))
        && name.bytes().any(|byte| byte.is_ascii_digit())
}

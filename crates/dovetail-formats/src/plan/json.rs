//! The plan as JSON, streamed with one server to a line.

use std::io::{self, BufWriter, Write};

use dovetail_pack::{Batch, Plan, Problem};

use super::names::ServerNames;
use super::{FORMAT, WRITE_BUFFER};
use crate::Scenario;

/// Writes a plan for `scenario` as JSON, which [`check_plan`](crate::check_plan) reads back.
///
/// # Errors
/// If `out` fails.
pub fn write_json(scenario: &Scenario, plan: &Plan, out: impl Write) -> io::Result<()> {
    let out = &mut BufWriter::with_capacity(WRITE_BUFFER, out);
    write_figures(scenario.problem(), plan, out)?;
    write_servers(scenario, plan, out)?;
    write_unplaced(scenario, plan, out)?;
    out.write_all(b"  \"moves\": []\n}\n")?;
    out.flush()
}

fn write_figures(problem: &Problem, plan: &Plan, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{{\n  \"format\": {FORMAT},\n  \"status\": \"{}\",", plan.status().name())?;
    writeln!(out, "  \"cost\": {},\n  \"lower_bound\": {},", plan.cost(), plan.lower_bound())?;
    write!(out, "  \"gap\": {},\n  ", plan.gap())?;
    write_utilization(problem, &plan.utilization(problem), out)?;
    out.write_all(b",\n")
}

pub(crate) fn write_utilization(
    problem: &Problem,
    shares: &[f64],
    out: &mut impl Write,
) -> io::Result<()> {
    out.write_all(b"\"utilization\": {")?;
    for (index, &share) in shares.iter().enumerate() {
        write_string(out, if index == 0 { "" } else { ", " }, &problem.resources()[index])?;
        write!(out, ": {}", rounded_share(share))?;
    }
    out.write_all(b"}")
}

pub(crate) fn rounded_share(share: f64) -> f64 {
    (share * 1e6).round() / 1e6
}

fn write_servers(scenario: &Scenario, plan: &Plan, out: &mut impl Write) -> io::Result<()> {
    let mut array = Array::open(out, "servers")?;
    let mut names = ServerNames::new(scenario);
    let mut after_name = Vec::new();
    for batch in plan.batches() {
        // The servers of a batch differ only in name, so the rest is rendered once.
        after_name.clear();
        write_contents(scenario.problem(), batch, &mut after_name)?;
        for _ in 0..batch.servers() {
            array.begin_entry(out, names.next(batch.server_type()))?;
            out.write_all(&after_name)?;
        }
    }
    array.close(out)
}

fn write_contents(problem: &Problem, batch: &Batch, out: &mut Vec<u8>) -> io::Result<()> {
    write_string(out, ", \"type\": ", problem[batch.server_type()].name())?;
    out.write_all(b", \"workloads\": [")?;
    for (index, &(workload, count)) in batch.workloads().iter().enumerate() {
        let before = if index == 0 { "{\"name\": " } else { ", {\"name\": " };
        write_string(out, before, problem[workload].name())?;
        out.write_all(b", \"count\": ")?;
        out.write_all(itoa::Buffer::new().format(count).as_bytes())?;
        out.write_all(b"}")?;
    }
    out.write_all(b"]}")
}

fn write_unplaced(scenario: &Scenario, plan: &Plan, out: &mut impl Write) -> io::Result<()> {
    let mut array = Array::open(out, "unplaced")?;
    for unplaced in plan.unplaced() {
        array.begin_entry(out, scenario.problem()[unplaced.workload()].name())?;
        write!(out, ", \"count\": {}", unplaced.count())?;
        write_string(out, ", \"reason\": ", &scenario.explain(unplaced))?;
        out.write_all(b"}")?;
    }
    array.close(out)
}

fn write_string(out: &mut impl Write, before: &str, text: &str) -> io::Result<()> {
    out.write_all(before.as_bytes())?;
    Ok(serde_json::to_writer(out, text)?)
}

/// An array of objects that each begin with a name.
struct Array {
    is_empty: bool,
}

impl Array {
    fn open(out: &mut impl Write, key: &str) -> io::Result<Self> {
        write!(out, "  \"{key}\": [")?;
        Ok(Self { is_empty: true })
    }

    fn begin_entry(&mut self, out: &mut impl Write, name: &str) -> io::Result<()> {
        let before = if self.is_empty { "\n    {\"name\": " } else { ",\n    {\"name\": " };
        self.is_empty = false;
        write_string(out, before, name)
    }

    fn close(self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(if self.is_empty { b"],\n" } else { b"\n  ],\n" })
    }
}

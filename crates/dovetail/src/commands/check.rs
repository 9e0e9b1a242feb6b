//! `dovetail check`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::ValueHint;
use dovetail_formats::wording::{counted, placed};
use dovetail_formats::{Source, Verdict, check_plan};
use dovetail_pack::{Plan, Problem, Status};

use super::Outcome;
use crate::destination::Destination;
use crate::inputs::InputArgs;
use crate::summary::unplaced_name;
use crate::terminal::{tell_notes, write_list};

const MOST_LINES: usize = 50;

/// Check that a plan keeps every constraint and that its figures are true
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A plan in JSON, as `pack` writes it; `-` is standard input
    #[arg(value_name = "PLAN.json", value_hint = ValueHint::FilePath)]
    plan: PathBuf,

    #[command(flatten)]
    inputs: InputArgs,
}

const EXAMPLES: &str = "\
Examples:
  dovetail check plan.json workloads.csv --catalog catalog.csv --rules rules.csv
  dovetail pack items.vbp --format json | dovetail check - items.vbp";

pub(crate) fn run(args: &Args) -> anyhow::Result<Outcome> {
    let scenario = args.inputs.read(Some(&args.plan))?;
    tell_notes(scenario.notes());
    let verdict = check_plan(&scenario, Source::open(&args.plan)?)?;
    Destination::Stdout.write(|out| match &verdict {
        Verdict::Valid(plan) => write_valid(scenario.problem(), plan, out),
        Verdict::Invalid(faults) => {
            writeln!(
                out,
                "The plan fails its check, with {}:",
                counted(faults.len() as u64, "fault")
            )?;
            write_list(out, faults.iter().cloned(), MOST_LINES)
        }
    })?;
    Ok(match verdict {
        Verdict::Valid(plan) if plan.status() != Status::Partial => Outcome::Complete,
        _ => Outcome::Incomplete,
    })
}

fn write_valid(problem: &Problem, plan: &Plan, out: &mut dyn Write) -> io::Result<()> {
    let (placed, cost) = (placed(problem, plan), plan.cost());
    if plan.status() != Status::Partial {
        return writeln!(out, "The plan is valid: {placed}, at a cost of {cost}.");
    }
    writeln!(out, "The plan is valid but partial: {placed}, at a cost of {cost}. Unplaced:")?;
    write_list(out, plan.unplaced().iter().map(|each| unplaced_name(problem, each)), MOST_LINES)
}

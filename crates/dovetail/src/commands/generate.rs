//! `dovetail generate`.

use std::path::PathBuf;

use clap::{ValueEnum, ValueHint};
use dovetail_formats::wording::counted;
use dovetail_study::{Distribution, Recipe};

use super::Outcome;
use crate::destination::Destination;
use crate::terminal::tell;
use crate::values::one_of;

/// Write seeded synthetic workloads
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The number of workloads
    #[arg(short = 'n', long, value_name = "N", default_value_t = 1000)]
    count: u64,

    /// How a workload's amounts relate; `planted` cuts whole servers up, so the optimum is known
    #[arg(long, value_name = "NAME", default_value = Distribution::Uniform.name())]
    #[arg(value_parser = one_of(Distribution::ALL, |each| each.name().into()))]
    distribution: Distribution,

    /// The number of resources
    #[arg(long, value_name = "N", default_value_t = 3)]
    resources: u64,

    /// The least amount
    #[arg(long, value_name = "N", default_value_t = 1)]
    min: u64,

    /// The greatest amount [default: half the capacity]
    #[arg(long, value_name = "N")]
    max: Option<u64>,

    /// What a server has of each resource
    #[arg(long, value_name = "N", default_value_t = 100)]
    capacity: u64,

    /// The same seed gives the same workloads
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// How to write them [default: by the extension of -o, or else csv]
    #[arg(long)]
    format: Option<Format>,

    /// Write them to this file, whole or not at all
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Csv,
    Vbp,
}

const EXAMPLES: &str = "\
Examples:
  dovetail generate -n 100000 --max 10 -o requests.csv
  dovetail generate -n 600 --distribution planted --format vbp | dovetail compare - --time 2s";

pub(crate) fn run(args: &Args) -> anyhow::Result<Outcome> {
    let output = args.output.as_deref();
    let destination = Destination::prepare("-o", output, std::iter::empty())?;
    let mut recipe = Recipe::new(args.distribution, args.count);
    (recipe.resources, recipe.capacity, recipe.seed) = (args.resources, args.capacity, args.seed);
    (recipe.min, recipe.max) = (args.min, args.max.unwrap_or(args.capacity.div_ceil(2)));
    let workloads = recipe.generate()?;

    if args.format.or_else(|| crate::outputs::of_extension(output?)) == Some(Format::Vbp) {
        destination.write(|out| workloads.write_vbp(out))?;
    } else {
        destination.write(|out| workloads.write_csv(out))?;
        tell("note", &format!("pack these with --capacity {}", workloads.capacity()));
    }
    if let Some(optimum) = workloads.optimum() {
        tell("note", &format!("the optimum is {}", counted(optimum, "server")));
    }
    Ok(Outcome::Complete)
}

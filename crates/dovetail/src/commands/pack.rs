//! `dovetail pack`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ValueEnum, ValueHint};
use dovetail_formats::{write_csv, write_json};
use dovetail_pack::{Algorithm, Options, Status, solve};

use super::Outcome;
use crate::destination::Destination;
use crate::inputs::InputArgs;
use crate::interrupt::Interrupt;
use crate::terminal::{tell, tell_notes};
use crate::{progress, summary};

const LONGEST_TIME: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// Put workloads on the cheapest set of servers
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    inputs: InputArgs,

    #[command(flatten)]
    search: SearchArgs,

    /// How to write the plan [default: by the extension of -o, or else table]
    #[arg(long, help_heading = "Output")]
    format: Option<Format>,

    /// Write the plan to this file, whole or not at all
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    #[arg(help_heading = "Output")]
    output: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Search")]
struct SearchArgs {
    /// Stop after this long, such as 500ms, 10s or 2m [default: 10s, unless --effort is given]
    #[arg(long, value_parser = parse_time, allow_hyphen_values = true)]
    time: Option<Duration>,

    /// Stop once the plan is proved this close to the cheapest, such as 0.5% [default: 0%]
    #[arg(long, value_parser = parse_gap, allow_hyphen_values = true)]
    gap: Option<f64>,

    /// Stop after this much work; the same effort, seed and threads give the same plan
    #[arg(long, value_name = "N")]
    effort: Option<u64>,

    /// How many threads to search with [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// Seed the search's random choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// The method of packing
    #[arg(long, value_name = "NAME", value_parser = algorithms())]
    #[arg(default_value = Algorithm::default().name())]
    algorithm: Algorithm,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
}

const EXAMPLES: &str = "\
Examples:
  dovetail pack workloads.csv --catalog catalog.csv
  dovetail pack web.csv batch.csv --fleet hosts.csv --rules rules.csv -o plan.json
  dovetail pack workloads.csv --capacity cpu=64,memory=256Gi --time 1m --gap 0.5%
  dovetail pack items.vbp --effort 1000 --threads 2 --format csv

Columns:
  workloads       name, count, cpu, memory_gib, ..., max_per_server, requires
  catalog, fleet  name, cpu, memory_gib, ..., price, count, max_workloads, any labels
  rules           workload, other, max

Ctrl-C ends the search and keeps the best plan.";

pub(crate) fn run(args: &Args) -> anyhow::Result<Outcome> {
    let interrupt = Interrupt::install()?;
    let output = args.output.as_deref();
    let format = args.format.or_else(|| Format::of_extension(output?)).unwrap_or(Format::Table);
    let destination = Destination::prepare(output, args.inputs.paths())?;
    let scenario = args.inputs.read(None)?;

    let options = args.search.options().with_cancel(interrupt.cancel_search());
    tell_notes(scenario.notes());
    let problem = scenario.problem();
    let plan = progress::follow(options, args.search.time_limit(), |all| solve(problem, all))?;

    destination.write(|out| match format {
        Format::Table => summary::write(&scenario, &plan, out),
        Format::Json => write_json(&scenario, &plan, out),
        Format::Csv => write_csv(&scenario, &plan, out),
    })?;
    let is_partial = plan.status() == Status::Partial;
    if output.is_some() || (is_partial && format != Format::Table) {
        tell(plan.status().name(), &summary::one_line(problem, &plan));
    }
    // The process is about to end, and freeing a million names one by one would delay that.
    std::mem::forget((scenario, plan));
    Ok(if is_partial { Outcome::Incomplete } else { Outcome::Complete })
}

impl SearchArgs {
    fn options(&self) -> Options {
        let mut options = Options::default().with_algorithm(self.algorithm).with_seed(self.seed);
        if let Some(time) = self.time {
            options = options.with_time(time);
        }
        if let Some(gap) = self.gap {
            options = options.with_gap(gap);
        }
        if let Some(effort) = self.effort {
            options = options.with_effort(effort);
        }
        if let Some(threads) = self.threads {
            options = options.with_threads(threads);
        }
        options
    }

    fn time_limit(&self) -> Option<Duration> {
        self.time.or(self.effort.is_none().then_some(Options::DEFAULT_TIME))
    }
}

impl Format {
    fn of_extension(path: &Path) -> Option<Self> {
        Self::from_str(path.extension()?.to_str()?, true).ok()
    }
}

fn algorithms() -> impl TypedValueParser<Value = Algorithm> {
    PossibleValuesParser::new(Algorithm::ALL.iter().map(|each| each.name())).try_map(|name| {
        Algorithm::ALL.iter().copied().find(|each| each.name() == name).ok_or("no such algorithm")
    })
}

fn parse_time(text: &str) -> Result<Duration, &'static str> {
    let time = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    time.filter(|&time| time <= LONGEST_TIME)
        .ok_or("write a time of up to a year, such as 500ms, 10s or 2m")
}

/// A bare `0.5` could be a half or half a percent, so only 0 may go without the sign.
fn parse_gap(text: &str) -> Result<f64, &'static str> {
    let percent = match text.strip_suffix('%') {
        Some(number) => number.trim().parse().ok(),
        None => text.parse().ok().filter(|&number| number == 0.0),
    };
    let percent = percent.filter(|percent| (0.0..=100.0).contains(percent));
    percent.map(|percent: f64| percent / 100.0).ok_or("write 0% to 100%, with the sign: 0.5%")
}

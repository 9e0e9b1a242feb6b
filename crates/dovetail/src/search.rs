//! The search flags that commands share.

use std::num::NonZeroUsize;
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use dovetail_pack::{Algorithm, Options};

const LONGEST_TIME: Duration = Duration::from_secs(365 * 24 * 60 * 60);

#[derive(clap::Args)]
#[command(next_help_heading = "Search")]
pub(crate) struct SearchArgs {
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
}

impl SearchArgs {
    pub(crate) fn options(&self) -> Options {
        let mut options = Options::default().with_seed(self.seed);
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

    pub(crate) fn time_limit(&self) -> Option<Duration> {
        self.time.or(self.effort.is_none().then_some(Options::DEFAULT_TIME))
    }
}

pub(crate) fn algorithms() -> impl TypedValueParser<Value = Algorithm> {
    let value = |each: &Algorithm| PossibleValue::new(each.name()).help(each.description());
    PossibleValuesParser::new(Algorithm::ALL.iter().map(value)).try_map(|name| {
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

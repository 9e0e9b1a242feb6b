//! The search flags that commands share.

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::Context;
use clap::builder::{PossibleValue, TypedValueParser};
use dovetail_pack::{Algorithm, Options, Problem};

use crate::values::{one_of, parse_percent, parse_time};

#[derive(clap::Args)]
#[command(next_help_heading = "Search")]
pub(crate) struct SearchArgs {
    /// Stop after this long, such as 500ms, 10s or 2m [default: 10s, unless --effort is given]
    #[arg(long, value_parser = parse_time, allow_hyphen_values = true)]
    time: Option<Duration>,

    /// Stop once the plan is proved this close to the cheapest, such as 0.5% [default: 0%]
    #[arg(long, value_parser = parse_percent, allow_hyphen_values = true)]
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

    /// For n2a: how uneven, from 0 to 1, a group may be and stay together
    #[arg(long, value_parser = parse_delta, allow_hyphen_values = true, default_value_t = Options::DEFAULT_DELTA)]
    delta: f64,

    /// For madirs: the weights of resources, such as cpu=2,memory=1 [default: 1 each]
    #[arg(long, value_parser = parse_weight, value_delimiter = ',')]
    weights: Vec<(String, f64)>,
}

impl SearchArgs {
    pub(crate) fn options(&self, problem: &Problem) -> anyhow::Result<Options> {
        let resources = problem.resources();
        let mut weights = vec![1.0; resources.len()];
        for (name, weight) in &self.weights {
            let unknown = || {
                format!("--weights: `{name}` is no resource; choose from {}", resources.join(", "))
            };
            let resource = resources.iter().position(|each| each.eq_ignore_ascii_case(name));
            weights[resource.with_context(unknown)?] = *weight;
        }
        let mut options =
            Options::default().with_seed(self.seed).with_delta(self.delta).with_weights(weights);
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
        Ok(options)
    }

    pub(crate) fn time_limit(&self) -> Option<Duration> {
        self.time.or(self.effort.is_none().then_some(Options::DEFAULT_TIME))
    }
}

pub(crate) fn algorithms() -> impl TypedValueParser<Value = Algorithm> {
    one_of(Algorithm::ALL, |each| PossibleValue::new(each.name()).help(each.description()))
}

fn parse_delta(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|delta| (0.0..=1.0).contains(delta))
        .ok_or("write a number from 0 to 1, such as 0.3")
}

fn parse_weight(text: &str) -> Result<(String, f64), &'static str> {
    let (name, weight) = text.rsplit_once('=').unwrap_or_default();
    let weight = weight.trim().parse().ok().filter(|weight| (0.0..=1e6).contains(weight));
    Some(name.trim().to_owned())
        .zip(weight)
        .ok_or("write weights of 0 to 1000000 by resource, such as cpu=2,memory=1")
}

//! How to search.

use std::time::{Duration, Instant};

/// A way to find a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// The best block, without trying every combination.
    #[default]
    Exact,
    /// Every combination, as in the paper's exact calculation.
    Exhaustive,
    /// The paper's extended genetic algorithm.
    Ega,
    /// As many random combinations as the genetic algorithm would evaluate: its yardstick.
    Random,
}

impl Method {
    /// The methods that are meant for choosing a real block.
    pub const ALL: &[Self] = &[Self::Exact, Self::Exhaustive, Self::Ega];

    /// Its name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Exhaustive => "exhaustive",
            Self::Ega => "ega",
            Self::Random => "random",
        }
    }
}

/// Settings for [`select`](crate::select).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The method.
    pub method: Method,
    /// After this long, the best block so far is returned, and not called optimal.
    pub time: Duration,
    /// The genetic algorithm's seed.
    pub seed: u64,
    /// Its population; by default 40, or the number of available nodes if that is more.
    pub population: Option<usize>,
    /// Its number of generations.
    pub generations: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            method: Method::default(),
            time: Duration::from_secs(10),
            seed: 0,
            population: None,
            generations: 100,
        }
    }
}

/// Tells when the time is up, looking at the clock only now and then.
#[derive(Debug)]
pub(crate) struct Deadline {
    end: Option<Instant>,
    work: usize,
    has_passed: bool,
}

impl Deadline {
    const WORK_BETWEEN_LOOKS: usize = 20_000;

    pub(crate) fn after(time: Duration) -> Self {
        Self { end: Instant::now().checked_add(time), work: 0, has_passed: false }
    }

    /// Counts `work`, in simple steps, and tells whether to stop.
    pub(crate) fn stops(&mut self, work: usize) -> bool {
        self.work += work;
        if self.work >= Self::WORK_BETWEEN_LOOKS {
            self.work = 0;
            self.has_passed |= self.end.is_some_and(|end| Instant::now() >= end);
        }
        self.has_passed
    }

    /// For a search that cannot finish for another reason.
    pub(crate) fn give_up(&mut self) {
        self.has_passed = true;
    }

    /// Whether any search was told to stop.
    pub(crate) fn has_passed(&self) -> bool {
        self.has_passed
    }
}

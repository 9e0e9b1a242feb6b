//! How to search, when to stop, and how to follow along.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::Money;

/// A method of packing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// Dovetail's own solver, which divides its time by the shape of the input.
    #[default]
    Auto,
}

impl Algorithm {
    /// Every algorithm.
    pub const ALL: &[Self] = &[Self::Auto];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
        }
    }
}

/// Ends a search from another thread. The search still returns its best plan.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Asks every search that was given this handle, or a clone of it, to end.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// The state of a search just after its plan or its bound improved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Time since the search began.
    pub elapsed: Duration,
    /// The cost of the best plan.
    pub cost: Money,
    /// The best proven bound.
    pub lower_bound: Money,
    /// Replicas that the best plan leaves out.
    pub unplaced: u64,
}

impl Progress {
    /// `(cost - lower_bound) / cost`, and 0 when the cost is.
    pub fn gap(&self) -> f64 {
        self.cost.gap_to(self.lower_bound)
    }
}

#[derive(Clone)]
pub(crate) struct Listener(pub(crate) Arc<dyn Fn(Progress) + Send + Sync>);

impl fmt::Debug for Listener {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Listener")
    }
}

/// Settings for [`solve`](crate::solve). By default: ten seconds, all cores, seed 0, no gap.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) algorithm: Algorithm,
    pub(crate) time: Option<Duration>,
    pub(crate) effort: Option<u64>,
    pub(crate) gap: f64,
    pub(crate) threads: Option<NonZeroUsize>,
    pub(crate) seed: u64,
    pub(crate) cancel: Cancel,
    pub(crate) listener: Option<Listener>,
}

impl Options {
    /// The time limit when neither a time nor an effort is set.
    pub const DEFAULT_TIME: Duration = Duration::from_secs(10);

    /// Chooses the method.
    #[must_use]
    pub fn with_algorithm(mut self, algorithm: Algorithm) -> Self {
        self.algorithm = algorithm;
        self
    }

    /// Ends the search after `time`. A first plan is always finished, however short that is.
    #[must_use]
    pub fn with_time(mut self, time: Duration) -> Self {
        self.time = Some(time);
        self
    }

    /// Gives each thread a budget of work in place of the clock; a unit takes very roughly a
    /// millisecond. The same effort, seed and threads give the same plan every time, unless a
    /// time that was also set ends the search first.
    #[must_use]
    pub fn with_effort(mut self, effort: u64) -> Self {
        self.effort = Some(effort);
        self
    }

    /// Ends the search once the proven gap is at most this fraction: 0.01 for 1%.
    #[must_use]
    pub fn with_gap(mut self, gap: f64) -> Self {
        self.gap = gap;
        self
    }

    /// Sets the number of threads. More than 256 count as 256.
    #[must_use]
    pub fn with_threads(mut self, threads: NonZeroUsize) -> Self {
        self.threads = Some(threads);
        self
    }

    /// Seeds the search's random choices.
    #[must_use]
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Lets `cancel` end the search.
    #[must_use]
    pub fn with_cancel(mut self, cancel: Cancel) -> Self {
        self.cancel = cancel;
        self
    }

    /// Calls `listener` at each improvement, from any of the search's threads, one call at a time.
    #[must_use]
    pub fn with_progress(mut self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.listener = Some(Listener(Arc::new(listener)));
        self
    }
}

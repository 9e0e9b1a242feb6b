//! The entry point.

use std::num::NonZeroUsize;

use crate::auto::{self, Setting};
use crate::reduce::Reduction;
use crate::search::{Clock, Cost, Score};
use crate::{Algorithm, Options, Plan, Problem, Progress, Violation, classic, verify};

const MOST_THREADS: usize = 256;

/// Why [`solve`] gave no plan. A problem without a complete answer is no error: its plan is partial.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SolveError {
    /// The system would not start the search's threads.
    #[error("cannot start the search's threads: {0}; ask for fewer")]
    Threads(String),
    /// The solver's plan failed verification, which is a bug in Dovetail.
    #[error("the solver's plan failed verification, which is a bug in Dovetail: {0:?}")]
    Unverified(Vec<Violation>),
}

/// Finds a verified plan and a lower bound on its cost.
///
/// # Errors
/// See [`SolveError`].
pub fn solve(problem: &Problem, options: &Options) -> Result<Plan, SolveError> {
    let clock = Clock::start(options);
    let threads = options.threads.or_else(|| std::thread::available_parallelism().ok());
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads.map_or(1, NonZeroUsize::get).min(MOST_THREADS))
        .build()
        .map_err(|error| SolveError::Threads(error.to_string()))?;

    let is_auto = options.algorithm == Algorithm::Auto;
    let reduction = if is_auto { Reduction::new(problem) } else { Reduction::literal(problem) };
    let misfits = reduction.misfit_replicas();
    let report = |score: Score, bound: Cost| {
        if let Some(listener) = &options.listener {
            listener.0(Progress {
                elapsed: clock.elapsed(),
                cost: reduction.money(score.cost),
                lower_bound: reduction.money(bound),
                unplaced: score.unplaced + misfits,
            });
        }
    };
    let gap = options.gap.max(0.0);
    let setting = Setting { clock: &clock, pool: &pool, seed: options.seed, gap, report: &report };
    let (packing, bound) = if is_auto {
        auto::solve(&reduction.instance, setting)
    } else {
        let (packing, bound) = classic::solve(problem, &reduction.instance, options, &clock);
        report(packing.score(&reduction.instance), bound);
        (packing, bound)
    };

    let plan = reduction.expand(problem, packing, bound);
    verify(problem, &plan).map_err(SolveError::Unverified)?;
    Ok(plan)
}

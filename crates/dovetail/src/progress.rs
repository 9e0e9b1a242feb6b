//! Following a search: the progress bar, and the history for the report.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use dovetail_formats::wording::{gap_percent, grouped};
use dovetail_pack::{Options, Plan, Problem, Progress, SolveError, solve};
use indicatif::{ProgressBar, ProgressStyle};

const REDRAW: Duration = Duration::from_millis(100);

/// A finished search.
pub(crate) struct Search {
    pub(crate) plan: Plan,
    /// Each improvement, in order.
    pub(crate) history: Vec<Progress>,
    pub(crate) time: Duration,
}

/// Solves `problem`, with `label` and a bar on standard error if that is a terminal.
pub(crate) fn follow(
    problem: &Problem,
    options: Options,
    time_limit: Option<Duration>,
    label: &str,
) -> Result<Search, SolveError> {
    let bar = new_bar(time_limit).with_prefix(label.to_owned());
    let (listening, (recorder, history)) = (bar.clone(), mpsc::channel());
    let options = options.with_progress(move |progress| {
        // The receiver outlives the search.
        recorder.send(progress).ok();
        if !listening.is_hidden() {
            listening.set_message(describe(progress));
        }
    });
    let (plan, time) = thread::scope(|scope| {
        // Dropping the sender wakes the ticker at once, so the end of the search never waits.
        let (_running, ended) = mpsc::channel();
        if !bar.is_hidden() {
            scope.spawn(|| tick(&bar, ended));
        }
        let start = Instant::now();
        (solve(problem, &options), start.elapsed())
    });
    bar.finish_and_clear();
    Ok(Search { plan: plan?, history: history.try_iter().collect(), time })
}

fn new_bar(time_limit: Option<Duration>) -> ProgressBar {
    let (bar, template) = match time_limit {
        Some(limit) => {
            (ProgressBar::new(limit.as_millis() as u64), "{prefix}{bar:20} {elapsed} {wide_msg}")
        }
        None => (ProgressBar::no_length(), "{prefix}{spinner} {elapsed} {wide_msg}"),
    };
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| bar.style());
    bar.with_style(style).with_message("building a first plan")
}

fn tick(bar: &ProgressBar, ended: Receiver<()>) {
    while ended.recv_timeout(REDRAW) == Err(RecvTimeoutError::Timeout) {
        bar.set_position(bar.elapsed().as_millis() as u64);
    }
}

fn describe(progress: Progress) -> String {
    let (cost, bound, gap) = (progress.cost, progress.lower_bound, gap_percent(progress.gap()));
    let figures = format!("cost {cost}  bound {bound}  gap {gap}");
    match progress.unplaced {
        0 => figures,
        unplaced => format!("{figures}  unplaced {}", grouped(unplaced)),
    }
}

//! The progress bar.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use dovetail_formats::wording::{gap_percent, grouped};
use dovetail_pack::{Options, Progress};
use indicatif::{ProgressBar, ProgressStyle};

const REDRAW: Duration = Duration::from_millis(100);

/// Runs `search`, with a bar on standard error if that is a terminal.
pub(crate) fn follow<T>(
    options: Options,
    time_limit: Option<Duration>,
    search: impl FnOnce(&Options) -> T,
) -> T {
    if !io::stderr().is_terminal() {
        return search(&options);
    }
    let bar = new_bar(time_limit);
    let listening = bar.clone();
    let options = options.with_progress(move |progress| listening.set_message(describe(progress)));
    let result = thread::scope(|scope| {
        // Dropping the sender wakes the ticker at once, so the end of the search never waits.
        let (_running, ended) = mpsc::channel();
        scope.spawn(|| tick(&bar, ended));
        search(&options)
    });
    bar.finish_and_clear();
    result
}

fn new_bar(time_limit: Option<Duration>) -> ProgressBar {
    let (bar, template) = match time_limit {
        Some(limit) => {
            (ProgressBar::new(limit.as_millis() as u64), "{bar:20} {elapsed} {wide_msg}")
        }
        None => (ProgressBar::no_length(), "{spinner} {elapsed} {wide_msg}"),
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

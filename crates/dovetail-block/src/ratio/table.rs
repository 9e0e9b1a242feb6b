//! The least deviation plus priced supply that can complete a block.

use super::Class;
use crate::judge::Judge;
use crate::options::Deadline;

#[derive(Debug)]
pub(super) struct Table {
    /// The tangent `slope × supply + intercept`, which is never above `|supply - 1|` for a supply
    /// that meets the request.
    slope: f64,
    intercept: f64,
    classes: usize,
    /// By slots filled, from 1, and by the class of the last: the least that slower classes add.
    rest: Vec<f64>,
}

impl Table {
    /// The table for a `slope` of at most 1, its bound on every block, and the block that gives it.
    pub(super) fn new(
        judge: &Judge,
        classes: &[Class],
        slope: f64,
        deadline: &mut Deadline,
    ) -> Option<(Self, f64, Vec<usize>)> {
        let (slots, width) = (judge.shares.len(), classes.len());
        let intercept =
            if slope < -1.0 { 1.0 - (1.0 + slope) * judge.floor / judge.power } else { -slope };
        let mut table = Self { slope, intercept, classes: width, rest: vec![0.0; slots * width] };
        // By slot and class: the least cost of a run that starts there, and of all after it.
        let mut onward = vec![0.0; width];
        for slot in (0..slots).rev() {
            for (class, onward) in onward.iter_mut().enumerate() {
                *onward = table.best_run(judge, classes, slot, class).0;
                deadline.stops(classes[class].count.min(slots - slot));
            }
            let least = onward.iter().copied().fold(f64::INFINITY, f64::min);
            for class in (0..width).filter(|_| slot > 0) {
                let (cost, _, work) =
                    best_step(classes, class, judge.ratios[slot - 1], least, |next| onward[next]);
                table.rest[(slot - 1) * width + class] = cost;
                if deadline.stops(work) {
                    return None;
                }
            }
        }

        let (mut class, &least) = onward.iter().enumerate().min_by(|a, b| a.1.total_cmp(b.1))?;
        let mut positions = Vec::new();
        loop {
            positions.extend(
                (classes[class].first..)
                    .take(table.best_run(judge, classes, positions.len(), class).1),
            );
            let slot = positions.len();
            if slot == slots {
                return Some((table, least + intercept, positions));
            }
            let onward = |next: usize| table.best_run(judge, classes, slot, next).0;
            class = best_step(classes, class, judge.ratios[slot - 1], f64::NEG_INFINITY, onward).1;
        }
    }

    /// The least that a block can add to its deviation so far, supply term and all, once `filled`
    /// slots with this `supply` have ended a run of `class`.
    pub(super) fn bound(&self, filled: usize, class: usize, supply: f64) -> f64 {
        self.slope * supply + self.intercept + self.rest[(filled - 1) * self.classes + class]
    }

    /// The least cost of starting a run of `class` at `slot`, and that run's length.
    fn best_run(
        &self,
        judge: &Judge,
        classes: &[Class],
        slot: usize,
        class: usize,
    ) -> (f64, usize) {
        let (mut best, mut cost) = ((f64::INFINITY, 1), 0.0);
        for last in (slot..judge.shares.len()).take(classes[class].count) {
            cost += self.slope * classes[class].capacity / judge.power;
            let whole = cost + self.rest[last * self.classes + class];
            best = if whole < best.0 { (whole, last + 1 - slot) } else { best };
            cost += judge.ratios.get(last).map_or(0.0, |ratio| ratio - 1.0);
        }
        best
    }
}

/// The least cost of stepping from `class` to a slower one and going `onward`, that class, and the
/// work done. It looks outwards from the class with the wanted `ratio`, until the step alone, with
/// the `least` of `onward`, costs too much.
fn best_step(
    classes: &[Class],
    class: usize,
    ratio: f64,
    least: f64,
    onward: impl Fn(usize) -> f64,
) -> (f64, usize, usize) {
    let capacity = classes[class].capacity;
    let ideal = classes.partition_point(|next| capacity / next.capacity < ratio).max(class + 1);
    let (mut best, mut work) = ((f64::INFINITY, class), 20);
    let mut consider = |next: usize| {
        let step = (capacity / classes[next].capacity - ratio).abs();
        let cost = step + onward(next);
        (best, work) = (if cost < best.0 { (cost, next) } else { best }, work + 1);
        step + least < best.0
    };
    let _ = (class + 1..ideal).rev().all(&mut consider);
    let _ = (ideal..classes.len()).all(&mut consider);
    (best.0, best.1, work)
}

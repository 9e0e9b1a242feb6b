//! The exact method for `ratio`: branch and bound over classes, from the largest share down.
//!
//! The deviation is a chain over neighbouring nodes, which dynamic programming minimises. The supply
//! term is not, but it is convex, so it lies above each of its tangents; and a tangent only puts a
//! price on capacity, which keeps the chain. Each [`Table`] is the chain's optimum at one price, and
//! so bounds what any partial block can still reach.

mod table;

use crate::judge::{Best, Judge, TIE};
use crate::options::Deadline;
use table::Table;

/// The entries of all tables together. Beyond this the search is weaker, or gives up.
const MOST_ENTRIES: usize = 20_000_000;
const BISECTIONS: usize = 10;
/// Further slopes, for branches whose supply has strayed from the best one's.
const SPARE_SLOPES: [f64; 6] = [0.0, -1.0, -3.0, -10.0, -30.0, -100.0];

/// The nodes of one capacity.
#[derive(Clone, Copy, Debug)]
struct Class {
    capacity: f64,
    /// The position of its first node.
    first: usize,
    count: usize,
}

/// A block up to the end of a run of nodes of one class.
#[derive(Clone, Copy, Debug)]
struct Partial {
    bound: f64,
    class: usize,
    /// The run takes the slots from `start` to `filled`.
    start: usize,
    filled: usize,
    deviation: f64,
    total: f64,
}

struct Search<'a> {
    judge: &'a Judge,
    capacities: &'a [f64],
    classes: Vec<Class>,
    /// By position: the capacity of all earlier nodes.
    before: Vec<f64>,
    tables: Vec<Table>,
}

pub(crate) fn search(judge: &Judge, capacities: &[f64], best: &mut Best, deadline: &mut Deadline) {
    let (mut classes, mut before) = (Vec::<Class>::new(), vec![0.0]);
    for equals in capacities.chunk_by(|a, b| a == b) {
        classes.push(Class { capacity: equals[0], first: before.len() - 1, count: equals.len() });
        equals.iter().for_each(|capacity| before.push(capacity + before[before.len() - 1]));
    }
    let mut search = Search { judge, capacities, classes, before, tables: Vec::new() };
    if !search.tabulate(best, deadline) {
        search.branch(best, deadline);
    }
}

impl Search<'_> {
    /// Builds tables around the slope that bounds best. Tells whether that settled the matter.
    fn tabulate(&mut self, best: &mut Best, deadline: &mut Deadline) -> bool {
        // The chain's own supply falls as the slope rises. The best bound is where it crosses the
        // supply that the tangent touches.
        let (mut low, mut high) = (f64::NEG_INFINITY, 1.0);
        let mut slope = 1.0;
        for step in 0..BISECTIONS + SPARE_SLOPES.len() {
            if (self.tables.len() + 1) * self.classes.len() * self.judge.shares.len() > MOST_ENTRIES
            {
                return false;
            }
            let Some((table, bound, positions)) =
                Table::new(self.judge, &self.classes, slope, deadline)
            else {
                return true;
            };
            let supply = best.offer(self.judge, self.capacities, &positions).supply;
            self.tables.push(table);
            if !is_promising(bound, best) {
                return true;
            }
            let touched = if slope < -1.0 { self.judge.floor / self.judge.power } else { 1.0 };
            if supply < touched {
                high = slope
            } else {
                low = slope
            }
            slope = match step.checked_sub(BISECTIONS - 1) {
                Some(spare) => SPARE_SLOPES[spare % SPARE_SLOPES.len()],
                None if low.is_finite() => low.midpoint(high),
                None => 4.0 * high.min(0.0) - 1.0,
            };
        }
        false
    }

    fn branch(&self, best: &mut Best, deadline: &mut Deadline) {
        let mut positions = vec![0; self.judge.shares.len()];
        let mut stack = Vec::new();
        self.extend(None, best, &mut stack);
        while let Some(partial) = stack.pop() {
            if !is_promising(partial.bound, best) {
                continue;
            }
            let run = positions[partial.start..partial.filled].iter_mut();
            run.zip(self.classes[partial.class].first..)
                .for_each(|(position, node)| *position = node);
            let work = if partial.filled == positions.len() {
                best.offer(self.judge, self.capacities, &positions);
                positions.len()
            } else {
                self.extend(Some(partial), best, &mut stack)
            };
            // Without tables nothing is pruned, and the stack would only grow.
            if deadline.stops(work) || stack.len() > MOST_ENTRIES {
                return deadline.give_up();
            }
        }
    }

    /// Pushes each promising next run, the best last, and returns the work done.
    fn extend(&self, partial: Option<Partial>, best: &Best, stack: &mut Vec<Partial>) -> usize {
        let Judge { ratios, shares, floor, power, .. } = self.judge;
        let (start, pushed_from, mut work) =
            (partial.map_or(0, |partial| partial.filled), stack.len(), 0);
        for (class, &Class { capacity, first, count }) in
            self.classes.iter().enumerate().skip(partial.map_or(0, |p| p.class + 1))
        {
            let mut total = partial.map_or(0.0, |partial| partial.total);
            let most = self
                .before
                .get(first + shares.len() - start)
                .map(|upto| total + upto - self.before[first]);
            if most.is_none_or(|most| most < floor * (1.0 - TIE)) {
                break;
            }
            let step = |p: Partial| {
                p.deviation + (self.classes[p.class].capacity / capacity - ratios[start - 1]).abs()
            };
            let mut deviation = partial.map_or(0.0, step);
            for filled in start + 1..=shares.len().min(start + count) {
                total += capacity;
                let bounds =
                    self.tables.iter().map(|table| table.bound(filled, class, total / power));
                let bound = deviation + bounds.fold((total / power - 1.0).max(0.0), f64::max);
                if is_promising(bound, best) {
                    stack.push(Partial { bound, class, start, filled, deviation, total });
                }
                deviation += ratios.get(filled - 1).map_or(0.0, |ratio| ratio - 1.0);
                work += 1 + self.tables.len();
            }
        }
        stack[pushed_from..].sort_by(|a, b| b.bound.total_cmp(&a.bound));
        work
    }
}

fn is_promising(bound: f64, best: &Best) -> bool {
    bound < best.score.0 * (1.0 - TIE) - 1e-13
}

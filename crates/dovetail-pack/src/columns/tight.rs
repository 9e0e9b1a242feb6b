//! Lists the fillings of an instance whose bound leaves almost no room to waste.
//!
//! Only fillings that nearly fill a server can be in a plan that meets such a bound.

use super::knapsack::{Collector, Knapsack};
use crate::search::{Bin, Budget, Instance, Load, Units, dot};

/// The most waste per server, as a share of its capacity, that counts as almost none.
const MOST_WASTE: f64 = 0.003;
/// One filling may waste this many times the average.
const WASTE_SPREAD: f64 = 3.0;
/// Beyond this, tight fillings are so plentiful that the other engines find enough of them.
const MOST_PER_SHAPE: usize = 40;

struct Lister {
    fillings: Vec<Bin>,
    most: usize,
    threshold: f64,
}

impl Collector for Lister {
    fn found(&mut self, load: &Load, _value: f64) -> f64 {
        self.fillings.push(load.to_bin());
        if self.fillings.len() > self.most { f64::INFINITY } else { self.threshold }
    }
}

/// The tight fillings with no more shapes than the average server of `kind` has replicas, if
/// `servers` of them leave almost no room, and the fillings are few and hold every shape.
pub(super) fn fillings(
    instance: &Instance,
    kind: usize,
    servers: f64,
    budget: &mut Budget,
) -> Option<Vec<Bin>> {
    let share = |&all: &Units| 1.0 / (all.max(1) as f64 * instance.dims() as f64);
    let prices: Vec<f64> = instance.capacity(kind).iter().map(share).collect();
    let values: Vec<f64> =
        (0..instance.shapes.len()).map(|s| dot(&prices, instance.demand(s))).collect();
    let waste = 1.0 - instance.total(&values) / servers;
    if waste > MOST_WASTE {
        return None;
    }
    let threshold = 1.0 - WASTE_SPREAD * waste.max(0.0) - 1e-9;
    let mut lister =
        Lister { fillings: Vec::new(), most: MOST_PER_SHAPE * values.len(), threshold };
    let mut knapsack = Knapsack::new(instance, kind, &values, &instance.counts(), budget);
    knapsack.depth = (instance.replicas() as f64 / servers).ceil() as usize;
    for root in 0..knapsack.roots() {
        let unexplored = knapsack.search(root, threshold, u64::MAX, &mut lister, budget);
        if unexplored > 0.0 || lister.fillings.len() > lister.most {
            return None;
        }
    }
    let mut is_held = vec![false; values.len()];
    lister.fillings.iter().flat_map(|bin| &bin.items).for_each(|item| is_held[item.shape()] = true);
    is_held.iter().all(|&held| held).then_some(lister.fillings)
}

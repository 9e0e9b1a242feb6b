//! The first plan and the first bounds.

use fastrand::Rng;

use super::Job;
use crate::bound::{self, Certificate, Tariff};
use crate::jigsaw::{self, Care, Guide};
use crate::search::{Budget, Instance, Item, Packing};
use crate::spread::spread;

/// Spreading places replicas one by one, which is too slow beyond this.
const MOST_SPREAD_REPLICAS: u64 = 2_000_000;

/// The bounds that need no search, and the guide that the strongest gives.
pub(super) fn appraise(instance: &Instance, budget: &mut Budget) -> (Guide, Vec<Certificate>) {
    let strength =
        |certificate: &Certificate| certificate.fractional_cost_of(instance, instance.items());
    let mut tariff = Tariff::by_volume(instance, budget);
    let mut certificates = vec![tariff.certificate(instance)];
    let valuing = (4 * instance.shapes.len() * instance.on_offer().len()) as u64;
    let mut guiding = 0;
    if instance.on_offer().len() > 1 && valuing < budget.left() / 4 {
        let finer =
            budget.share(0.15, |budget| bound::fractional_assignment(instance, &tariff, budget));
        if let Some(finer) = finer {
            certificates.push(finer.certificate(instance));
            budget.spend(valuing as usize);
            if strength(&certificates[1]) >= 0.99 * strength(&certificates[0]) {
                (tariff, guiding) = (finer, 1);
            }
        }
    }
    let guide = Guide::new(instance, tariff, certificates[guiding].values());
    certificates.extend(bound::by_caps(instance));
    certificates
        .extend(budget.at_most(2_000_000, |budget| bound::by_large_items(instance, budget)));
    (guide, certificates)
}

pub(super) fn first_plan(
    job: Job,
    certificate: &Certificate,
    threads: usize,
    rng: &mut Rng,
    budget: &mut Budget,
) -> Packing {
    let Job { instance, guide } = job;
    let care = Care::level(1);
    let mut plans = vec![jigsaw::pack_in_shards(instance, guide, care, threads, rng, budget)];
    let is_tied = (0..instance.shapes.len()).any(|shape| instance.is_tied(shape));
    let is_confined = instance.catalog.pools.len() > 1;
    if (is_tied || is_confined) && instance.replicas() <= MOST_SPREAD_REPLICAS && !budget.is_over()
    {
        let fleet = guide.tariff.fleet.iter().zip(&instance.kinds);
        let fleet: Vec<u32> =
            fleet.map(|(servers, kind)| (servers.round() as u32).min(kind.stock)).collect();
        let packing = spread(instance, guide, &fleet, rng, budget);
        plans.push(job.complete(packing, rng, budget));
    }
    if !plans[0].unplaced.is_empty() {
        plans.extend(smallest_only(job, certificate, threads, rng, budget));
    }
    plans.iter_mut().for_each(|plan| plan.shrink(instance));
    plans.into_iter().min_by_key(|plan| plan.score(instance)).unwrap_or_default()
}

/// Where the stock cannot hold everything, most replicas are placed by leaving out the largest,
/// which the jigsaw would take first. Searches for the fewest to leave out.
fn smallest_only(
    job: Job,
    certificate: &Certificate,
    threads: usize,
    rng: &mut Rng,
    budget: &mut Budget,
) -> Option<Packing> {
    let Job { instance, guide } = job;
    let mut largest_first: Vec<Item> = instance.items().collect();
    largest_first.sort_by(|a, b| guide.worth[b.shape()].total_cmp(&guide.worth[a.shape()]));
    let (mut low, mut high) = (certificate.fewest_unplaced(instance), instance.replicas());
    let mut best: Option<Packing> = None;
    let mut dropped = low;
    budget.share(0.3, |budget| {
        while low < high && !budget.is_over() {
            let (mut kept, mut left_out, mut to_drop) = (Vec::new(), Vec::new(), dropped);
            for item in &largest_first {
                let count = to_drop.min(item.count.into()) as u32;
                to_drop -= u64::from(count);
                left_out.push(Item::new(item.shape(), count));
                kept.push(Item::new(item.shape(), item.count - count));
            }
            let part = instance.part(kept, &instance.stocks());
            let (guide_of_part, care) = (guide.for_part(&part), Care::level(1));
            let packing =
                jigsaw::pack_in_shards(&part.instance, &guide_of_part, care, threads, rng, budget);
            let mut packing = part.to_whole(packing);
            let all_fit = packing.unplaced.is_empty();
            packing.unplaced.extend(left_out);
            let packing = job.complete(packing, rng, budget);
            let score = packing.score(instance);
            low = if all_fit { low } else { dropped + 1 };
            high = high.min(score.unplaced);
            dropped = low.midpoint(high);
            if best.as_ref().is_none_or(|best| score < best.score(instance)) {
                best = Some(packing);
            }
        }
    });
    best
}

//! Problems whose right answer is known.

use std::sync::{Arc, Mutex};

use dovetail_pack::{Amount, Cancel, Money, Plan, Reason, Status, solve};
use fastrand::Rng;

use crate::effort;
use crate::properties::assert_lawful;
use crate::sketch::Sketch;

fn plan(sketch: &Sketch, units: u64) -> Plan {
    let plan = solve(&sketch.problem(), &effort(units, 2)).expect("a plan");
    assert_lawful(sketch, &plan);
    plan
}

#[track_caller]
fn assert_optimum(sketch: &Sketch, units: u64, cost: u64) {
    let plan = plan(sketch, units);
    assert_eq!((plan.cost(), plan.status()), (Money::whole(cost), Status::Optimal));
}

fn uniform(count: usize, resources: usize, sizes: std::ops::RangeInclusive<u64>) -> Sketch {
    let (mut sketch, mut rng) = (Sketch::default(), Rng::with_seed(1));
    sketch.offer(&vec![100; resources], 1);
    for _ in 0..count {
        sketch.job(&(0..resources).map(|_| rng.u64(sizes.clone())).collect::<Vec<_>>(), 1);
    }
    sketch
}

#[test]
fn two_small_servers_beat_one_large() {
    let mut sketch = Sketch::default();
    sketch.offer(&[4], 10);
    sketch.offer(&[8], 26);
    sketch.job(&[2], 4);
    assert_optimum(&sketch, 20, 20);
}

#[test]
fn the_case_that_needs_eleven_servers_by_first_fit_needs_nine() {
    let mut sketch = Sketch::default();
    sketch.offer(&[60], 1);
    for (size, replicas) in [(31, 6), (17, 6), (16, 6), (13, 12)] {
        sketch.job(&[size], replicas);
    }
    assert_optimum(&sketch, 20, 9);
}

#[test]
fn thirty_thousand_equal_pods_are_proved_optimal_without_a_search() {
    let mut sketch = Sketch::default();
    sketch.offer(&[16_000, 64], 1).slots = Some(110);
    sketch.job(&[500, 1], 30_000);
    assert_optimum(&sketch, 1, 938);
}

#[test]
fn ten_million_replicas_make_a_plan_of_few_batches() {
    let mut sketch = Sketch::default();
    sketch.offer(&[10], 1);
    sketch.job(&[3], 10_000_000);
    assert_optimum(&sketch, 1, 3_333_334);
    assert!(plan(&sketch, 1).batches().len() < 5);
    sketch.offers[0].stock = Some(1000);
    assert_eq!(plan(&sketch, u64::MAX).unplaced()[0].count(), 9_997_000);
}

#[test]
fn a_thousand_mutually_exclusive_workloads_are_one_rule() {
    let mut sketch = uniform(1000, 2, 1..=20);
    sketch.rules.push(((0..1000).collect(), (0..1000).collect(), 0));
    assert_optimum(&sketch, 20, 1000);
}

#[test]
fn merged_workloads_each_keep_their_own_cap() {
    let mut sketch = Sketch::default();
    sketch.offer(&[8], 1);
    for replicas in 1..=40 {
        sketch.job(&[1], replicas).cap = Some(1 + replicas % 3);
    }
    assert_optimum(&sketch, 50, 103);
}

#[test]
fn the_pattern_bound_proves_what_volume_cannot() {
    // Any two clash in one of three resources, which no single resource shows.
    let mut sketch = Sketch::default();
    sketch.offer(&[100; 3], 1);
    for index in 0..60 {
        let mut demand = [51 + index / 3; 3];
        demand[index as usize % 3] = 1;
        sketch.job(&demand, 1);
    }
    assert_optimum(&sketch, 500, 60);
}

#[test]
fn a_planted_perfect_fit_is_found() {
    let (mut sketch, mut rng) = (Sketch::default(), Rng::with_seed(3));
    sketch.offer(&[100; 3], 1);
    for _ in 0..90 {
        let [a, b] = [(); 2].map(|()| [(); 3].map(|()| rng.u64(25..=40)));
        for demand in [a, b, [0, 1, 2].map(|index| 100 - a[index] - b[index])] {
            sketch.job(&demand, 1);
        }
    }
    assert_optimum(&sketch, 3000, 90);
}

#[test]
fn a_planted_perfect_fit_of_four_to_a_server_is_found() {
    let (mut sketch, mut rng) = (Sketch::default(), Rng::with_seed(3));
    sketch.offer(&[100; 3], 1);
    for _ in 0..50 {
        let cuts = [(); 3].map(|()| [0, rng.u64(1..40), rng.u64(40..60), rng.u64(60..100), 100]);
        for piece in 0..4 {
            sketch.job(&cuts.map(|cuts| cuts[piece + 1] - cuts[piece]), 1);
        }
    }
    assert_optimum(&sketch, 1000, 50);
}

#[test]
fn a_large_plan_is_built_in_shards_close_to_the_bound() {
    assert!(plan(&uniform(60_000, 3, 1..=50), 300).gap() < 0.003);
}

#[test]
fn free_servers_come_first_and_are_not_squandered() {
    let mut sketch = uniform(300, 2, 1..=30);
    let fewest = plan(&sketch, 200).server_count();
    sketch.offer(&[100, 100], 0).stock = Some(200);
    sketch.offer(&[40, 40], 0).stock = Some(200);
    let plan = plan(&sketch, 200);
    assert_eq!((plan.cost(), plan.server_count()), (Money::ZERO, fewest));
}

#[test]
fn short_stock_goes_to_the_most_replicas() {
    let mut sketch = uniform(200, 1, 61..=90);
    sketch.offers[0].stock = Some(30);
    sketch.job(&[10], 250);
    // The small ones leave 50 of the 300 tenths, and the least of the large ones take 7 each.
    let unplaced: u64 = plan(&sketch, 300).unplaced().iter().map(|each| each.count()).sum();
    assert_eq!(unplaced, 200 - 7);
}

#[test]
fn misfits_are_explained_and_stop_nothing() {
    let mut sketch = Sketch::default();
    sketch.offer(&[8, 2], 1);
    sketch.offer(&[2, 9], 1);
    sketch.job(&[1, 1], 2);
    sketch.job(&[1, 10], 1);
    sketch.job(&[3, 8], 1);
    sketch.job(&[1, 1], 1).offers = Some(Vec::new());
    let plan = plan(&sketch, 20);
    assert_eq!((plan.status(), plan.server_count()), (Status::Partial, 1));
    let nearest = sketch.problem().server_types().last().unwrap().0;
    let reasons: Vec<Reason> = plan.unplaced().iter().map(|each| each.reason().clone()).collect();
    let too_large = Reason::TooLarge { resource: 1, largest: Amount::new(9) };
    assert_eq!(
        reasons,
        [too_large, Reason::NoTypeHasAll { nearest, resource: 0 }, Reason::NoServerType]
    );
}

#[test]
fn nothing_to_place_and_nothing_demanded() {
    assert_optimum(&Sketch::default(), 1, 0);
    let mut sketch = Sketch::default();
    sketch.offer(&[], 2);
    sketch.job(&[], 5);
    assert_optimum(&sketch, 1, 2);
}

#[test]
fn cancelling_ends_an_endless_search_with_the_last_reported_plan() {
    let sketch = uniform(400, 8, 5..=50);
    let (cancel, seen) = (Cancel::default(), Arc::new(Mutex::new(Vec::new())));
    let (canceller, log) = (cancel.clone(), seen.clone());
    let options = effort(u64::MAX, 2).with_cancel(cancel).with_progress(move |progress| {
        let mut log = log.lock().unwrap();
        log.push(progress);
        if log.len() == 3 {
            canceller.cancel();
        }
    });
    let plan = solve(&sketch.problem(), &options).unwrap();
    assert_eq!(assert_lawful(&sketch, &plan).unplaced, 0);
    let seen = seen.lock().unwrap();
    assert!(seen.is_sorted_by(|a, b| a.cost >= b.cost && a.lower_bound <= b.lower_bound));
    assert_eq!(seen.last().map(|last| last.cost), Some(plan.cost()));
}

#[test]
fn a_gap_ends_an_endless_search() {
    let plan =
        solve(&uniform(400, 8, 5..=50).problem(), &effort(u64::MAX, 2).with_gap(0.3)).unwrap();
    assert!(plan.gap() > 0.0 && plan.gap() <= 0.3);
}

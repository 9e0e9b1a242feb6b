//! The report on a comparison.

use std::time::Duration;

use dovetail_formats::{Comparison, Scenario};
use dovetail_pack::{Algorithm, Batch, Money, Plan, Reason, Unplaced};
use dovetail_report::ComparisonReport;

use crate::{assert_no_money, assert_says, assert_self_contained, scenario};

const WORKLOADS: &str = "name,count,cpu\nweb,4,1\n";

/// Each trial is an algorithm, its servers, the replicas on each of them, and its bound.
fn compare<'a>(scenario: &'a Scenario, trials: &[(Algorithm, u64, u64, u64)]) -> Comparison<'a> {
    let web = scenario.problem().workloads().next().expect("a workload").0;
    let small = scenario.problem().server_types().next().expect("a type").0;
    let mut comparison = Comparison::new(scenario);
    for &(algorithm, servers, each, bound) in trials {
        let batches = vec![Batch::new(small, servers, vec![(web, each)])];
        let unplaced = vec![Unplaced::new(web, 4 - servers * each, Reason::NoRoom)];
        let plan = Plan::new(batches, unplaced, Money::whole(servers), Money::whole(bound));
        comparison.add(algorithm, &plan, Duration::ZERO, false);
    }
    comparison
}

#[test]
fn a_partial_plan_is_never_the_best_and_lends_no_bound() {
    let scenario = scenario(WORKLOADS, "name,cpu,price\nsmall,4,1\n");
    let trials = [
        (Algorithm::N2a, 1, 1, 1),
        (Algorithm::Ffd, 3, 1, 3),
        (Algorithm::Karpenter, 4, 1, 0),
        (Algorithm::Auto, 2, 2, 1),
    ];
    let comparison = compare(&scenario, &trials);
    let ranks: Vec<_> = comparison
        .trials()
        .iter()
        .map(|each| (each.algorithm.name(), comparison.gap(each)))
        .collect();
    assert_eq!(
        ranks,
        [("auto", Some(0.5)), ("karpenter", Some(0.75)), ("ffd", None), ("n2a", None)]
    );

    let html = ComparisonReport::new(&comparison).to_html();
    let phrases = [
        "The best plan costs 1,460.00 a month",
        "Found by auto.",
        "no complete plan costs less than 730.00 a month",
        "Leaves out 3 replicas",
        Algorithm::Karpenter.description(),
    ];
    assert_says(&html, &phrases);
    assert_self_contained(&html);
}

#[test]
fn without_prices_it_speaks_only_of_servers() {
    let scenario = scenario(WORKLOADS, "name,cpu\nsmall,4\n");
    let comparison = compare(&scenario, &[(Algorithm::Auto, 1, 4, 1), (Algorithm::Ffd, 2, 2, 1)]);
    let html = ComparisonReport::new(&comparison).to_html();
    assert_says(&html, &["The best plan uses 1 server", "takes another 1 server"]);
    assert_no_money(&html);
}

//! Checks a plan against the problem as stated. It shares no code with the search, on purpose.

use std::collections::BTreeMap;

use crate::{Amount, Batch, GroupId, Money, Plan, Problem, Rule, TypeId, WorkloadId};

/// One way in which a plan is wrong. `batch` is an index into [`Plan::batches`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what its fields are")]
pub enum Violation {
    /// The plan is for another problem.
    #[error("the plan names a workload or server type that the problem lacks")]
    ForeignId,
    /// A server is overfull.
    #[error("batch {batch} needs {} of resource {resource}, more than it has", used.get())]
    OverCapacity { batch: usize, resource: usize, used: Amount },
    /// A server holds more replicas than its type allows.
    #[error("batch {batch} holds {count} replicas, more than its type allows")]
    TooManyWorkloads { batch: usize, count: u64 },
    /// A server holds more replicas of a workload than that workload allows.
    #[error("batch {batch} holds {count} of {workload:?}, more than its cap per server")]
    OverMaxPerServer { batch: usize, workload: WorkloadId, count: u64 },
    /// A workload is outside its pool.
    #[error("batch {batch} is of a type that {workload:?} may not use")]
    NotPermitted { batch: usize, workload: WorkloadId },
    /// A rule is broken; `other` is one of the workloads counted.
    #[error(
        "in batch {batch}, {workload:?} is beside {count} such as {other:?}; the most is {max}"
    )]
    RuleBroken { batch: usize, workload: WorkloadId, other: WorkloadId, count: u64, max: u64 },
    /// More servers of a type are used than there are.
    #[error("{used} servers of {server_type:?} are used, more than its stock")]
    OverStock { server_type: TypeId, used: u64 },
    /// Placed and unplaced replicas do not add up to the workload's.
    #[error("{workload:?} has {placed} replicas placed and {unplaced} unplaced: the wrong total")]
    WrongCount { workload: WorkloadId, placed: u64, unplaced: u64 },
    /// The stated cost is not the price of the servers.
    #[error("the servers cost {actual}, not what the plan states")]
    WrongCost { actual: Money },
    /// The stated bound is disproved by the plan itself.
    #[error("the lower bound is above the cost")]
    BoundAboveCost,
}

/// Checks that `plan` keeps every constraint of `problem` and accounts for every replica.
///
/// A partial plan passes if it lists what it leaves out. The lower bound is not proved again.
///
/// # Errors
/// Everything that is wrong.
pub fn verify(problem: &Problem, plan: &Plan) -> Result<(), Vec<Violation>> {
    if !uses_known_ids(problem, plan) {
        return Err(vec![Violation::ForeignId]);
    }
    let mut found = Vec::new();
    let rules = RuleIndex::new(problem);
    for (index, batch) in plan.batches().iter().enumerate() {
        // A workload may be listed twice on one server.
        let mut held = BTreeMap::new();
        for &(workload, count) in batch.workloads().iter().filter(|entry| entry.1 > 0) {
            add(held.entry(workload).or_insert(0), count, 1);
        }
        check_server(problem, index, batch, &held, &mut found);
        rules.check(index, &held, &mut found);
    }
    check_totals(problem, plan, &mut found);
    if found.is_empty() { Ok(()) } else { Err(found) }
}

/// Sums saturate, far above every limit, so that a forged count cannot wrap into a legal one.
fn add(total: &mut u64, count: u64, each: u64) {
    *total = total.saturating_add(count.saturating_mul(each));
}

fn uses_known_ids(problem: &Problem, plan: &Plan) -> bool {
    let known = |workload: WorkloadId| workload.index() < problem.workloads.len();
    plan.unplaced().iter().all(|unplaced| known(unplaced.workload()))
        && plan.batches().iter().all(|batch| {
            batch.server_type().index() < problem.server_types.len()
                && batch.workloads().iter().all(|entry| known(entry.0))
        })
}

fn check_server(
    problem: &Problem,
    batch: usize,
    servers: &Batch,
    held: &BTreeMap<WorkloadId, u64>,
    found: &mut Vec<Violation>,
) {
    let server_type = &problem[servers.server_type()];
    for (resource, capacity) in server_type.capacity().iter().enumerate() {
        let mut used = 0;
        for (&workload, &count) in held {
            add(&mut used, count, problem[workload].demand()[resource].get());
        }
        if used > capacity.get() {
            found.push(Violation::OverCapacity { batch, resource, used: Amount::new(used) });
        }
    }
    let mut replicas = 0;
    for (&workload, &count) in held {
        add(&mut replicas, count, 1);
        if problem[workload].max_per_server().is_some_and(|max| count > max) {
            found.push(Violation::OverMaxPerServer { batch, workload, count });
        }
        let pool = problem[workload].pool().map(|pool| &problem.pools[pool.index()]);
        if pool.is_some_and(|pool| pool.types.binary_search(&servers.server_type()).is_err()) {
            found.push(Violation::NotPermitted { batch, workload });
        }
    }
    if server_type.max_workloads().is_some_and(|max| replicas > max) {
        found.push(Violation::TooManyWorkloads { batch, count: replicas });
    }
}

fn check_totals(problem: &Problem, plan: &Plan, found: &mut Vec<Violation>) {
    let mut used = vec![0; problem.server_types.len()];
    let mut counts = vec![(0, 0); problem.workloads.len()];
    for batch in plan.batches() {
        add(&mut used[batch.server_type().index()], batch.servers(), 1);
        for &(workload, count) in batch.workloads() {
            add(&mut counts[workload.index()].0, count, batch.servers());
        }
    }
    for unplaced in plan.unplaced() {
        add(&mut counts[unplaced.workload().index()].1, unplaced.count(), 1);
    }
    for ((workload, stated), (placed, unplaced)) in problem.workloads().zip(counts) {
        if placed.saturating_add(unplaced) != stated.replicas() {
            found.push(Violation::WrongCount { workload, placed, unplaced });
        }
    }
    let mut actual = Money::ZERO;
    for ((server_type, stated), used) in problem.server_types().zip(used) {
        actual = actual + stated.price().times(used);
        if stated.stock().is_some_and(|stock| used > stock) {
            found.push(Violation::OverStock { server_type, used });
        }
    }
    if actual != plan.cost() {
        found.push(Violation::WrongCost { actual });
    }
    if plan.lower_bound() > plan.cost() {
        found.push(Violation::BoundAboveCost);
    }
}

struct RuleIndex<'a> {
    groups_of: BTreeMap<WorkloadId, Vec<GroupId>>,
    rules_about: BTreeMap<GroupId, Vec<&'a Rule>>,
}

impl<'a> RuleIndex<'a> {
    fn new(problem: &'a Problem) -> Self {
        let mut index = Self { groups_of: BTreeMap::new(), rules_about: BTreeMap::new() };
        for (group, members) in problem.groups.iter().enumerate() {
            for &member in members {
                index.groups_of.entry(member).or_default().push(GroupId(group as u32));
            }
        }
        for rule in &problem.rules {
            index.rules_about.entry(rule.subject).or_default().push(rule);
        }
        index
    }

    fn check(&self, batch: usize, held: &BTreeMap<WorkloadId, u64>, found: &mut Vec<Violation>) {
        let mut present: BTreeMap<GroupId, (Vec<WorkloadId>, u64)> = BTreeMap::new();
        for (&workload, &count) in held {
            for &group in self.groups_of.get(&workload).into_iter().flatten() {
                let (members, replicas) = present.entry(group).or_default();
                members.push(workload);
                add(replicas, count, 1);
            }
        }
        for (group, (subjects, _)) in &present {
            for rule in self.rules_about.get(group).into_iter().flatten() {
                let Some((others, replicas)) = present.get(&rule.other) else { continue };
                for &workload in subjects {
                    let count = replicas - u64::from(others.binary_search(&workload).is_ok());
                    if count > rule.max {
                        let other = *others.iter().find(|&&id| id != workload).unwrap_or(&workload);
                        let max = rule.max;
                        found.push(Violation::RuleBroken { batch, workload, other, count, max });
                    }
                }
            }
        }
    }
}

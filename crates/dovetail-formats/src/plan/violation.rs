//! The verifier's findings in plain words.

use dovetail_pack::{Plan, Violation, WorkloadId};

use super::file::PlanFile;
use crate::Scenario;
use crate::wording::{counted, quote};

/// `plan` has one batch for each server of `file`, in the same order.
pub(super) fn describe(
    violation: &Violation,
    scenario: &Scenario,
    plan: &Plan,
    file: &PlanFile<'_>,
) -> String {
    let problem = scenario.problem();
    let server = |batch: usize| format!("server {}", quote(&file.servers[batch].name));
    let type_of = |batch: usize| &problem[plan.batches()[batch].server_type()];
    let name = |workload: WorkloadId| quote(problem[workload].name());
    let replicas = |count| counted(count, "replica");
    match *violation {
        Violation::OverCapacity { batch, resource, used } => format!(
            "{} is overfull: its workloads need {}, and it has {}",
            server(batch),
            scenario.show_named(resource, used),
            scenario.show(resource, type_of(batch).capacity()[resource]),
        ),
        Violation::TooManyWorkloads { batch, count } => format!(
            "{} holds {}, but its max_workloads is {}",
            server(batch),
            replicas(count),
            type_of(batch).max_workloads().unwrap_or_default(),
        ),
        Violation::OverMaxPerServer { batch, workload, count } => format!(
            "{} holds {} of {}, whose max_per_server is {}",
            server(batch),
            replicas(count),
            name(workload),
            problem[workload].max_per_server().unwrap_or_default(),
        ),
        Violation::NotPermitted { batch, workload } => format!(
            "{} holds {}, but does not meet its requirement {}",
            server(batch),
            name(workload),
            quote(problem[workload].pool().map_or("", |pool| problem.requirement(pool))),
        ),
        Violation::RuleBroken { batch, workload, other, count, max } => format!(
            "{} holds {} beside {} of {}, but a rule allows at most {max}",
            server(batch),
            name(workload),
            counted(count, if workload == other { "other replica" } else { "replica" }),
            name(other),
        ),
        Violation::OverStock { server_type, used } => format!(
            "the plan uses {} of type {}, but the stock is {}",
            counted(used, "server"),
            quote(problem[server_type].name()),
            problem[server_type].stock().unwrap_or_default(),
        ),
        Violation::WrongCount { workload, placed, unplaced } => format!(
            "{} has {}, but the plan places {placed} and lists {unplaced} as unplaced",
            name(workload),
            replicas(problem[workload].replicas()),
        ),
        Violation::WrongCost { actual } => {
            format!("the cost is given as {}, but the servers cost {actual}", plan.cost())
        }
        Violation::BoundAboveCost => {
            format!("the lower bound {} is above the cost {}", plan.lower_bound(), plan.cost())
        }
        _ => violation.to_string(),
    }
}

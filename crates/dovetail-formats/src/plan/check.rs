//! Checks a plan file against the inputs that it claims to be for.

use dovetail_pack::{Batch, Plan, Problem, Reason, Status, Unplaced, verify};
use rustc_hash::{FxHashMap, FxHashSet};

use super::file::{PlanFile, Replicas, StatusName};
use super::violation::describe;
use crate::wording::{counted, quote};
use crate::{InputError, Scenario, Source};

/// A gap may be rounded to four decimals, and a utilisation to two.
const GAP_TOLERANCE: f64 = 0.000_051;
const UTILIZATION_TOLERANCE: f64 = 0.0051;

/// The outcome of [`check_plan`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The plan keeps every constraint and its figures are true. It may still be partial; the
    /// file's reasons for that are not read back.
    Valid(Plan),
    /// Each thing that is wrong, as a sentence in the user's own names and units.
    Invalid(Vec<String>),
}

/// Reads a JSON plan and checks it against `scenario`. The lower bound is not proved again.
///
/// # Errors
/// If `source` is not a plan file at all.
pub fn check_plan(scenario: &Scenario, source: Source) -> Result<Verdict, InputError> {
    let text = source.decode(&mut Vec::new())?;
    let file = PlanFile::parse(&text)?;
    let mut faults = duplicate_servers(&file);
    // With unknown names left out, the counts and the cost would be wrong too, to no purpose.
    let Some(plan) = resolve(scenario.problem(), &file, &mut faults) else {
        return Ok(Verdict::Invalid(faults));
    };
    if let Err(violations) = verify(scenario.problem(), &plan) {
        faults.extend(violations.iter().map(|each| describe(each, scenario, &plan, &file)));
    }
    faults.extend(false_status(&file, &plan));
    // Any change to the servers or the cost shifts these, so they are news only on their own.
    if faults.is_empty() {
        faults.extend(false_utilization(scenario.problem(), &file, &plan));
    }
    if let Some(gap) = file.gap.filter(|gap| (gap - plan.gap()).abs() > GAP_TOLERANCE) {
        faults
            .push(format!("the gap is given as {gap}, but cost and bound make it {}", plan.gap()));
    }
    if !file.moves.is_empty() {
        faults.push("the plan lists moves, but no workload has a server to move from".into());
    }
    Ok(if faults.is_empty() { Verdict::Valid(plan) } else { Verdict::Invalid(faults) })
}

fn duplicate_servers(file: &PlanFile<'_>) -> Vec<String> {
    let (mut seen, mut reported) = (FxHashSet::default(), FxHashSet::default());
    let names = file.servers.iter().map(|server| &*server.name);
    names
        .filter(|&name| !seen.insert(name) && reported.insert(name))
        .map(|name| format!("more than one server is named {}", quote(name)))
        .collect()
}

/// The plan in the problem's ids, with a batch for each server, if all its names are known.
fn resolve(problem: &Problem, file: &PlanFile<'_>, faults: &mut Vec<String>) -> Option<Plan> {
    let workloads: FxHashMap<_, _> = problem.workloads().map(|(id, w)| (w.name(), id)).collect();
    let types: FxHashMap<_, _> = problem.server_types().map(|(id, t)| (t.name(), id)).collect();
    let mut unknown = Vec::new();
    let mut find = |replicas: &Replicas<'_>| {
        let id = workloads.get(&*replicas.name);
        if id.is_none() {
            unknown.push(format!("the inputs have no workload named {}", quote(&replicas.name)));
        }
        Some((*id?, replicas.count))
    };
    let (mut batches, mut unknown_types) = (Vec::new(), Vec::new());
    for server in &file.servers {
        let held = server.workloads.iter().filter_map(&mut find).collect();
        match types.get(&*server.server_type) {
            Some(&id) => batches.push(Batch::new(id, 1, held)),
            None => unknown_types.push(&server.server_type),
        }
    }
    let left_out = file.unplaced.iter().filter_map(find);
    let unplaced = left_out.map(|(id, count)| Unplaced::new(id, count, Reason::NoRoom)).collect();

    let no_type = |name: &str| format!("the inputs have no server type named {}", quote(name));
    unknown.extend(unknown_types.into_iter().map(|name| no_type(name)));
    unknown.sort_unstable();
    unknown.dedup();
    let plan =
        unknown.is_empty().then(|| Plan::new(batches, unplaced, file.cost, file.lower_bound));
    faults.append(&mut unknown);
    plan
}

/// An optimal plan that only calls itself feasible tells no lie.
fn false_status(file: &PlanFile<'_>, plan: &Plan) -> Option<String> {
    let left_out = plan.unplaced().iter().map(Unplaced::count).fold(0, u64::saturating_add);
    Some(match (file.status, plan.status()) {
        (StatusName::Partial, Status::Partial) => return None,
        (StatusName::Partial, _) => "the status is `partial`, but nothing is unplaced".into(),
        (_, Status::Partial) => {
            format!("the status is not `partial`, with {} unplaced", counted(left_out, "replica"))
        }
        (StatusName::Optimal, Status::Feasible) => format!(
            "the status is `optimal`, but the lower bound {} is below the cost {}",
            plan.lower_bound(),
            plan.cost(),
        ),
        _ => return None,
    })
}

fn false_utilization(problem: &Problem, file: &PlanFile<'_>, plan: &Plan) -> Vec<String> {
    let shares = problem.resources().iter().zip(plan.utilization(problem));
    let check = |(resource, share): (&String, f64)| {
        let stated = file.utilization.get(resource)?;
        ((stated - share).abs() > UTILIZATION_TOLERANCE).then(|| {
            format!("the utilization of {resource} is given as {stated}, but is {share:.4}")
        })
    };
    shares.filter_map(check).collect()
}

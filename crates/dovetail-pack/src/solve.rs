//! The entry point.

use crate::{Batch, Money, Options, Plan, Problem, Reason, Unplaced, Violation, verify};

/// Why [`solve`] gave no plan. A problem without a complete answer is no error: its plan is partial.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SolveError {
    /// The system would not start the search's threads.
    #[error("cannot start the search's threads: {0}; ask for fewer")]
    Threads(String),
    /// The solver's plan failed verification, which is a bug in Dovetail.
    #[error("the solver's plan failed verification, which is a bug in Dovetail: {0:?}")]
    Unverified(Vec<Violation>),
}

/// Finds a verified plan and a lower bound on its cost.
///
/// # Errors
/// See [`SolveError`].
pub fn solve(problem: &Problem, _options: &Options) -> Result<Plan, SolveError> {
    let mut stock: Vec<u64> =
        problem.server_types().map(|(_, each)| each.stock().unwrap_or(u64::MAX)).collect();
    let (mut batches, mut unplaced) = (Vec::new(), Vec::new());
    for (id, workload) in problem.workloads() {
        let mut left = workload.replicas();
        for (type_id, server) in problem.server_types() {
            let fits =
                workload.demand().iter().zip(server.capacity()).all(|(need, has)| need <= has);
            if fits
                && server.max_workloads() != Some(0)
                && problem.permits(workload.pool(), type_id)
            {
                let servers = left.min(stock[type_id.index()]);
                stock[type_id.index()] -= servers;
                left -= servers;
                batches.extend((servers > 0).then(|| Batch::new(type_id, servers, vec![(id, 1)])));
            }
        }
        unplaced.extend((left > 0).then(|| Unplaced::new(id, left, Reason::NoRoom)));
    }
    batches.sort_by_key(Batch::server_type);
    let cost = batches.iter().map(|b| problem[b.server_type()].price().times(b.servers())).sum();
    let plan = Plan::new(batches, unplaced, cost, Money::ZERO);
    verify(problem, &plan).map_err(SolveError::Unverified)?;
    Ok(plan)
}

//! The entry point.

use crate::judge::{Best, Judge};
use crate::options::Deadline;
use crate::{
    Block, Cluster, Member, Method, Objective, Options, Request, bottleneck, ega, exhaustive,
    limits, ratio,
};

/// Why no block meets a request, and what would.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Shortage {
    /// There are too few available nodes in any one group.
    #[error("it needs {needed} nodes, and at most {available} can be had")]
    Nodes {
        /// The number of shares.
        needed: usize,
        /// The most available nodes in a group.
        available: usize,
    },
    /// Even the fastest nodes fall short.
    #[error("the most power on offer is {most}, so ask for a power of at most {askable}")]
    Power {
        /// The best speed, or for [`Objective::Ratio`] the best total capacity.
        most: f64,
        /// The greatest power that this meets within the tolerance.
        askable: f64,
    },
}

/// Why [`select`] gave no block.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SelectError {
    /// No block meets the request.
    #[error("no block meets the request: {0}")]
    NoBlock(#[from] Shortage),
    /// A block exists, but the genetic algorithm did not come upon one.
    #[error(
        "the search found no block that meets the request, although there is one; use the exact method, or more generations"
    )]
    NotFound,
    /// The exhaustive method would take too long.
    #[error("there are about {0:.1e} combinations, and the exhaustive method tries at most {limit}; use the exact method", limit = limits::COMBINATIONS)]
    TooManyCombinations(f64),
    /// The population is empty, or would not fit in memory.
    #[error("the population is {population}; give one from 2 to {most}")]
    Population {
        /// As asked for.
        population: usize,
        /// The largest for this many shares.
        most: usize,
    },
}

/// The available nodes of a group that can meet the request.
#[derive(Debug)]
pub(crate) struct Group<'a> {
    nodes: &'a [usize],
    /// Largest first.
    pub(crate) capacities: Vec<f64>,
}

/// Picks the block of available nodes, all of one group, that best suits `request`.
///
/// Of equal nodes, those given first are picked.
///
/// # Errors
/// See [`SelectError`].
pub fn select(
    cluster: &Cluster,
    request: &Request,
    options: &Options,
) -> Result<Block, SelectError> {
    let (judge, mut deadline) = (Judge::new(request), Deadline::after(options.time));
    let groups = able_groups(cluster, request, &judge)?;
    let mut generations = Vec::new();
    let search: fn(&Judge, &[f64], &mut Best, &mut Deadline) =
        match (options.method, request.objective()) {
            (Method::Exhaustive, _) => {
                exhaustive::check_size(
                    groups.iter().map(|group| group.capacities.len()),
                    judge.shares.len(),
                )?;
                exhaustive::search
            }
            (_, Objective::Ratio) => ratio::search,
            _ => bottleneck::search,
        };
    let is_exact = matches!(options.method, Method::Exact | Method::Exhaustive);
    let (mut chosen, mut best) = (0, Best::NONE);
    if is_exact {
        let fastest: Vec<usize> = (0..judge.shares.len()).collect();
        for (index, group) in groups.iter().enumerate() {
            let before = best.score;
            best.offer(&judge, &group.capacities, &fastest);
            search(&judge, &group.capacities, &mut best, &mut deadline);
            chosen = if best.score == before { chosen } else { index };
        }
    } else {
        (chosen, best) = ega::evolve(&judge, &groups, options, &mut generations, &mut deadline)?;
    }

    let Group { nodes, capacities } = &groups[chosen];
    let positions = first_of_equals(capacities, &best.positions);
    let figures = judge.figures(positions.iter().map(|&position| capacities[position]));
    let total: f64 = positions.iter().map(|&position| capacities[position]).sum();
    let shares = request.shares();
    let mut ranks: Vec<usize> = (0..shares.len()).collect();
    ranks.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
    let mut placed: Vec<(usize, usize)> = ranks.into_iter().zip(positions).collect();
    placed.sort_unstable();
    let member = |(rank, position): (usize, usize)| {
        let (capacity, share) = (capacities[position], shares[rank]);
        let waiting = 1.0 - figures.speed / (capacity / share);
        Member { node: nodes[position], capacity, share, ideal_share: capacity / total, waiting }
    };
    let is_optimal = is_exact && !deadline.has_passed();
    Ok(Block {
        members: placed.into_iter().map(member).collect(),
        figures,
        is_optimal,
        generations,
    })
}

/// A group can meet the request exactly when its fastest nodes do.
fn able_groups<'a>(
    cluster: &'a Cluster,
    request: &Request,
    judge: &Judge,
) -> Result<Vec<Group<'a>>, Shortage> {
    let needed = judge.shares.len();
    let (mut groups, mut most) = (Vec::new(), None);
    for nodes in cluster.groups().iter().filter(|nodes| nodes.len() >= needed) {
        let capacities: Vec<f64> = nodes.iter().map(|&node| cluster.capacity(node)).collect();
        let figures = judge.figures(capacities[..needed].iter().copied());
        most = Some(judge.delivered(&figures).max(most.unwrap_or(0.0)));
        groups.extend(judge.meets(&figures).then_some(Group { nodes, capacities }));
    }
    match most {
        None => Err(Shortage::Nodes {
            needed,
            available: cluster.groups().iter().map(Vec::len).max().unwrap_or(0),
        }),
        Some(most) if groups.is_empty() => Err(Shortage::Power {
            most: rounded_down(most),
            askable: rounded_down(most / (1.0 - request.tolerance())),
        }),
        Some(_) => Ok(groups),
    }
}

/// To a tenth, or to four digits if that is finer, so that it can be typed back in.
fn rounded_down(power: f64) -> f64 {
    let scale = 10f64.powi((3.0 - power.log10().floor()).max(1.0) as i32);
    (power * (1.0 + 1e-12) * scale).floor() / scale
}

/// The same capacities at the earliest positions that have them.
fn first_of_equals(capacities: &[f64], positions: &[usize]) -> Vec<usize> {
    let mut next = 0;
    let earliest = |&position: &usize| {
        next =
            1 + next.max(capacities.partition_point(|&capacity| capacity > capacities[position]));
        next - 1
    };
    positions.iter().map(earliest).collect()
}

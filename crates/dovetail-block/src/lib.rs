//! Picks, from a cluster of unequal nodes, the block whose speeds suit a parallel program.
//!
//! ```
//! use dovetail_block::{Cluster, Node, Options, Request, select};
//!
//! let speeds = [80.0, 90.0, 100.0, 100.0, 90.0, 90.0, 50.0, 80.0, 50.0, 70.0];
//! let nodes = speeds.iter().enumerate().map(|(index, &speed)| Node::new(format!("n{index}"), speed));
//! let cluster = Cluster::new(nodes)?;
//!
//! let block = select(&cluster, &Request::new([50.0, 30.0, 20.0])?, &Options::default())?;
//! let capacities: Vec<f64> = block.members().iter().map(|member| member.capacity).collect();
//! assert_eq!(capacities, [100.0, 70.0, 50.0]);
//! assert!(block.is_optimal() && (block.figures().efficiency - 0.909).abs() < 0.001);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod block;
mod bottleneck;
mod cluster;
mod ega;
mod exhaustive;
mod judge;
mod options;
mod ratio;
mod request;
mod select;

pub use block::{Block, Figures, Generation, Member};
pub use cluster::{Cluster, Node};
pub use options::{Method, Options};
pub use request::{Objective, Request};
pub use select::{SelectError, Shortage, select};

/// The most that is accepted. Later versions may raise these.
pub mod limits {
    /// Nodes in a cluster.
    pub const NODES: usize = 1_000_000;
    /// Shares in a request.
    pub const SHARES: usize = 100_000;
    /// How many times the largest speed, or share, may be the smallest.
    pub const SPREAD: f64 = 1e9;
    /// Combinations that the exhaustive method will try.
    pub const COMBINATIONS: u64 = 200_000_000;
    /// The genetic algorithm's population, times the shares.
    pub const GENES: usize = 50_000_000;
}

/// Why a cluster or a request was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidInput {
    /// A speed, a share or the power is zero, negative or not finite.
    #[error("{what} is {value}; give a number above 0")]
    NotPositive {
        /// Which number.
        what: String,
        /// Its value.
        value: f64,
    },
    /// A speed or a share is negligible beside the largest.
    #[error("{what} is {value}, under a billionth of the largest; check its unit, or leave it out")]
    Negligible {
        /// Which number.
        what: String,
        /// Its value.
        value: f64,
    },
    /// The tolerance is not a fraction.
    #[error("the tolerance is {}%; give one from 0% to 100%", 100.0 * .0)]
    Tolerance(f64),
    /// Two nodes have one name.
    #[error("the node `{0}` is listed twice; remove one, or rename it")]
    DuplicateNode(String),
    /// There are no nodes or shares, or more than [`limits`] allows.
    #[error("there are {count} {what}; give from 1 to {limit}")]
    Count {
        /// What is counted, in the plural.
        what: &'static str,
        /// How many there are.
        count: usize,
        /// The limit.
        limit: usize,
    },
}

/// Checks speeds or shares, and returns the largest. `name` describes the one at an index.
fn check_positive(
    values: impl ExactSizeIterator<Item = f64> + Clone,
    (what, limit): (&'static str, usize),
    name: impl Fn(usize) -> String,
) -> Result<f64, InvalidInput> {
    if !(1..=limit).contains(&values.len()) {
        return Err(InvalidInput::Count { what, count: values.len(), limit });
    }
    let largest = values.clone().filter(|value| value.is_finite()).fold(0.0, f64::max);
    for (index, value) in values.enumerate() {
        if !(value.is_finite() && value > 0.0) {
            return Err(InvalidInput::NotPositive { what: name(index), value });
        } else if value / largest < 1.0 / limits::SPREAD {
            return Err(InvalidInput::Negligible { what: name(index), value });
        }
    }
    Ok(largest)
}

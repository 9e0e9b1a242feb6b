//! Synthetic workloads, and the experiments of the papers that Dovetail grew from.
//!
//! ```
//! use dovetail_study::{Distribution, Recipe};
//!
//! let mut recipe = Recipe::new(Distribution::Planted, 400);
//! recipe.seed = 7;
//! let workloads = recipe.generate()?;
//! assert_eq!(workloads.optimum(), Some(102));
//! # Ok::<(), dovetail_study::StudyError>(())
//! ```

mod ega;
mod findings;
mod generate;
mod n2a;

pub use ega::EgaStudy;
pub use findings::Findings;
pub use generate::{Distribution, Recipe, Synthetic};
pub use n2a::N2aStudy;

/// Why workloads could not be generated, or a study could not be run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StudyError {
    /// A setting is outside its range.
    #[error("{name} is {value}; choose from {least} to {most}")]
    OutOfRange {
        /// The setting.
        name: &'static str,
        /// Its value.
        value: u64,
        /// The least that it may be, given the others.
        least: u64,
        /// The most that it may be, given the others.
        most: u64,
    },
    /// No servers can be cut exactly into that many workloads of those sizes.
    #[error(
        "{count} workloads of {min} to {max} cannot fill servers of {capacity} exactly; ask for more workloads or a wider range"
    )]
    #[allow(missing_docs, reason = "these are the recipe's")]
    CannotPlant { count: u64, min: u64, max: u64, capacity: u64 },
    /// The workloads pass a limit of the packing model.
    #[error(transparent)]
    Problem(#[from] dovetail_pack::ProblemError),
    /// The solver failed.
    #[error(transparent)]
    Solve(#[from] dovetail_pack::SolveError),
    /// A cluster or a request was refused.
    #[error(transparent)]
    Cluster(#[from] dovetail_block::InvalidInput),
    /// No block was found.
    #[error(transparent)]
    Select(#[from] dovetail_block::SelectError),
}

fn check_range(name: &'static str, value: u64, least: u64, most: u64) -> Result<(), StudyError> {
    if (least..=most).contains(&value) {
        Ok(())
    } else {
        Err(StudyError::OutOfRange { name, value, least, most })
    }
}

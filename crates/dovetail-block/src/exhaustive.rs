//! Tries every combination.

use crate::judge::{Best, Judge};
use crate::options::Deadline;
use crate::{SelectError, limits};

/// Refuses if groups of these `sizes` have too many combinations of `needed` nodes.
pub(crate) fn check_size(
    sizes: impl Iterator<Item = usize>,
    needed: usize,
) -> Result<(), SelectError> {
    let combinations = |size: usize| -> f64 {
        (0..needed.min(size - needed))
            .map(|step| (size - step) as f64 / (step + 1) as f64)
            .product()
    };
    let total: f64 = sizes.map(combinations).sum();
    if total > limits::COMBINATIONS as f64 {
        Err(SelectError::TooManyCombinations(total.min(f64::MAX)))
    } else {
        Ok(())
    }
}

pub(crate) fn search(judge: &Judge, capacities: &[f64], best: &mut Best, deadline: &mut Deadline) {
    let needed = judge.shares.len();
    let mut positions: Vec<usize> = (0..needed).collect();
    loop {
        best.offer(judge, capacities, &positions);
        let movable = (0..needed).rfind(|&slot| positions[slot] < capacities.len() - needed + slot);
        let Some(slot) = movable.filter(|_| !deadline.stops(needed)) else { return };
        let next = positions[slot] + 1;
        positions[slot..].iter_mut().zip(next..).for_each(|(position, next)| *position = next);
    }
}

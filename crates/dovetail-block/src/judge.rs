//! Scores blocks for a request. Every method compares blocks through it.

use crate::{Figures, Objective, Request};

/// Figures closer than this, in proportion, are equal: the same ratio can round in two ways.
pub(crate) const TIE: f64 = 1e-10;

/// Smaller is better; the second number breaks ties in the first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Score(pub(crate) f64, pub(crate) f64);

impl Score {
    pub(crate) const WORST: Self = Self(f64::MAX, f64::MAX);

    pub(crate) fn beats(self, other: Self) -> bool {
        let margin = TIE * self.0.abs().min(other.0.abs()) + 1e-14;
        self.0 < other.0 - margin || (self.0 <= other.0 + margin && self.1 < other.1 * (1.0 - TIE))
    }
}

#[derive(Debug)]
pub(crate) struct Judge {
    pub(crate) objective: Objective,
    /// Largest first.
    pub(crate) shares: Vec<f64>,
    /// Each share over the next.
    pub(crate) ratios: Vec<f64>,
    pub(crate) power: f64,
    /// The least speed, or for `ratio` the least total capacity, that meets the request.
    pub(crate) floor: f64,
}

impl Judge {
    pub(crate) fn new(request: &Request) -> Self {
        let mut shares = request.shares().to_vec();
        shares.sort_by(|a, b| b.total_cmp(a));
        Self {
            objective: request.objective(),
            ratios: shares.windows(2).map(|pair| pair[0] / pair[1]).collect(),
            shares,
            power: request.power(),
            floor: (1.0 - request.tolerance()) * request.power() * (1.0 - TIE),
        }
    }

    /// `capacities` has one for each share, largest first.
    pub(crate) fn figures(&self, capacities: impl Iterator<Item = f64>) -> Figures {
        let (mut total, mut deviation, mut speed, mut previous) = (0.0, 0.0, f64::INFINITY, 0.0);
        for (index, capacity) in capacities.enumerate() {
            total += capacity;
            speed = speed.min(capacity / self.shares[index]);
            deviation +=
                if index > 0 { (previous / capacity - self.ratios[index - 1]).abs() } else { 0.0 };
            previous = capacity;
        }
        Figures { supply: total / self.power, deviation, speed, efficiency: speed / total }
    }

    /// What must reach the floor.
    pub(crate) fn delivered(&self, figures: &Figures) -> f64 {
        if self.objective == Objective::Ratio { figures.supply * self.power } else { figures.speed }
    }

    pub(crate) fn meets(&self, figures: &Figures) -> bool {
        self.delivered(figures) >= self.floor
    }

    /// The objective, whether or not the block meets the request.
    pub(crate) fn score(&self, figures: &Figures) -> Score {
        let first = match self.objective {
            Objective::Balance => -figures.efficiency,
            Objective::Ratio => figures.deviation + (figures.supply - 1.0).abs(),
            Objective::Fastest => -figures.speed,
        };
        Score(first, figures.supply)
    }
}

/// The best block that a search of one group has seen.
#[derive(Clone, Debug)]
pub(crate) struct Best {
    /// Ascending positions among the group's nodes, which are fastest first.
    pub(crate) positions: Vec<usize>,
    pub(crate) score: Score,
}

impl Best {
    pub(crate) const NONE: Self = Self { positions: Vec::new(), score: Score::WORST };

    /// Takes the block at `positions` of `capacities` if it meets the request and is better.
    pub(crate) fn offer(
        &mut self,
        judge: &Judge,
        capacities: &[f64],
        positions: &[usize],
    ) -> Figures {
        let figures = judge.figures(positions.iter().map(|&position| capacities[position]));
        if judge.meets(&figures) && judge.score(&figures).beats(self.score) {
            *self = Self { positions: positions.to_vec(), score: judge.score(&figures) };
        }
        figures
    }
}

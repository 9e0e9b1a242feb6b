//! What a user asks for.

use crate::{InvalidInput, check_positive, limits};

/// What makes one block better than another. See [`Figures`](crate::Figures) for the terms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Objective {
    /// The greatest efficiency, then the least supply, at a speed that meets the power.
    #[default]
    Balance,
    /// The paper's: the least deviation plus distance of the supply from 1, at a supply that meets
    /// the power.
    Ratio,
    /// The greatest speed, then the least supply, at a speed that meets the power.
    Fastest,
}

impl Objective {
    /// Every objective.
    pub const ALL: &[Self] = &[Self::Balance, Self::Ratio, Self::Fastest];

    /// Its name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Balance => "balance",
            Self::Ratio => "ratio",
            Self::Fastest => "fastest",
        }
    }
}

/// A parallel program's needs.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    shares: Vec<f64>,
    power: f64,
    tolerance: f64,
    objective: Objective,
}

impl Request {
    /// As much as one fastest node.
    pub const DEFAULT_POWER: f64 = 100.0;
    /// The paper's 5%.
    pub const DEFAULT_TOLERANCE: f64 = 0.05;

    /// A node for each process, whose relative loads are `shares`.
    ///
    /// # Errors
    /// If there are no shares or too many, or one is not positive.
    pub fn new(shares: impl IntoIterator<Item = f64>) -> Result<Self, InvalidInput> {
        let mut shares: Vec<f64> = shares.into_iter().take(limits::SHARES + 1).collect();
        let largest =
            check_positive(shares.iter().copied(), ("shares", limits::SHARES), |index| {
                format!("share {}", index + 1)
            })?;
        // A power of two keeps the sum finite without rounding anything.
        let scale = if largest > 1e300 { 2f64.powi(-100) } else { 1.0 };
        let total: f64 = shares.iter().map(|share| share * scale).sum();
        shares.iter_mut().for_each(|share| *share = *share * scale / total);
        let (power, tolerance) = (Self::DEFAULT_POWER, Self::DEFAULT_TOLERANCE);
        Ok(Self { shares, power, tolerance, objective: Objective::default() })
    }

    /// Sets the total capacity wanted, where 100 is one fastest node.
    ///
    /// # Errors
    /// If it is not positive.
    pub fn with_power(self, power: f64) -> Result<Self, InvalidInput> {
        check_positive([power].into_iter(), ("powers", 1), |_| "the power".into())?;
        if power < 100.0 / limits::SPREAD {
            return Err(InvalidInput::Negligible { what: "the power".into(), value: power });
        }
        Ok(Self { power, ..self })
    }

    /// Sets the fraction by which a block may fall short of the power.
    ///
    /// # Errors
    /// If it is not from 0 to 1.
    pub fn with_tolerance(self, tolerance: f64) -> Result<Self, InvalidInput> {
        (0.0..=1.0)
            .contains(&tolerance)
            .then_some(Self { tolerance, ..self })
            .ok_or(InvalidInput::Tolerance(tolerance))
    }

    /// Sets what makes a block the best.
    #[must_use]
    pub fn with_objective(self, objective: Objective) -> Self {
        Self { objective, ..self }
    }

    /// The shares in the order given, scaled to add up to 1.
    pub fn shares(&self) -> &[f64] {
        &self.shares
    }

    /// The total capacity wanted.
    pub fn power(&self) -> f64 {
        self.power
    }

    /// The fraction by which a block may fall short.
    pub fn tolerance(&self) -> f64 {
        self.tolerance
    }

    /// What makes a block the best.
    pub fn objective(&self) -> Objective {
        self.objective
    }
}

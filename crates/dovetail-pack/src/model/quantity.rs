//! Exact quantities.

use std::fmt;

/// A whole number of some resource's smallest unit, such as millicores or bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Amount(u64);

impl Amount {
    /// An amount of `units`.
    pub const fn new(units: u64) -> Self {
        Self(units)
    }

    /// The number of units.
    pub const fn get(self) -> u64 {
        self.0
    }
}

/// A price or a cost, exact to a millionth, in whatever currency and period the prices share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Money(u128);

impl Money {
    /// Nothing.
    pub const ZERO: Self = Self(0);

    const MILLION: u128 = 1_000_000;

    /// A whole number of currency units.
    pub const fn whole(units: u64) -> Self {
        Self(units as u128 * Self::MILLION)
    }

    /// A number of millionths of a currency unit.
    pub const fn from_millionths(millionths: u128) -> Self {
        Self(millionths)
    }

    /// The value in millionths.
    pub const fn millionths(self) -> u128 {
        self.0
    }

    /// The value in currency units, as nearly as a float holds it.
    pub fn to_f64(self) -> f64 {
        self.0 as f64 / Self::MILLION as f64
    }

    /// The price of `count` such things.
    pub const fn times(self, count: u64) -> Self {
        Self(self.0.saturating_mul(count as u128))
    }

    /// The share of this cost that `bound` leaves unproven.
    pub(crate) fn gap_to(self, bound: Self) -> f64 {
        if self.0 == 0 { 0.0 } else { self.0.saturating_sub(bound.0) as f64 / self.0 as f64 }
    }
}

impl std::ops::Add for Money {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl std::iter::Sum for Money {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::ZERO, |total, part| total + part)
    }
}

/// The exact decimal, without trailing zeros.
impl fmt::Display for Money {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = format!("{}.{:06}", self.0 / Self::MILLION, self.0 % Self::MILLION);
        formatter.pad(text.trim_end_matches('0').trim_end_matches('.'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn money_prints_exactly() {
        assert_eq!(Money::ZERO.to_string(), "0");
        assert_eq!(Money::whole(100).to_string(), "100");
        assert_eq!(Money::from_millionths(576_000).to_string(), "0.576");
        assert_eq!(Money::from_millionths(10_000_001).to_string(), "10.000001");
    }
}

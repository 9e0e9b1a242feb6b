//! Numbers and units as people write them, read exactly.

mod decimal;
mod numeral;
mod scale;
mod series;
mod unit;

pub(crate) use decimal::{Decimal, Rounding};
pub(crate) use numeral::{Mark, Numeral};
pub(crate) use scale::Scale;
pub(crate) use series::Series;
pub(crate) use unit::{Dimension, Kind, Unit};

//! Numbers and units as people write them, read exactly.

mod numeral;
mod scale;
mod unit;

pub(crate) use numeral::{Decimal, Mark, Numeral, Rounding};
pub(crate) use scale::{Exact, Scale};
pub(crate) use unit::{Dimension, Kind, Unit};

//! From written quantities to the model's whole amounts, and back to words.

use dovetail_pack::{Amount, limits};

use super::{Decimal, Dimension, Kind, Rounding, Unit};

const EXACT_PLACES: u32 = 18;
const PROCESSOR_PLACES: u32 = 3;

const BINARY_SIZES: [&str; 6] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
const DECIMAL_SIZES: [&str; 6] = ["B", "kB", "MB", "GB", "TB", "PB"];
const RATES: [&str; 6] = ["bps", "kbps", "Mbps", "Gbps", "Tbps", "Pbps"];

/// A quantity in its base unit, to 18 places. It is kept so until every file is read and the
/// resource's [`Scale`] can be chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Exact(u128);

impl Exact {
    pub(crate) const ZERO: Self = Self(0);

    pub(crate) fn new(number: Decimal, unit: Unit, rounding: Rounding) -> Option<Self> {
        number.scaled(unit.factor, unit.power + EXACT_PLACES as i32, rounding).map(Self)
    }
}

/// How one resource's amounts stand to its base unit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    kind: Kind,
    dimension: Dimension,
    binary: bool,
    places: u32,
    /// The [`Exact`] value of an amount of one.
    step: u128,
}

impl Scale {
    /// The scale that holds the largest quantities that this kind and unit may have.
    pub(crate) fn coarsest(kind: Kind, unit: Unit) -> Self {
        let places = if kind.is_processor() { PROCESSOR_PLACES } else { 0 };
        let (dimension, binary) = (unit.dimension, unit.is_binary());
        Self { kind, dimension, binary, places, step: 10_u128.pow(EXACT_PLACES - places) }
    }

    /// For bare numbers, keeps up to `places` decimals: as many as leave room for `largest`.
    pub(crate) fn refined(mut self, places: u32, largest: Exact) -> Self {
        if self.dimension == Dimension::Plain && !self.kind.is_processor() {
            while self.places < places.min(EXACT_PLACES) && largest.0 <= self.limit().0 / 10 {
                self.places += 1;
                self.step /= 10;
            }
        }
        self
    }

    /// The largest quantity that this scale holds.
    pub(crate) fn limit(&self) -> Exact {
        Exact(u128::from(limits::AMOUNT.get()) * self.step)
    }

    pub(crate) fn amount(&self, quantity: Exact, rounding: Rounding) -> Amount {
        Amount::new(rounding.divide(quantity.0, self.step).try_into().unwrap_or(u64::MAX))
    }

    /// The amount as a person would write it. It is never rounded, so that two amounts that
    /// differ never read alike.
    pub(crate) fn show(&self, amount: Amount) -> String {
        let amount = u128::from(amount.get());
        let number = decimal(amount, self.places);
        let plural = if number == "1" { "" } else { "s" };
        match (self.dimension, self.kind) {
            (Dimension::Bytes, _) => {
                let binary = in_largest_unit(amount, 1024, &BINARY_SIZES);
                let metric = in_largest_unit(amount, 1000, &DECIMAL_SIZES);
                let shorter = metric.len() + 2 < binary.len();
                let as_short = metric.len() <= binary.len() + 2;
                if shorter || (as_short && !self.binary) { metric } else { binary }
            }
            (Dimension::BitsPerSecond, _) => in_largest_unit(amount, 1000, &RATES),
            (_, Kind::Cpu) => format!("{number} core{plural}"),
            (_, Kind::Gpu) => format!("{number} GPU{plural}"),
            _ => number,
        }
    }
}

fn decimal(value: u128, places: u32) -> String {
    let (one, width) = (10_u128.pow(places), places as usize);
    let text = format!("{}.{:0width$}", value / one, value % one);
    text.trim_end_matches('0').trim_end_matches('.').into()
}

/// `amount` in the largest unit that needs at most three decimals.
fn in_largest_unit(amount: u128, base: u128, names: &[&str; 6]) -> String {
    let fits = |size: u128| amount >= size && (amount * 1000).is_multiple_of(size);
    let steps = (1..names.len() as u32).rfind(|&steps| fits(base.pow(steps))).unwrap_or(0);
    format!("{} {}", decimal(amount * 1000 / base.pow(steps), 3), names[steps as usize])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_read_as_people_write_them() {
        let show = |kind: Kind, unit, amount| {
            Scale::coarsest(kind, kind.unit(unit).unwrap()).show(Amount::new(amount))
        };
        assert_eq!(show(Kind::Cpu, "m", 1500), "1.5 cores");
        assert_eq!(show(Kind::Gpu, "gpus", 1000), "1 GPU");
        assert_eq!(show(Kind::Memory, "Mi", 64 << 30), "64 GiB");
        assert_eq!(show(Kind::Memory, "Gi", 1122 << 20), "1122 MiB");
        assert_eq!(show(Kind::Memory, "Gi", 16_000_000_000), "16 GB");
        assert_eq!(show(Kind::Disk, "GB", 1_500_000_000_000), "1.5 TB");
        assert_eq!(show(Kind::Other, "Mbps", 2_500_000_000), "2.5 Gbps");
    }
}

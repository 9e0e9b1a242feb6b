//! A range of values that ends on round numbers.

use dovetail_formats::wording::group_digits;

/// Values are held within this size, so that the difference of two is finite.
pub(super) const LARGEST: f64 = 1e300;

/// Runs from `first * step` to `(first + steps) * step`.
pub(super) struct Axis {
    first: f64,
    steps: u32,
    step: f64,
}

impl Axis {
    /// Covers `values`, which are finite, in about `steps` steps.
    pub(super) fn covering(values: impl Iterator<Item = f64>, steps: u32) -> Self {
        let (low, high) = extent(values);
        let rough = (high - low) / f64::from(steps);
        let power = 10_f64.powf(rough.log10().floor());
        let multiple = [1.0, 2.0, 5.0].into_iter().find(|each| each * power * 1.25 >= rough);
        let step = multiple.unwrap_or(10.0) * power;
        // A value that passes a tick by a hair is not worth a whole step more.
        let (first, last) = ((low / step + 0.02).floor(), (high / step - 0.02).ceil());
        Self { first, steps: (last - first).max(1.0) as u32, step }
    }

    /// How far along `value` lies, from 0 to 1.
    pub(super) fn share(&self, value: f64) -> f64 {
        (value / self.step - self.first) / f64::from(self.steps)
    }

    /// Each tick's value and label.
    pub(super) fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        (0..=self.steps).map(|tick| self.value(tick)).map(|value| (value, self.label(value)))
    }

    fn value(&self, tick: u32) -> f64 {
        (self.first + f64::from(tick)) * self.step
    }

    fn label(&self, value: f64) -> String {
        let exponent = |value: f64| (value.abs().log10() + 1e-12).floor();
        let largest = self.value(0).abs().max(self.value(self.steps).abs());
        if value == 0.0 {
            "0".into()
        } else if (1e-5..1e10).contains(&largest) {
            let places = -exponent(self.step) as usize;
            group_digits(&format!("{value:.places$}"))
        } else {
            let places = (exponent(value) - exponent(self.step)) as usize;
            format!("{value:.places$e}")
        }
    }
}

/// The least and the greatest value, moved apart if ticks could not tell them apart.
fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let ends = values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let (low, high) = ends.unwrap_or_default();
    let size = low.abs().max(high.abs());
    if size < 1.0 / LARGEST {
        (0.0, 1.0)
    } else if high - low < size * 1e-8 {
        (low - size / 10.0, high + size / 10.0)
    } else {
        (low, high)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(low: f64, high: f64) -> String {
        let axis = Axis::covering([low, high].into_iter(), 5);
        axis.ticks().map(|tick| tick.1).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round() {
        assert_eq!(labels(0.3, 0.7), "0.3 0.4 0.5 0.6 0.7");
        assert_eq!(labels(-30.0, 4100.0), "-1,000 0 1,000 2,000 3,000 4,000 5,000");
        assert_eq!(labels(10.0, 10.0), "9.0 9.5 10.0 10.5 11.0");
        assert_eq!(labels(0.0, 4e20), "0 1e20 2e20 3e20 4e20");
    }
}

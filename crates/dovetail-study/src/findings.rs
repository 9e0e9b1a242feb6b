//! What a study hands back.

use dovetail_report::LineChart;

/// A study's data and charts, and its main figures in words.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Findings {
    /// Pairs of file name and content.
    pub files: Vec<(String, String)>,
    /// Rows of equal length, the first being the headings.
    pub summary: Vec<Vec<String>>,
}

impl Findings {
    /// The rows hold only numbers and our own plain words, so nothing needs quoting.
    pub(crate) fn add_table(
        &mut self,
        name: &str,
        headings: &str,
        rows: impl IntoIterator<Item = String>,
    ) {
        let lines = std::iter::once(headings.to_owned()).chain(rows);
        self.files.push((format!("{name}.csv"), lines.map(|line| line + "\n").collect()));
    }

    pub(crate) fn add_chart(&mut self, name: &str, chart: &LineChart) {
        self.files.push((format!("{name}.svg"), chart.to_svg()));
    }
}

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / f64::max(count, 1.0)
}

//! Self-contained HTML reports and SVG charts. They hold no script and load nothing.

mod chart;

pub use chart::LineChart;

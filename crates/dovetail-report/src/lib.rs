//! Self-contained HTML reports and SVG charts. They hold no script and load nothing.
//!
//! ```
//! use dovetail_formats::{Inputs, Source};
//! use dovetail_pack::{Options, solve};
//! use dovetail_report::PlanReport;
//!
//! let mut inputs = Inputs::new([Source::new("workloads.csv", "name,count,cpu\nweb,3,2\n")]);
//! inputs.capacity = Some("cpu=4,price=$0.10".into());
//! let scenario = inputs.read()?;
//! let plan = solve(scenario.problem(), &Options::default().with_effort(10))?;
//!
//! let html = PlanReport::new(&scenario, &plan).to_html();
//! assert!(html.contains("$146.00 a month"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// A report is a `page` of sections. Each section limits how much it lists and `page::name` limits
// each name, which together bound the size of the file.
mod block;
mod chart;
mod comparison;
mod costs;
mod page;
mod plan;

pub use block::BlockReport;
pub use chart::LineChart;
pub use comparison::ComparisonReport;
pub use plan::PlanReport;

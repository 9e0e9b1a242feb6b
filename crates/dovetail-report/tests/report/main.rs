//! The charts and the reports, through the public API.

mod chart;

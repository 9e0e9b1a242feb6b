//! How a series is drawn. Colour, dashes and marker all vary, so that none has to be seen alone.

use maud::{Markup, html};

/// Middle tones, which stand out from both white and black.
const COLOURS: [&str; 10] = [
    "#3b7ddd", "#e0782b", "#2a9d6f", "#d6455d", "#9467d6", "#1fa2b8", "#b8960c", "#d667b3",
    "#8a929e", "#a0714f",
];
const DASHES: [Option<&str>; 4] = [None, Some("7 4"), Some("2 4"), Some("10 4 2 4")];
/// A circle, a square, a triangle, a diamond and a triangle on its tip, each from its centre.
const MARKERS: [&str; 5] = [
    "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
    "m-3-3h6v6h-6z",
    "m0-4.5l4 7.5h-8z",
    "m0-4.5l4.5 4.5-4.5 4.5-4.5-4.5z",
    "m0 4.5l4-7.5h-8z",
];

/// Draws the series at `index` through `points`, with a marker on each if `is_marked`.
pub(super) fn draw(index: usize, points: &[(f64, f64)], is_marked: bool) -> Markup {
    let (colour, marker) = (COLOURS[index % COLOURS.len()], MARKERS[index % MARKERS.len()]);
    let place = |&(x, y): &(f64, f64)| format!("{x:.1},{y:.1} ");
    html! {
        @if points.len() > 1 {
            polyline points=(points.iter().map(place).collect::<String>()) fill="none"
                stroke=(colour) stroke-width="2" stroke-linejoin="round"
                stroke-dasharray=[DASHES[index % DASHES.len()]] {}
        }
        @if is_marked && !points.is_empty() {
            path fill=(colour) d={ @for point in points { "M" (place(point)) (marker) } } {}
        }
    }
}

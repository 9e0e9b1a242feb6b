//! Stand-alone charts.

use std::collections::HashSet;

use dovetail_report::LineChart;
use roxmltree::Document;

#[test]
fn any_data_gives_finite_coordinates_inside_the_picture() {
    let cases: [&[(f64, f64)]; 7] = [
        &[],
        &[(0.0, 0.0)],
        &[(3.0, -7.5)],
        &[(f64::NAN, 1.0), (1.0, f64::INFINITY), (2.0, 2.0), (3.0, 2.0)],
        &[(f64::MIN, f64::MAX), (f64::MAX, f64::MIN)],
        &[(5e-324, 1e-200), (1e-320, 2e-200)],
        &[(1e15, 1.0), (1e15 + 1.0, 1.0 + f64::EPSILON)],
    ];
    for points in cases {
        let svg = LineChart::new("t", "x", "y").with_series("s", points.iter().copied()).to_svg();
        assert!(!svg.contains("NaN") && !svg.contains("inf"), "{svg}");
        assert_eq!(svg.contains("No data"), points.is_empty());
        let document = Document::parse(&svg).unwrap();
        for line in document.descendants().filter_map(|node| node.attribute("points")) {
            let mut numbers = line.trim().split([' ', ',']).map(|text| text.parse().unwrap());
            assert!(numbers.all(|number: f64| (0.0..=720.0).contains(&number)), "{line}");
        }
    }
}

#[test]
fn names_stay_text() {
    let svg = LineChart::new("<b>", "a & b", "\u{1}").with_series("</svg>", [(1.0, 1.0)]).to_svg();
    let document = Document::parse(&svg).unwrap();
    let texts: Vec<_> = document.descendants().filter_map(|node| node.text()).collect();
    assert!(["<b>", "a & b", "\\u{1}", "</svg>"].iter().all(|text| texts.contains(text)));
}

#[test]
fn ten_series_have_ten_colours() {
    let add = |chart: LineChart, n: u8| chart.with_series("s", [(0.0, 0.0), (1.0, n.into())]);
    let svg = (0..10).fold(LineChart::new("t", "x", "y"), add).to_svg();
    let document = Document::parse(&svg).unwrap();
    let colours = document.descendants().filter_map(|node| node.attribute("stroke"));
    assert_eq!(colours.collect::<HashSet<_>>().len(), 10);
}

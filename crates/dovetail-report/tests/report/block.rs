//! The report on a block.

use dovetail_block::{Options, Request};
use dovetail_formats::{NodeInputs, Proposal, Requirements, Source};
use dovetail_report::BlockReport;

use crate::{assert_says, assert_self_contained};

fn report(nodes: &str, shares: impl IntoIterator<Item = f64>) -> String {
    let list = NodeInputs::new(Source::new("nodes.csv", nodes)).read().expect("good input");
    let shortlist = list.shortlist(&Requirements::default(), None).expect("a shortlist");
    let request = Request::new(shares).expect("good shares");
    let proposal = Proposal::select(&shortlist, &request, &Options::default()).expect("a block");
    BlockReport::new(&proposal).to_html()
}

#[test]
fn it_tells_what_the_block_gives_and_names_stay_text() {
    let html = report("name,speed\n<script>a,100\nb,70\nc,50\n", [50.0, 30.0, 20.0]);
    assert_says(
        &html,
        &[
            "3 nodes at speed 200",
            "rank 0 &lt;script&gt;a",
            "class III",
            "over-spec",
            "45.5:31.8:22.7",
        ],
    );
    assert_self_contained(&html);
}

#[test]
fn its_size_is_bounded() {
    let rows: String = (1..=3000).map(|speed| format!("n{speed},{speed}\n")).collect();
    let html = report(&format!("name,speed\n{rows}"), (1..=3000).map(f64::from));
    assert_says(&html, &["Not listed: 2,000 more ranks", "40 of 3,000 classes"]);
    assert!(html.len() < 500_000, "{}", html.len());
}

//! The speed of exact block selection, and how often the genetic algorithm finds the optimum.
//!
//! `cargo bench --bench block -- [NODES.csv]`, where the table has a `gflops` column and no quotes.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use dovetail_block::{Cluster, Method, Node, Objective, Options, Request, select};
use fastrand::Rng;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const REPEATS: usize = 5;

fn main() -> Outcome {
    let rng = &mut Rng::with_seed(1);
    let falling = |count: u32| (1..=count).rev().map(f64::from).collect::<Vec<f64>>();
    let distinct = |count: usize, rng: &mut Rng| {
        (0..count).map(|_| 1.0 + 99.0 * rng.f64()).collect::<Vec<f64>>()
    };
    println!(
        "| Nodes | Shares | Objective | Power | Time | Proved optimal |\n|---|--:|---|--:|--:|---|"
    );
    for (nodes, shares) in [(45, 5), (10_000, 64)] {
        for objective in [Objective::Balance, Objective::Fastest] {
            time("all different", &distinct(nodes, rng), &falling(shares), objective, 100.0)?;
        }
    }
    time("all different", &distinct(1000, rng), &falling(16), Objective::Ratio, 600.0)?;
    if let Some(path) = std::env::args().skip(1).find(|argument| argument != "--bench") {
        let speeds = read_speeds(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path))?;
        for power in [100.0, 300.0, 600.0, 900.0] {
            time("from the table", &speeds, &falling(16), Objective::Ratio, power)?;
        }
    }
    genetic(rng)
}

fn read_speeds(path: &Path) -> Outcome<Vec<f64>> {
    let text = std::fs::read_to_string(path)?;
    let mut rows = text.lines().map(|row| row.split(','));
    let column = rows
        .next()
        .and_then(|mut row| row.position(|cell| cell == "gflops"))
        .ok_or("no gflops column")?;
    rows.map(|mut row| Ok(row.nth(column).ok_or("a short row")?.parse()?)).collect()
}

fn nodes(speeds: &[f64]) -> Vec<Node> {
    speeds.iter().enumerate().map(|(index, &speed)| Node::new(index.to_string(), speed)).collect()
}

/// Prints the median time to build the cluster from its nodes and pick a block.
fn time(source: &str, speeds: &[f64], shares: &[f64], objective: Objective, power: f64) -> Outcome {
    let request =
        Request::new(shares.iter().copied())?.with_objective(objective).with_power(power)?;
    let mut runs = Vec::new();
    for _ in 0..REPEATS {
        let (nodes, start) = (nodes(speeds), Instant::now());
        let is_optimal = select(&Cluster::new(nodes)?, &request, &Options::default())
            .map(|block| block.is_optimal());
        runs.push((start.elapsed(), is_optimal));
    }
    runs.sort_by_key(|run| run.0);
    let (time, is_optimal) = runs[REPEATS / 2];
    let proved = is_optimal.map_or("no block", |is_optimal| if is_optimal { "yes" } else { "no" });
    println!(
        "| {}, {source} | {} | `{}` | {power} | {time:.2?} | {proved} |",
        speeds.len(),
        shares.len(),
        objective.name()
    );
    Ok(())
}

/// With its defaults, on the paper's requests and 200 random clusters of 20 nodes.
fn genetic(rng: &mut Rng) -> Outcome {
    println!(
        "\n| Objective | Runs of `ega` that find the optimum, for 3, 4 and 5 shares |\n|---|---|"
    );
    for &objective in Objective::ALL {
        let mut rates = Vec::new();
        for shares in
            [&[50.0, 30.0, 20.0][..], &[40.0, 20.0, 20.0, 20.0], &[30.0, 20.0, 20.0, 20.0, 10.0]]
        {
            let request = Request::new(shares.iter().copied())?.with_objective(objective);
            let mut found = 0;
            for seed in 0..200 {
                let cluster = Cluster::new(nodes(
                    &(0..20).map(|_| f64::from(rng.u8(10..=100))).collect::<Vec<_>>(),
                ))?;
                let mut options = Options::default();
                let exact = select(&cluster, &request, &options)?.figures();
                (options.method, options.seed) = (Method::Ega, seed);
                let ours = select(&cluster, &request, &options)?.figures();
                found += u32::from(
                    (ours.supply - exact.supply).abs() + (ours.deviation - exact.deviation).abs()
                        < 1e-9,
                );
            }
            rates.push(format!("{:.1}%", f64::from(found) / 2.0));
        }
        println!("| `{}` | {} |", objective.name(), rates.join(", "));
    }
    Ok(())
}

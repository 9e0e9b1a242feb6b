//! The baseline: first-fit decreasing on three resources, as one would plainly write it.

use std::cmp::Reverse;
use std::path::Path;

use anyhow::Context;

/// Prints the number of servers that the rows of `table` need.
pub(crate) fn run(table: &Path, capacity: u32) -> anyhow::Result<()> {
    let mut demands = Vec::new();
    for row in std::fs::read_to_string(table)?.lines().skip(1) {
        let mut cells = row.split(',').skip(1);
        let mut next = || anyhow::Ok(cells.next().context("a short row")?.parse::<u32>()?);
        demands.push([next()?, next()?, next()?]);
    }
    demands.sort_unstable_by_key(|demand| Reverse(demand.iter().sum::<u32>()));

    let mut rooms: Vec<[u32; 3]> = Vec::new();
    for demand in demands {
        let fits = |room: &[u32; 3]| (0..3).all(|resource| demand[resource] <= room[resource]);
        let server = rooms.iter().position(fits).unwrap_or_else(|| {
            rooms.push([capacity; 3]);
            rooms.len() - 1
        });
        (0..3).for_each(|resource| rooms[server][resource] -= demand[resource]);
    }
    println!("{}", rooms.len());
    Ok(())
}

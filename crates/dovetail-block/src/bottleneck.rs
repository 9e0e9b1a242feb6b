//! The exact method for `balance` and `fastest`.
//!
//! For any speed, the least supply that reaches it gives each share the slowest free node that
//! keeps up. The best block is one of these. As the speed rises, each share only ever moves to
//! faster nodes, so one sweep visits them all: it moves the bottleneck up a class at a time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::judge::{Best, Judge, TIE};
use crate::options::Deadline;
use crate::{Figures, Objective};

pub(crate) fn search(judge: &Judge, capacities: &[f64], best: &mut Best, deadline: &mut Deadline) {
    let top_speed = judge.figures(capacities[..judge.shares.len()].iter().copied()).speed;
    let speed = match judge.objective {
        Objective::Balance => most_efficient_speed(judge, capacities, deadline),
        _ => top_speed,
    };
    let positions = slowest_for(judge, capacities, (speed * (1.0 - TIE / 2.0)).max(judge.floor));
    best.offer(judge, capacities, &positions);
}

/// The positions of the slowest block that reaches `speed`, which the fastest nodes must.
fn slowest_for(judge: &Judge, capacities: &[f64], speed: f64) -> Vec<usize> {
    let mut positions = vec![0; judge.shares.len()];
    let mut end = capacities.len();
    for (slot, &share) in judge.shares.iter().enumerate().rev() {
        end =
            capacities[..end].partition_point(|&capacity| capacity / share >= speed).max(slot + 1)
                - 1;
        positions[slot] = end;
    }
    positions
}

fn most_efficient_speed(judge: &Judge, capacities: &[f64], deadline: &mut Deadline) -> f64 {
    // By position: how many nodes are faster.
    let mut faster = vec![0; capacities.len()];
    for position in 1..capacities.len() {
        faster[position] = if capacities[position] < capacities[position - 1] {
            position
        } else {
            faster[position - 1]
        };
    }
    let mut positions = slowest_for(judge, capacities, judge.floor);
    let mut total: f64 = positions.iter().map(|&position| capacities[position]).sum();
    // Positive floats are ordered as their bits are. An entry may lag behind its share's true speed.
    let entry = |slot: usize, position: usize| {
        Reverse(((capacities[position] / judge.shares[slot]).to_bits(), slot))
    };
    let mut slowest: BinaryHeap<_> =
        positions.iter().enumerate().map(|(slot, &at)| entry(slot, at)).collect();
    let mut best = (Best::NONE.score, judge.floor);
    while let Some(mut top) = slowest.peek_mut() {
        let Reverse((bits, slot)) = *top;
        if *top == entry(slot, positions[slot]) {
            let speed = f64::from_bits(bits);
            let score = judge.score(&Figures {
                supply: total / judge.power,
                deviation: 0.0,
                speed,
                efficiency: speed / total,
            });
            best = if score.beats(best.0) { (score, speed) } else { best };
            let mut end = faster[positions[slot]];
            if end <= slot {
                break;
            }
            // Larger shares make way.
            let mut moved = 0;
            for position in positions[..=slot].iter_mut().rev() {
                if *position < end {
                    break;
                }
                (end, moved) = (end - 1, moved + 1);
                total += capacities[end] - capacities[std::mem::replace(position, end)];
            }
            if deadline.stops(10 + moved) {
                break;
            }
        }
        *top = entry(slot, positions[slot]);
    }
    best.1
}

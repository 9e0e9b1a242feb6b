//! The optimum by trying every assignment, as an oracle.

use crate::sketch::Sketch;

/// The goals in their order; smaller is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Goals {
    pub(crate) unplaced: u64,
    pub(crate) cost: u64,
    pub(crate) free_servers: u64,
}

pub(crate) fn optimum(sketch: &Sketch) -> Goals {
    let jobs = sketch.jobs.iter().enumerate();
    let replicas: Vec<usize> =
        jobs.flat_map(|(index, job)| vec![index; job.replicas as usize]).collect();
    let nothing = Goals { unplaced: 0, cost: 0, free_servers: 0 };
    let mut best = Goals { unplaced: replicas.len() as u64, ..nothing };
    place(sketch, &replicas, &mut Vec::new(), nothing, &mut best);
    best
}

fn place(
    sketch: &Sketch,
    replicas: &[usize],
    servers: &mut Vec<(usize, Vec<usize>)>,
    so_far: Goals,
    best: &mut Goals,
) {
    if so_far >= *best {
        return;
    }
    let Some((&job, rest)) = replicas.split_first() else { return *best = so_far };
    for server in 0..servers.len() {
        servers[server].1.push(job);
        if sketch.allows(servers[server].0, &servers[server].1) {
            place(sketch, rest, servers, so_far, best);
        }
        servers[server].1.pop();
    }
    for (index, offer) in sketch.offers.iter().enumerate() {
        let used = servers.iter().filter(|server| server.0 == index).count() as u64;
        if offer.stock.is_none_or(|stock| used < stock) && sketch.allows(index, &[job]) {
            let (cost, free_servers) =
                (so_far.cost + offer.price, so_far.free_servers + u64::from(offer.price == 0));
            servers.push((index, vec![job]));
            place(sketch, rest, servers, Goals { cost, free_servers, ..so_far }, best);
            servers.pop();
        }
    }
    place(sketch, rest, servers, Goals { unplaced: so_far.unplaced + 1, ..so_far }, best);
}

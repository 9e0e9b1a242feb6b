//! Seeded synthetic workloads for one size of server.

use std::io::{self, BufWriter, Write};

use dovetail_pack::{Amount, Money, Problem, ServerType, Workload, limits};
use fastrand::Rng;

use crate::{StudyError, check_range};

/// Keeps a table within what can be read back.
const MOST_AMOUNTS: u64 = 50_000_000;
const MOST_CAPACITY: u64 = 1_000_000_000;
/// How far, as a share of the range, an amount strays from what the others say of it.
const NOISE: f64 = 0.15;

/// How a workload's amounts relate to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Distribution {
    /// Each is drawn on its own, evenly from the range.
    Uniform,
    /// A workload that is large in one resource is large in all.
    Correlated,
    /// A workload that is large in one resource is small in the others.
    AntiCorrelated,
    /// Whole servers are cut into pieces, so the optimum is known and wastes nothing.
    Planted,
}

impl Distribution {
    /// Every distribution.
    pub const ALL: &[Self] =
        &[Self::Uniform, Self::Correlated, Self::AntiCorrelated, Self::Planted];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Uniform => "uniform",
            Self::Correlated => "correlated",
            Self::AntiCorrelated => "anti-correlated",
            Self::Planted => "planted",
        }
    }
}

/// What to generate. The same recipe gives the same workloads.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recipe {
    /// How a workload's amounts relate.
    pub distribution: Distribution,
    /// The number of workloads.
    pub count: u64,
    /// The number of resources.
    pub resources: u64,
    /// The least amount.
    pub min: u64,
    /// The greatest amount.
    pub max: u64,
    /// What a server has of each resource.
    pub capacity: u64,
    /// The seed.
    pub seed: u64,
}

/// Generated workloads.
#[derive(Clone, Debug)]
pub struct Synthetic {
    resources: usize,
    capacity: u64,
    /// `resources` amounts per workload.
    amounts: Vec<u64>,
    optimum: Option<u64>,
}

impl Recipe {
    /// Three resources from 1 to 50, for servers of 100.
    pub fn new(distribution: Distribution, count: u64) -> Self {
        Self { distribution, count, resources: 3, min: 1, max: 50, capacity: 100, seed: 0 }
    }

    /// Draws the workloads.
    ///
    /// # Errors
    /// If a setting is out of range, or no optimum can be planted.
    pub fn generate(&self) -> Result<Synthetic, StudyError> {
        check_range("the number of resources", self.resources, 1, limits::RESOURCES as u64)?;
        check_range(
            "the count",
            self.count,
            1,
            (MOST_AMOUNTS / self.resources).min(limits::WORKLOADS as u64),
        )?;
        check_range("the capacity", self.capacity, 1, MOST_CAPACITY)?;
        check_range("the greatest amount", self.max, 1, self.capacity)?;
        check_range("the least amount", self.min, 0, self.max)?;
        let rng = &mut Rng::with_seed(self.seed);
        let optimum = (self.distribution == Distribution::Planted)
            .then(|| self.planted_servers())
            .transpose()?;
        let amounts = match optimum {
            Some(servers) => self.plant(servers, rng),
            None => (0..self.count).flat_map(|_| self.draw(rng)).collect(),
        };
        Ok(Synthetic {
            resources: self.resources as usize,
            capacity: self.capacity,
            amounts,
            optimum,
        })
    }

    fn draw(&self, rng: &mut Rng) -> Vec<u64> {
        let own: Vec<f64> = (0..self.resources).map(|_| rng.f64()).collect();
        let (shared, mean) = (rng.f64(), own.iter().sum::<f64>() / own.len() as f64);
        let place = |own: f64| match self.distribution {
            Distribution::Correlated => shared + 2.0 * NOISE * (own - 0.5),
            Distribution::AntiCorrelated => own - (1.0 - NOISE) * (mean - 0.5),
            _ => own,
        };
        let amount = |place: f64| self.min + (place * (self.max - self.min + 1) as f64) as u64;
        own.into_iter().map(|own| amount(place(own)).min(self.max)).collect()
    }

    /// The number of servers that makes the pieces most nearly average.
    fn planted_servers(&self) -> Result<u64, StudyError> {
        let Self { count, min, max, capacity, .. } = *self;
        let most = count / capacity.div_ceil(max);
        let fewest = capacity.checked_div(min).map_or(1, |pieces| count.div_ceil(pieces));
        let ideal = (count * (min + max) + capacity) / (2 * capacity);
        if fewest > most {
            return Err(StudyError::CannotPlant { count, min, max, capacity });
        }
        Ok(ideal.clamp(fewest, most))
    }

    fn plant(&self, servers: u64, rng: &mut Rng) -> Vec<u64> {
        let mut pieces: Vec<Vec<u64>> = Vec::new();
        for server in 0..servers {
            let count = (self.count + server) / servers;
            let columns: Vec<Vec<u64>> =
                (0..self.resources).map(|_| self.cut(count, rng)).collect();
            pieces.extend(
                (0..count as usize)
                    .map(|piece| columns.iter().map(|column| column[piece]).collect()),
            );
        }
        rng.shuffle(&mut pieces);
        pieces.concat()
    }

    /// `count` amounts within the range that add up to the capacity: equal ones, well stirred.
    fn cut(&self, count: u64, rng: &mut Rng) -> Vec<u64> {
        let mut amounts: Vec<u64> =
            (0..count).map(|piece| (self.capacity + piece) / count).collect();
        for _ in 0..8 * count {
            let (a, b) = (rng.usize(..amounts.len()), rng.usize(..amounts.len()));
            if a != b {
                let both = amounts[a] + amounts[b];
                amounts[a] = rng.u64(
                    self.min.max(both.saturating_sub(self.max))..=self.max.min(both - self.min),
                );
                amounts[b] = both - amounts[a];
            }
        }
        amounts
    }
}

impl Synthetic {
    /// The fewest servers that hold them, if that was planted.
    pub fn optimum(&self) -> Option<u64> {
        self.optimum
    }

    /// The server's size, as `--capacity` takes it.
    pub fn capacity(&self) -> String {
        self.resource_names()
            .map(|name| format!("{name}={}", self.capacity))
            .collect::<Vec<_>>()
            .join(",")
    }

    /// Writes a table of workloads.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        writeln!(out, "name,{}", self.resource_names().collect::<Vec<_>>().join(","))?;
        for (index, demand) in self.demands().enumerate() {
            write!(out, "{}", name(index))?;
            demand.iter().try_for_each(|amount| write!(out, ",{amount}"))?;
            writeln!(out)?;
        }
        out.flush()
    }

    /// Writes VPSolver's format, which carries the capacity too.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_vbp(&self, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        let capacities = vec![self.capacity.to_string(); self.resources].join(" ");
        writeln!(out, "{}\n{capacities}\n{}", self.resources, self.demands().len())?;
        for demand in self.demands() {
            demand.iter().try_for_each(|amount| write!(out, "{amount} "))?;
            writeln!(out, "1")?;
        }
        out.flush()
    }

    /// The problem of packing them on servers of this `price`.
    pub(crate) fn problem(&self, price: Money) -> Result<Problem, StudyError> {
        let mut builder = Problem::builder(self.resource_names())?;
        let capacity = vec![Amount::new(self.capacity); self.resources];
        builder.add_server_type(ServerType::new("server", capacity).with_price(price))?;
        for (index, demand) in self.demands().enumerate() {
            builder.add_workload(Workload::new(
                name(index),
                demand.iter().copied().map(Amount::new),
            ))?;
        }
        Ok(builder.build())
    }

    fn demands(&self) -> impl ExactSizeIterator<Item = &[u64]> {
        self.amounts.chunks_exact(self.resources)
    }

    fn resource_names(&self) -> impl Iterator<Item = String> {
        let usual = ["cpu", "memory", "disk"];
        (0..self.resources).map(move |index| {
            usual.get(index).map_or(format!("resource_{}", index + 1), |&name| name.into())
        })
    }
}

fn name(index: usize) -> String {
    format!("workload-{}", index + 1)
}

#[cfg(test)]
mod tests {
    use dovetail_pack::{Options, solve};

    use super::*;
    use crate::findings::mean;

    fn correlation(distribution: Distribution) -> f64 {
        let synthetic = Recipe::new(distribution, 5000).generate().unwrap();
        assert!(synthetic.amounts.iter().all(|amount| (1..=50).contains(amount)));
        let product = |a: usize, b: usize| {
            mean(synthetic.demands().map(|d| (d[a] as f64 - 25.5) * (d[b] as f64 - 25.5)))
        };
        product(0, 1) / (product(0, 0) * product(1, 1)).sqrt()
    }

    #[test]
    fn amounts_relate_as_the_distribution_says() {
        assert!(correlation(Distribution::Uniform).abs() < 0.05);
        assert!(correlation(Distribution::Correlated) > 0.85);
        // Three amounts cannot be below -0.5 in every pair.
        assert!(correlation(Distribution::AntiCorrelated) < -0.4);
    }

    #[test]
    fn the_seed_alone_decides() {
        let amounts = |seed| {
            Recipe { seed, ..Recipe::new(Distribution::Uniform, 50) }.generate().unwrap().amounts
        };
        assert!(amounts(1) == amounts(1) && amounts(1) != amounts(2));
    }

    #[test]
    fn any_planted_recipe_is_refused_or_fills_its_servers_exactly() {
        let (mut rng, mut planted) = (Rng::with_seed(1), 0);
        for seed in 0..400 {
            let (min, max, capacity) = (rng.u64(..12), rng.u64(..30), rng.u64(..40));
            let recipe = Recipe {
                seed,
                min,
                max,
                capacity,
                ..Recipe::new(Distribution::Planted, rng.u64(..12))
            };
            let Ok(synthetic) = recipe.generate() else { continue };
            assert_eq!(synthetic.demands().len() as u64, recipe.count);
            assert!(synthetic.amounts.iter().all(|amount| (min..=max).contains(amount)));
            let problem = synthetic.problem(Money::whole(1)).unwrap();
            let plan = solve(&problem, &Options::default().with_effort(500)).unwrap();
            assert_eq!(Some(plan.server_count()), synthetic.optimum());
            assert_eq!(plan.utilization(&problem), [1.0; 3]);
            planted += 1;
        }
        assert!(planted > 50);
    }
}

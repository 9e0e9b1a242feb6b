//! The extended genetic algorithm of Akbar and Handoko (arXiv:0708.0608).
//!
//! An individual is a set of different nodes. Each generation breeds by crossover and by swap
//! mutation, adds fresh random combinations, and keeps the best individual; a roulette wheel picks
//! the other survivors.

use std::collections::HashSet;

use fastrand::Rng;

use crate::judge::{Best, Judge};
use crate::options::Deadline;
use crate::select::Group;
use crate::{Figures, Generation, Method, Objective, Options, SelectError, limits};

const DEFAULT_POPULATION: usize = 40;
/// Crossovers, mutations and fresh combinations in a generation, for each individual. The paper
/// gives no rates.
const CROSSOVER_RATE: f64 = 2.0;
const MUTATION_RATE: f64 = 0.1;
const FRESH_RATE: f64 = 1.0;
/// Rescaled fitness is raised to this power. A wheel in plain proportion hardly prefers the better
/// of two good individuals once a bad one has set the scale.
const SELECTION_POWER: i32 = 3;

#[derive(Clone, Debug)]
struct Individual {
    group: usize,
    /// Positions among the group's nodes, in no order.
    genes: Vec<usize>,
    figures: Figures,
}

struct Breeder<'a> {
    judge: &'a Judge,
    groups: &'a [Group<'a>],
    rng: Rng,
    /// The best individual that meets the request, and its group.
    best: Best,
    champion: Option<Individual>,
}

/// The best block found and its group. Each generation is added to `history`.
pub(crate) fn evolve(
    judge: &Judge,
    groups: &[Group],
    options: &Options,
    history: &mut Vec<Generation>,
    deadline: &mut Deadline,
) -> Result<(usize, Best), SelectError> {
    let (needed, nodes) =
        (judge.shares.len(), groups.iter().map(|group| group.capacities.len()).sum::<usize>());
    let most = limits::GENES / (needed + 16);
    let size = options.population.unwrap_or(nodes.max(DEFAULT_POPULATION).min(most));
    if !(2..=most).contains(&size) {
        return Err(SelectError::Population { population: size, most });
    }
    let mut breeder = Breeder {
        judge,
        groups,
        rng: Rng::with_seed(options.seed),
        best: Best::NONE,
        champion: None,
    };
    let mut population: Vec<Individual> = (0..size).map(|_| breeder.fresh()).collect();
    loop {
        let mean_supply =
            population.iter().map(|each| each.figures.supply).sum::<f64>() / size as f64;
        history.push(Generation {
            mean_supply,
            best: breeder.champion.as_ref().map(|best| best.figures),
        });
        if history.len() > options.generations || deadline.stops(100 * size * needed) {
            return breeder
                .champion
                .map(|best| (best.group, breeder.best))
                .ok_or(SelectError::NotFound);
        }
        population = if options.method == Method::Random {
            breeder.guess(size)
        } else {
            breeder.breed(population)
        };
    }
}

fn share_of(size: usize, rate: f64) -> usize {
    (size as f64 * rate).ceil() as usize
}

impl Breeder<'_> {
    fn evaluate(&mut self, group: usize, genes: Vec<usize>) -> Option<Individual> {
        let mut positions = genes.clone();
        positions.sort_unstable();
        if positions.windows(2).any(|pair| pair[0] == pair[1]) {
            return None;
        }
        let before = self.best.score;
        let figures = self.best.offer(self.judge, &self.groups[group].capacities, &positions);
        let individual = Individual { group, genes, figures };
        if self.best.score != before {
            self.champion = Some(individual.clone());
        }
        Some(individual)
    }

    /// A random combination, drawn by Floyd's method so that no node repeats.
    fn fresh(&mut self) -> Individual {
        loop {
            let group = self.rng.usize(..self.groups.len());
            let (nodes, mut drawn) = (self.groups[group].capacities.len(), HashSet::new());
            let mut draw = |last: usize| {
                let node = Some(self.rng.usize(..=last))
                    .filter(|node| !drawn.contains(node))
                    .unwrap_or(last);
                drawn.insert(node);
                node
            };
            let mut genes: Vec<usize> =
                (nodes - self.judge.shares.len()..nodes).map(&mut draw).collect();
            self.rng.shuffle(&mut genes);
            if let Some(individual) = self.evaluate(group, genes) {
                return individual;
            }
        }
    }

    /// As many evaluations as [`breed`](Self::breed) could make, all of them random.
    fn guess(&mut self, size: usize) -> Vec<Individual> {
        let evaluations = 2 * share_of(size, CROSSOVER_RATE) + share_of(size, FRESH_RATE);
        (size..evaluations).for_each(|_| _ = self.fresh());
        (0..size).map(|_| self.fresh()).collect()
    }

    fn breed(&mut self, mut pool: Vec<Individual>) -> Vec<Individual> {
        let size = pool.len();
        let fresh: Vec<Individual> =
            (0..share_of(size, FRESH_RATE)).map(|_| self.fresh()).collect();
        pool.extend(fresh);
        let parents = pool.len();
        for _ in 0..share_of(size, CROSSOVER_RATE) {
            let (a, b) = (self.rng.usize(..parents), self.rng.usize(..parents));
            let children = self.cross(&pool[a], &pool[b]);
            pool.extend(children.into_iter().flatten());
        }
        for _ in 0..share_of(size, MUTATION_RATE) {
            let mutant = self.mutate(&pool[..parents]);
            pool.push(mutant);
        }
        self.survivors(&pool, size)
    }

    /// Exchanges a random node of one parent for a random node of the other. A child that would
    /// hold a node twice is discarded.
    fn cross(&mut self, a: &Individual, b: &Individual) -> [Option<Individual>; 2] {
        if a.group != b.group {
            return [None, None];
        }
        let (mut first, mut second) = (a.genes.clone(), b.genes.clone());
        std::mem::swap(
            &mut first[self.rng.usize(..a.genes.len())],
            &mut second[self.rng.usize(..a.genes.len())],
        );
        [self.evaluate(a.group, first), self.evaluate(a.group, second)]
    }

    /// The same set in another order: one more place on the wheel.
    fn mutate(&mut self, parents: &[Individual]) -> Individual {
        let mut mutant = parents[self.rng.usize(..parents.len())].clone();
        let genes = mutant.genes.len();
        mutant.genes.swap(self.rng.usize(..genes), self.rng.usize(..genes));
        mutant
    }

    /// Greater is fitter, and always positive. Falling short of the power costs in proportion, so
    /// that such individuals can still lead to ones that do not.
    fn fitness(&self, figures: &Figures) -> f64 {
        let merit = match self.judge.objective {
            Objective::Ratio => 1.0 / (1.0 + self.judge.score(figures).0),
            _ => -self.judge.score(figures).0,
        };
        if self.judge.meets(figures) {
            merit
        } else {
            0.9 * merit * (self.judge.delivered(figures) / self.judge.floor).powi(2)
        }
    }

    fn survivors(&mut self, pool: &[Individual], size: usize) -> Vec<Individual> {
        let fitness: Vec<f64> = pool.iter().map(|each| self.fitness(&each.figures)).collect();
        let (least, most) = fitness
            .iter()
            .fold((f64::MAX, 0.0), |(least, most): (f64, f64), &f| (least.min(f), most.max(f)));
        let mut total = 0.0;
        let angle = |fitness: &f64| {
            total += if most > least {
                ((fitness - least) / (most - least)).powi(SELECTION_POWER)
            } else {
                1.0
            };
            total
        };
        let wheel: Vec<f64> = fitness.iter().map(angle).collect();
        let fittest = || pool[fitness.iter().position(|&each| each >= most).unwrap_or(0)].clone();
        let mut survivors = vec![self.champion.clone().unwrap_or_else(fittest)];
        while survivors.len() < size {
            let spin = self.rng.f64() * total;
            survivors
                .push(pool[wheel.partition_point(|&end| end <= spin).min(pool.len() - 1)].clone());
        }
        survivors
    }
}

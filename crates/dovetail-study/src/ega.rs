//! The experiment of the public-cluster paper.

use std::time::Duration;

use dovetail_block::{
    Cluster, Figures, Generation, InvalidInput, Method, Node, Objective, Options, Request,
    SelectError, select,
};
use dovetail_report::LineChart;

use crate::findings::mean;
use crate::{Findings, StudyError, check_range};

/// The paper does not list its 20 nodes. These are the ten of its example, and one of each tenth.
const SPEEDS: [u8; 20] =
    [80, 90, 100, 100, 90, 90, 50, 80, 50, 70, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100];
const REQUESTS: [&[u8]; 3] = [&[50, 30, 20], &[40, 20, 20, 20], &[30, 20, 20, 20, 10]];
const POPULATIONS: [usize; 2] = [20, 40];
const METHODS: [Method; 2] = [Method::Ega, Method::Random];

/// The genetic algorithm on the paper's three requests, against the exact answer and against
/// random search with as many evaluations.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EgaStudy {
    /// The runs for each setting, seeded 0, 1, and so on.
    pub seeds: u64,
    /// The generations of each run.
    pub generations: usize,
}

impl Default for EgaStudy {
    fn default() -> Self {
        Self { seeds: 200, generations: 100 }
    }
}

/// One request, and every method's runs on it.
struct Case {
    name: String,
    exact: Figures,
    courses: Vec<Course>,
}

/// Means over the seeds, by generation.
struct Course {
    method: Method,
    population: usize,
    points: Vec<Point>,
}

struct Point {
    population_supply: f64,
    /// Of the best block so far, over the runs that have one.
    best_supply: f64,
    best_fitness: f64,
    /// The share of the runs that have the optimum.
    optimal: f64,
}

fn cluster() -> Result<Cluster, InvalidInput> {
    Cluster::new(
        SPEEDS.iter().enumerate().map(|(index, &speed)| Node::new(index.to_string(), speed.into())),
    )
}

/// The paper's objective; smaller is better.
fn fitness(figures: &Figures) -> f64 {
    figures.deviation + (figures.supply - 1.0).abs()
}

impl EgaStudy {
    /// Runs it.
    ///
    /// # Errors
    /// If a setting is out of range.
    pub fn run(&self) -> Result<Findings, StudyError> {
        check_range("the number of seeds", self.seeds, 1, 10_000)?;
        check_range("the number of generations", self.generations as u64, 1, 1000)?;
        let cluster = cluster()?;
        let cases: Vec<Case> =
            REQUESTS.iter().map(|shares| self.case(&cluster, shares)).collect::<Result<_, _>>()?;
        let mut findings = Findings::default();
        add_data(&mut findings, &cases);
        add_charts(&mut findings, &cases);
        add_summary(&mut findings, &cases);
        Ok(findings)
    }

    fn case(&self, cluster: &Cluster, shares: &[u8]) -> Result<Case, StudyError> {
        let request = Request::new(shares.iter().map(|&share| share.into()))?
            .with_objective(Objective::Ratio);
        let mut options = Options::default();
        (options.time, options.generations) = (Duration::MAX, self.generations);
        let exact = select(cluster, &request, &options)?.figures();
        let mut courses = Vec::new();
        for (method, population) in
            METHODS.into_iter().flat_map(|method| POPULATIONS.map(|size| (method, size)))
        {
            let run = |seed: u64| {
                (options.method, options.population, options.seed) =
                    (method, Some(population), seed);
                select(cluster, &request, &options).map(|block| block.generations().to_vec())
            };
            let runs: Vec<Vec<Generation>> =
                (0..self.seeds).map(run).collect::<Result<_, SelectError>>()?;
            let point =
                |generation: usize| Point::of(runs.iter().map(|run| run[generation]), &exact);
            courses.push(Course {
                method,
                population,
                points: (0..=self.generations).map(point).collect(),
            });
        }
        Ok(Case {
            name: shares.iter().map(u8::to_string).collect::<Vec<_>>().join(":"),
            exact,
            courses,
        })
    }
}

impl Point {
    fn of(runs: impl Iterator<Item = Generation> + Clone, exact: &Figures) -> Self {
        let bests = runs.clone().filter_map(|run| run.best);
        let is_optimal =
            |run: Generation| run.best.is_some_and(|best| fitness(&best) <= fitness(exact) + 1e-9);
        Self {
            population_supply: mean(runs.clone().map(|run| run.mean_supply)),
            best_supply: mean(bests.clone().map(|best| best.supply)),
            best_fitness: mean(bests.map(|best| fitness(&best))),
            optimal: mean(runs.map(|run| f64::from(is_optimal(run)))),
        }
    }
}

impl Course {
    fn name(&self) -> String {
        format!("{}, population {}", self.method.name(), self.population)
    }
}

fn add_data(findings: &mut Findings, cases: &[Case]) {
    let mut rows = Vec::new();
    for (case, course) in
        cases.iter().flat_map(|case| case.courses.iter().map(move |course| (case, course)))
    {
        let setting = format!("{},{},{}", case.name, course.method.name(), course.population);
        for (generation, Point { population_supply, best_supply, best_fitness, optimal }) in
            course.points.iter().enumerate()
        {
            rows.push(format!("{setting},{generation},{population_supply:.4},{best_supply:.4},{best_fitness:.4},{optimal:.4}"));
        }
    }
    let headings = "shares,method,population,generation,population_supply,best_supply,best_fitness,share_optimal";
    findings.add_table("generations", headings, rows);
    let exact =
        |case: &Case| format!("{},{:.4},{:.4}", case.name, case.exact.supply, fitness(&case.exact));
    findings.add_table("exact", "shares,supply,fitness", cases.iter().map(exact));
}

fn add_charts(findings: &mut Findings, cases: &[Case]) {
    for (case, shares) in cases.iter().zip(REQUESTS) {
        let mut add =
            |name: &str, title: &str, axis: &str, figure: fn(&Point) -> f64, exact: f64| {
                let chart =
                    LineChart::new(format!("{title}, shares {}", case.name), "Generation", axis);
                let chart = case.courses.iter().fold(chart, |chart, course| {
                    chart.with_series(
                        course.name(),
                        (0u32..).map(f64::from).zip(course.points.iter().map(figure)),
                    )
                });
                let last = case.courses.first().map_or(0, |course| course.points.len() - 1) as f64;
                let chart = chart.with_series("exact", [(0.0, exact), (last, exact)]);
                findings.add_chart(&format!("{name}-{}-nodes", shares.len()), &chart);
            };
        let exact_supply = 100.0 * case.exact.supply;
        add(
            "best-supply",
            "Mean supply of the best block",
            "Supply (%)",
            |point| 100.0 * point.best_supply,
            exact_supply,
        );
        add(
            "population-supply",
            "Mean supply of the population",
            "Supply (%)",
            |point| 100.0 * point.population_supply,
            exact_supply,
        );
        add(
            "fitness",
            "Mean fitness of the best block",
            "Fitness (less is better)",
            |point| point.best_fitness,
            fitness(&case.exact),
        );
    }
}

fn add_summary(findings: &mut Findings, cases: &[Case]) {
    let headings =
        ["shares", "exact supply", "method", "half optimal by", "9 in 10 by", "optimal at the end"];
    findings.summary.push(headings.map(Into::into).into());
    for (case, course) in
        cases.iter().flat_map(|case| case.courses.iter().map(move |course| (case, course)))
    {
        let reaches = |share: f64| {
            let generation = course.points.iter().position(|point| point.optimal >= share);
            generation.map_or("never".into(), |generation| format!("generation {generation}"))
        };
        let at_end = 100.0 * course.points.last().map_or(0.0, |point| point.optimal);
        let supply = format!("{:.0}%", 100.0 * case.exact.supply);
        findings.summary.push(vec![
            case.name.clone(),
            supply,
            course.name(),
            reaches(0.5),
            reaches(0.9),
            format!("{at_end:.1}%"),
        ]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_its_defaults_the_genetic_algorithm_finds_the_optimum_in_nine_runs_of_ten() {
        let cluster = cluster().unwrap();
        for (shares, &objective) in
            REQUESTS.iter().flat_map(|shares| Objective::ALL.iter().map(move |each| (shares, each)))
        {
            let request = Request::new(shares.iter().map(|&share| share.into()))
                .unwrap()
                .with_objective(objective);
            let figures = |method, seed| {
                let mut options = Options::default();
                (options.method, options.seed, options.time) = (method, seed, Duration::MAX);
                let found = select(&cluster, &request, &options).unwrap().figures();
                match objective {
                    Objective::Ratio => fitness(&found),
                    Objective::Fastest => -found.speed,
                    _ => -found.efficiency,
                }
            };
            let optimal = (0..50)
                .filter(|&seed| figures(Method::Ega, seed) <= figures(Method::Exact, 0) + 1e-9)
                .count();
            assert!(optimal >= 45, "{shares:?} by {objective:?}: {optimal} of 50");
        }
    }

    #[test]
    fn no_run_beats_the_exact_answer_or_gets_worse() {
        let findings = EgaStudy { seeds: 5, generations: 10 }.run().unwrap();
        let rows = |file: usize| {
            findings.files[file].1.lines().skip(1).map(|row| row.split(',').collect::<Vec<_>>())
        };
        assert_eq!(rows(0).count(), 3 * 4 * 11);
        for exact in rows(1) {
            let runs: Vec<f64> = rows(0)
                .filter(|row| row[0] == exact[0])
                .map(|row| row[6].parse().unwrap())
                .collect();
            assert!(runs.iter().all(|&fitness| fitness >= exact[2].parse().unwrap()));
            assert!(runs.chunks(11).all(|course| course.is_sorted_by(|a, b| a >= b)));
        }
    }
}

//! How one thread divides its budget, by the shape of the instance.

use fastrand::Rng;

use super::Job;
use super::board::Seat;
use super::rota::Rota;
use super::steps::{MOST_SEARCHED, Step};
use crate::columns::{Columns, Cover, Outcome, Soft};
use crate::local::Attempt;
use crate::search::{Budget, Score};
use crate::{exact, fleets};

/// The most work for the exact method, about a third of a second.
const EXACT_WORK: u64 = 200_000_000;
/// The most work for the quick improvements that come before any slower method.
const QUICK_WORK: u64 = 100_000_000;
const QUICK_WORK_PER_REPLICA: u64 = 1_000_000;
/// The share of the budget that those may take.
const QUICK_SHARE: f64 = 0.04;
/// With more replicas than this on an average server, fillings are too many for a cover.
const FEW_PER_SERVER: f64 = 4.6;
/// Beyond this, a cover works on parts of the plan only.
const MOST_COVERED: u64 = 3000;
/// A perfect cover that has not been found in this many sweeps is begun again.
const TIGHT_SWEEPS: usize = 1500;
/// The most work for each replica in the soft master problem of the whole instance.
const SOFT_WORK: u64 = 1_000_000;
const MOST_ROWS: usize = 3000;
/// The share of what is left that column generation may take.
const COLUMNS_SHARE: f64 = 0.6;
/// Converging takes work that grows about with the cube of the rows.
const WORK_PER_CUBED_ROW: f64 = 3.0;

pub(super) struct Worker<'a> {
    pub(super) job: Job<'a>,
    pub(super) seat: Seat<'a>,
    pub(super) threads: usize,
    pub(super) rng: Rng,
    /// The level of care for the next repacking.
    pub(super) care: usize,
    /// A paused attempt on the whole plan, and the score that it set out to beat.
    pub(super) attempt: Option<(Score, Attempt<'a>)>,
}

impl<'a> Worker<'a> {
    pub(super) fn new(job: Job<'a>, seat: Seat<'a>, threads: usize, rng: Rng) -> Self {
        Self { job, seat, threads, rng, care: 2, attempt: None }
    }

    /// The first thread also raises the bound. The others only improve the plan.
    pub(super) fn work(&mut self, budget: &mut Budget) {
        let instance = self.job.instance;
        let servers = self.seat.servers(budget);
        let per_server = instance.replicas() as f64 / servers.max(1) as f64;
        let only_kind = if let &[kind] = instance.on_offer() { Some(kind) } else { None };
        // A cover lists replicas one by one, so it is for instances with few equal ones.
        let is_varied = instance.replicas() <= 2 * instance.shapes.len() as u64;
        let covered_kind = only_kind.filter(|_| is_varied && per_server <= FEW_PER_SERVER);
        let mut rota = Rota::new(match only_kind {
            Some(_) if servers <= MOST_SEARCHED => vec![(Step::Search, 1.0), (Step::Repack, 0.02)],
            Some(_) => vec![(Step::Repack, 0.6), (Step::Search, 0.4)],
            None => vec![(Step::Polish, 0.4), (Step::Repack, 0.2), (Step::Dive, 0.4)],
        });

        if self.seat.number() == 0 {
            self.solve_exactly(budget);
        }
        budget.share(QUICK_SHARE, |budget| {
            budget.at_most(QUICK_WORK.min(QUICK_WORK_PER_REPLICA * instance.replicas()), |budget| {
                self.improve(&mut rota, budget)
            })
        });
        if self.seat.number() == 0 && only_kind.is_none() {
            budget.share(0.3, |budget| self.rule_out_fleets(budget));
        }
        let soft = covered_kind
            .filter(|_| instance.replicas() <= MOST_COVERED)
            .and_then(|kind| self.cover(kind, budget));
        if self.seat.number() == 0 {
            if only_kind.is_some() {
                // On one kind, the local search often meets a bound that is already as good as any.
                let share = if per_server > 2.0 * FEW_PER_SERVER { 0.5 } else { 0.05 };
                budget.share(share, |budget| self.improve(&mut rota, budget));
            }
            budget.share(COLUMNS_SHARE, |budget| self.generate_columns(soft, per_server, budget));
        }
        if let Some(kind) = covered_kind.filter(|_| (30..=MOST_SEARCHED).contains(&servers)) {
            rota.add(Step::Cover(kind), 0.5);
        }
        if only_kind.is_some() && !is_varied {
            rota.add(Step::Dive, 0.1);
        }
        self.improve(&mut rota, budget);
    }

    fn improve(&mut self, rota: &mut Rota<Step>, budget: &mut Budget) {
        while let Some(step) = rota.next().filter(|_| !budget.is_over()) {
            let before = budget.work();
            let gain = self.take(step, budget);
            rota.record(step, budget.work() - before, gain);
        }
    }

    fn solve_exactly(&mut self, budget: &mut Budget) {
        let instance = self.job.instance;
        if exact::work(instance).is_some_and(|work| work < EXACT_WORK.min(budget.left()))
            && let Some(packing) = exact::solve(instance, budget)
        {
            let score = packing.score(instance);
            self.seat.offer(packing, budget);
            self.seat.prove(score, budget);
        }
    }

    fn rule_out_fleets(&mut self, budget: &mut Budget) {
        let Job { instance, guide } = self.job;
        let (best, _) = self.seat.standing(budget);
        if best.unplaced == 0
            && let Some((cost, packing)) = fleets::search(instance, &guide.worth, best.cost, budget)
        {
            packing.into_iter().for_each(|packing| self.seat.offer(packing, budget));
            self.seat.prove(Score { unplaced: 0, cost }, budget);
        }
    }

    /// Covers the whole instance, and returns the soft master problem if one was solved for that.
    fn cover(&mut self, kind: usize, budget: &mut Budget) -> Option<Soft> {
        let (job, rng, seat) = (self.job, &mut self.rng, &self.seat);
        let Job { instance, guide } = job;
        let fewest = seat.standing(budget).1 as f64 / instance.guide_cost(kind);
        if let Some(cover) =
            budget.share(0.3, |budget| Cover::of_tight(instance, kind, fewest, budget))
        {
            budget.share(0.6, |budget| {
                while !budget.is_over() {
                    let packing = cover.choose(TIGHT_SWEEPS, rng, budget);
                    seat.offer(job.complete(job.within_stock(packing, kind), rng, budget), budget);
                }
            });
        }
        if budget.is_over() {
            return None;
        }
        let best = seat.best(budget);
        let soft = budget.share(0.3, |budget| {
            budget.at_most(SOFT_WORK * instance.replicas(), |budget| {
                Soft::solve(instance, guide, &best.bins, budget)
            })
        });
        let packing = budget.share(0.5, |budget| job.cover(kind, &soft, rng, budget));
        seat.offer(packing, budget);
        Some(soft)
    }

    fn generate_columns(&mut self, soft: Option<Soft>, per_server: f64, budget: &mut Budget) {
        let (job, seat) = (self.job, &self.seat);
        let rows = job.instance.shapes.len();
        if rows > MOST_ROWS || budget.is_over() {
            return;
        }
        let Some(mut columns) = Columns::new(job.instance, job.guide, &seat.best(budget).bins)
        else {
            return;
        };
        if let Some(soft) = soft {
            columns.learn_from(soft);
            let certificate = budget.share(0.1, |budget| columns.certificate(budget));
            seat.certify(certificate, budget);
        }
        // Fillings of one or two replicas make a far easier program.
        let density = ((per_server - 1.0) / 2.0).min(1.0).powi(3);
        if WORK_PER_CUBED_ROW * density * (rows as f64).powi(3) > budget.left() as f64 {
            return;
        }
        let mut certify = |certificate, budget: &mut Budget| seat.certify(certificate, budget);
        let outcome = budget.share(0.55, |budget| columns.converge(&mut certify, budget));
        if outcome == Outcome::Unfinished {
            let certificate = budget.share(0.25, |budget| columns.certificate(budget));
            seat.certify(certificate, budget);
        }
        let (best, _) = seat.standing(budget);
        if let Some(packing) = job.dive(columns, best, &mut self.rng, budget) {
            seat.offer(packing, budget);
        }
    }
}

//! Problems as plain data, which tests can generate and judge without the library.

use dovetail_pack::{Amount, Money, Problem, Rule, ServerType, Workload};
use fastrand::Rng;

#[derive(Clone, Debug, Default)]
pub(crate) struct Sketch {
    pub(crate) offers: Vec<Offer>,
    pub(crate) jobs: Vec<Job>,
    /// The jobs that each rule binds, the jobs that it counts, and its maximum.
    pub(crate) rules: Vec<(Vec<usize>, Vec<usize>, u64)>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Offer {
    pub(crate) capacity: Vec<u64>,
    pub(crate) price: u64,
    pub(crate) stock: Option<u64>,
    pub(crate) slots: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Job {
    pub(crate) demand: Vec<u64>,
    pub(crate) replicas: u64,
    pub(crate) cap: Option<u64>,
    pub(crate) offers: Option<Vec<usize>>,
}

impl Sketch {
    pub(crate) fn offer(&mut self, capacity: &[u64], price: u64) -> &mut Offer {
        self.offers.push_mut(Offer { capacity: capacity.to_vec(), price, ..Offer::default() })
    }

    pub(crate) fn job(&mut self, demand: &[u64], replicas: u64) -> &mut Job {
        self.jobs.push_mut(Job { demand: demand.to_vec(), replicas, ..Job::default() })
    }

    /// Each kind of constraint is in about half of these, and amounts are sometimes huge and odd.
    pub(crate) fn random(seed: u64, most_jobs: usize, most_replicas: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let (resources, offers, jobs) =
            (rng.usize(1..=4), rng.usize(1..=4), rng.usize(1..=most_jobs));
        let [stocks, slots, caps, pools, rules, free] = [(); 6].map(|()| rng.bool());
        let scale = if rng.u8(..4) == 0 { 1 << 40 } else { 1 };
        let largest = rng.u64(2..=20);
        let amounts = |rng: &mut Rng, range: std::ops::RangeInclusive<u64>| -> Vec<u64> {
            (0..resources)
                .map(|_| rng.u64(range.clone()) * scale + rng.u64(..scale.min(3)))
                .collect()
        };
        let some_of = |rng: &mut Rng, count: usize, share: f64| -> Vec<usize> {
            (0..count).filter(|_| rng.f64() < share).chain([count / 2]).collect()
        };
        let mut sketch = Self::default();
        for _ in 0..offers {
            let price = if free && rng.u8(..3) == 0 { 0 } else { rng.u64(1..30) };
            let offer = sketch.offer(&amounts(rng, 6..=24), price);
            offer.stock = (stocks && rng.u8(..4) > 0)
                .then(|| rng.u64(..=jobs as u64 * most_replicas / 3 + 1));
            offer.slots = (slots && rng.bool()).then(|| rng.u64(..6));
        }
        let mut demand = amounts(rng, 0..=largest);
        for _ in 0..jobs {
            // Equal demands are what the solver merges.
            if rng.u8(..3) > 0 {
                demand = amounts(rng, 0..=largest);
            }
            let job = sketch.job(&demand, rng.u64(1..=most_replicas) * u64::from(rng.u8(..20) > 0));
            job.cap = (caps && rng.bool()).then(|| rng.u64(1..=3));
            job.offers = (pools && rng.u8(..3) == 0).then(|| some_of(rng, offers, 0.4));
        }
        for _ in 0..if rules { rng.usize(1..=jobs.min(8)) } else { 0 } {
            let mut group =
                || if rng.bool() { vec![rng.usize(..jobs)] } else { some_of(rng, jobs, 0.2) };
            let (subjects, others) = (group(), group());
            let others = if rng.u8(..3) == 0 { subjects.clone() } else { others };
            sketch.rules.push((subjects, others, rng.u64(..3)));
        }
        sketch
    }

    pub(crate) fn problem(&self) -> Problem {
        self.build().expect("a valid problem")
    }

    fn build(&self) -> Result<Problem, dovetail_pack::ProblemError> {
        let amounts =
            |amounts: &[u64]| amounts.iter().copied().map(Amount::new).collect::<Vec<_>>();
        let resources = self.offers.first().map_or(0, |offer| offer.capacity.len());
        let mut builder = Problem::builder((0..resources).map(|index| format!("r{index}")))?;
        let (mut types, mut workloads) = (Vec::new(), Vec::new());
        for (index, offer) in self.offers.iter().enumerate() {
            let each = ServerType::new(format!("t{index}"), amounts(&offer.capacity));
            let each = offer.stock.into_iter().fold(each, ServerType::with_stock);
            let each = offer.slots.into_iter().fold(each, ServerType::with_max_workloads);
            types.push(builder.add_server_type(each.with_price(Money::whole(offer.price)))?);
        }
        for (index, job) in self.jobs.iter().enumerate() {
            let each = Workload::new(format!("w{index}"), amounts(&job.demand))
                .with_replicas(job.replicas);
            let mut each = job.cap.into_iter().fold(each, Workload::with_max_per_server);
            if let Some(offers) = &job.offers {
                each = each
                    .with_pool(builder.add_pool("some", offers.iter().map(|&offer| types[offer]))?);
            }
            workloads.push(builder.add_workload(each)?);
        }
        for (subjects, others, max) in &self.rules {
            let subject = builder.add_group(subjects.iter().map(|&job| workloads[job]))?;
            let other = if subjects == others {
                subject
            } else {
                builder.add_group(others.iter().map(|&job| workloads[job]))?
            };
            builder.add_rule(Rule::at_most(subject, other, *max))?;
        }
        Ok(builder.build())
    }

    /// Whether one server of `offer` may hold a replica for each entry of `held`.
    pub(crate) fn allows(&self, offer: usize, held: &[usize]) -> bool {
        let Offer { capacity, slots, .. } = &self.offers[offer];
        let used =
            |resource: usize| held.iter().map(|&job| self.jobs[job].demand[resource]).sum::<u64>();
        let is_content = |(position, &job): (usize, &usize)| {
            let neighbours = held.iter().enumerate().filter(|entry| entry.0 != position);
            let among = |jobs: &[usize]| {
                neighbours.clone().filter(|entry| jobs.contains(entry.1)).count() as u64
            };
            self.jobs[job].cap.is_none_or(|cap| among(&[job]) < cap)
                && self.jobs[job].offers.as_ref().is_none_or(|offers| offers.contains(&offer))
                && self.rules.iter().all(|(subjects, others, max)| {
                    !subjects.contains(&job) || among(others) <= *max
                })
        };
        (0..capacity.len()).all(|resource| used(resource) <= capacity[resource])
            && slots.is_none_or(|slots| held.len() as u64 <= slots)
            && held.iter().enumerate().all(is_content)
    }
}

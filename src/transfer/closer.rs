//! Closing samples, a chunk at a time, in nested worlds.
//!
//! The base is the ontology with the mapping's assertions. Within it each domain is a world, within
//! that each sample without its outcome, and within that the outcome. Features are read from the
//! sample's world, so the outcome cannot reach them, and the label from the innermost.

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::domains::Domain;
use super::tally::{Entailment, Samples, Tally};
use crate::datalog::{Engine, Facts, Plan, Table, Term, Terms, Worlds};
use crate::error::{Error, ErrorKind, Result};
use crate::progress::Stage;
use crate::rules::Rules;
use crate::source::{self, Pattern, PredicateKind};

/// Few enough that a chunk's relations stay in the cache.
const CHUNK: usize = 256;

pub struct Closer {
    pub worlds: Worlds,
    terms: Terms,
    /// The part of the mapping that fires within each sample, with what it reads.
    mapping: Plan,
    shared: Facts,
    sample_relation: String,
    target: Pattern,
    outcome: Vec<Pattern>,
}

/// What only the first closing of a domain reads. External knowledge changes none of it.
#[derive(Clone, Debug, Default)]
pub struct Observations {
    /// The samples whose outcome is known.
    pub known: Samples,
    /// Those that entail the target.
    pub positive: Samples,
    /// The first that entails it even without its outcome, so that its features hold its label.
    pub leaking: Option<u32>,
    /// By subject and data property.
    pub numbers: FxHashMap<(Term, Term), Vec<(u32, f64)>>,
    pub asserted: FxHashSet<Entailment>,
}

/// The assertions of a chunk, each after the columns of its worlds.
#[derive(Default)]
struct Assertions {
    known: Samples,
    sample: Facts,
    outcome: Facts,
}

impl Closer {
    /// `mapped` is the result of the mapping's base program.
    pub fn new(
        rules: &Rules,
        terms: &Terms,
        samples: &source::Samples,
        mapped: &Facts,
        target: Pattern,
        outcome: Vec<Pattern>,
    ) -> Result<Self> {
        let mut program = rules.program(&["el.dl", "samples.dl"])?;
        program.select_outputs([
            "instance",
            "related",
            "inconsistent",
            "reached",
            "distant",
            "subsumer",
        ]);
        let levels: [&[&str]; 3] = [
            &["has_type", "has_link", "has_value", "same", "named"],
            &["has_type", "has_link", "has_value", "named"],
            &["has_type", "has_link", "has_value"],
        ];
        let [once, mapping] = Plan::in_two_stages(&samples.program, terms, &[&samples.relation])?;
        Ok(Closer {
            worlds: Worlds::new(&program, terms, &levels)?,
            terms: terms.clone(),
            mapping,
            shared: once.run(mapped, Engine::Batch)?,
            sample_relation: samples.relation.clone(),
            target,
            outcome,
        })
    }

    /// Closes all of a domain's samples, within the `closed` base and domains.
    pub fn observe(
        &self,
        closed: &Facts,
        world: Term,
        domain: &Domain,
        stage: &Stage,
    ) -> Result<(Tally, Observations)> {
        let all = (0..domain.rows.len() as u32).collect_vec();
        let chunks =
            self.each_chunk(closed, world, domain, &all, stage, |assertions, closed, tally| {
                self.read_observations(assertions, closed, world, domain, tally)
            })?;
        let (mut tally, mut seen) = (Tally::default(), Observations::default());
        for (more, chunk) in chunks {
            tally.absorb(more);
            seen.known.extend(chunk.known);
            seen.positive.extend(chunk.positive);
            seen.leaking = seen.leaking.or(chunk.leaking);
            seen.asserted.extend(chunk.asserted);
            chunk
                .numbers
                .into_iter()
                .for_each(|(key, more)| seen.numbers.entry(key).or_default().extend(more));
        }
        Ok((tally, seen))
    }

    /// Closes `samples` again, after a change to the base or to their domain.
    pub fn tally(
        &self,
        closed: &Facts,
        world: Term,
        domain: &Domain,
        samples: &[u32],
        stage: &Stage,
    ) -> Result<Tally> {
        let mut tally = Tally::default();
        for (more, ()) in
            self.each_chunk(closed, world, domain, samples, stage, |_, _, _| Ok(()))?
        {
            tally.absorb(more);
        }
        Ok(tally)
    }

    fn each_chunk<T: Send>(
        &self,
        closed: &Facts,
        world: Term,
        domain: &Domain,
        samples: &[u32],
        stage: &Stage,
        read: impl Fn(&Assertions, &Facts, &Tally) -> Result<T> + Sync,
    ) -> Result<Vec<(Tally, T)>> {
        let close = |chunk: &[u32]| {
            let assertions = self.assertions(world, domain, chunk)?;
            let closed = self.worlds.close(2, closed, &assertions.sample, Engine::Batch)?;
            self.check_consistent(&closed, "inconsistent@2", domain)?;
            let tally = read_tally(&closed, world);
            let more = read(&assertions, &closed, &tally)?;
            stage.advance(chunk.len());
            Ok((tally, more))
        };
        // Collected whole, so that the fault reported is the first in time, whichever thread is first.
        samples
            .par_chunks(CHUNK)
            .with_max_len(1)
            .map(close)
            .collect::<Vec<_>>()
            .into_iter()
            .collect()
    }

    pub fn target(&self) -> &Pattern {
        &self.target
    }

    /// The assertions that are hidden from the features.
    pub fn outcome(&self) -> &[Pattern] {
        &self.outcome
    }

    /// The assertions of some samples, each after its sample's id.
    pub fn mapped(&self, domain: &Domain, chunk: &[u32]) -> Result<Facts> {
        let mut rows = Table::new(domain.rows[0].len());
        chunk.iter().for_each(|&sample| rows.push(&domain.rows[sample as usize]));
        let mut input = self.shared.clone();
        input.set(&self.sample_relation, rows);
        self.mapping.run(&input, Engine::Batch)
    }

    fn assertions(&self, world: Term, domain: &Domain, chunk: &[u32]) -> Result<Assertions> {
        let mapped = self.mapped(domain, chunk)?;
        let mut assertions = Assertions::default();
        for &sample in chunk {
            let id = [domain.rows[sample as usize][0]];
            let of_kind =
                |kind: PredicateKind| mapped.with_prefix(kind.asserted(), &id).map(|row| &row[1..]);
            if !PredicateKind::ALL
                .into_iter()
                .any(|kind| of_kind(kind).any(|row| is_outcome(&self.outcome, kind, row)))
            {
                continue;
            }
            assertions.known.push(sample);
            let worlds = [world, Term::index(sample as usize)];
            let mut named = Vec::new();
            for kind in PredicateKind::ALL {
                let arity = kind.arity() + 1;
                let known = assertions.sample.table_mut(kind.asserted(), 2 + arity);
                let hidden = assertions.outcome.table_mut(kind.asserted(), 3 + arity);
                for row in of_kind(kind) {
                    let (x, p, y) = (row[0], row[1], row[arity - 1]);
                    if is_outcome(&self.outcome, kind, row) {
                        hidden.push(&[worlds[0], worlds[1], Term::ZERO, x, p, y][..3 + arity]);
                    } else {
                        known.push(&[worlds[0], worlds[1], x, p, y][..2 + arity]);
                        named.push(x);
                    }
                }
            }
            let table = assertions.sample.table_mut("named", 3);
            named.into_iter().dedup().for_each(|x| table.push(&[worlds[0], worlds[1], x]));
        }
        Ok(assertions)
    }

    fn read_observations(
        &self,
        assertions: &Assertions,
        closed: &Facts,
        world: Term,
        domain: &Domain,
        tally: &Tally,
    ) -> Result<Observations> {
        let with_outcome = self.worlds.close(3, closed, &assertions.outcome, Engine::Batch)?;
        self.check_consistent(&with_outcome, "inconsistent@3", domain)?;
        let relation = self.target.kind.entailed();
        let relations = [
            relation.to_owned(),
            format!("{relation}@1"),
            format!("{relation}@2"),
            format!("{relation}@3"),
        ];
        let has_target = |sample: &u32, levels: usize| {
            let worlds = [world, Term::index(*sample as usize), Term::ZERO];
            relations[..levels].iter().enumerate().any(|(level, relation)| {
                let prefix =
                    worlds[..level].iter().copied().chain(self.target.arguments[0]).collect_vec();
                with_outcome
                    .with_prefix(relation, &prefix)
                    .any(|row| self.target.matches(&row[level..]))
            })
        };
        let mut seen = Observations {
            known: assertions.known.clone(),
            positive: assertions.known.iter().copied().filter(|s| has_target(s, 4)).collect(),
            leaking: assertions.known.iter().copied().find(|s| has_target(s, 3)),
            ..Observations::default()
        };
        for row in assertions.sample.rows("has_value") {
            if let Some(number) = self.terms.value(row[4]).number() {
                seen.numbers.entry((row[2], row[3])).or_default().push((sample_of(row), number));
            }
        }
        for (entailment, samples) in &tally.entailed {
            if entailment
                .is_asserted(&assertions.sample, &[world, Term::index(samples[0] as usize)])
            {
                seen.asserted.insert(*entailment);
            }
        }
        Ok(seen)
    }

    fn check_consistent(&self, closed: &Facts, relation: &str, domain: &Domain) -> Result<()> {
        let Some(row) = closed.rows(relation).next() else { return Ok(()) };
        let id = self.terms.show(domain.rows[sample_of(row) as usize][0]);
        let message = format!("the sample {id} of {} contradicts the ontology", domain.name);
        Err(Error::new(ErrorKind::Inconsistent, message))
    }
}

/// Whether an assertion of this kind is among those that the `outcome` hides from the features.
pub fn is_outcome(outcome: &[Pattern], kind: PredicateKind, row: &[Term]) -> bool {
    outcome.iter().any(|pattern| pattern.kind == kind && pattern.matches(row))
}

fn sample_of(row: &[Term]) -> u32 {
    row[1].as_index().expect("a sample's world is its position") as u32
}

fn read_tally(closed: &Facts, world: Term) -> Tally {
    let mut tally = Tally::default();
    for row in closed.rows("reached@2") {
        tally.reached.entry(row[2]).or_default().push(sample_of(row));
    }
    let always: FxHashSet<Term> =
        closed.with_prefix("reached@1", &[world]).map(|row| row[1]).collect();
    for relation in ["instance@2", "related@2"] {
        for ((sample, subject), rows) in
            &closed.rows(relation).chunk_by(|row| (sample_of(row), row[2]))
        {
            let reaches = |samples: &Samples| samples.binary_search(&sample).is_ok();
            if always.contains(&subject) || tally.reached.get(&subject).is_some_and(reaches) {
                rows.for_each(|row| {
                    tally.entailed.entry(Entailment::of_row(&row[2..])).or_default().push(sample)
                });
            }
        }
    }
    tally
}

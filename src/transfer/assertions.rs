//! What the mapping asserts of each sample, with the outcome set apart.

use std::time::{Duration, Instant};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::domains::Domain;
use super::tally::Samples;
use crate::datalog::{Engine, Facts, Plan, Table, Term, Terms, WorldSet};
use crate::error::Result;
use crate::source::{self, Pattern, PredicateKind};

/// Samples are closed this many at a time, and mapped in pieces whose facts stay in the cache.
const CHUNK: usize = 4096;
const PIECE: usize = 512;

/// The part of a mapping that fires within each sample.
pub struct SampleMapping {
    plan: Plan,
    /// What it reads, but for the samples.
    shared: Facts,
    relation: String,
    /// The assertions that are hidden from the features.
    pub outcome: Vec<Pattern>,
}

/// The assertions of some neighbouring samples of a domain. A sample's world is its position.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chunk {
    /// The samples whose outcome is known. The others have no assertions here.
    pub known: Samples,
    /// What is known when the prediction is made, and the outcome.
    pub features: Assertions,
    pub outcome: Assertions,
}

/// By [`PredicateKind`], each assertion with the samples that have it. A class assertion is padded.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Assertions([FxHashMap<[Term; 3], WorldSet>; 3]);

impl Assertions {
    pub fn of(&self, kind: PredicateKind) -> impl Iterator<Item = (&[Term], &WorldSet)> {
        self.0[kind as usize].iter().map(move |(row, samples)| (&row[..=kind.arity()], samples))
    }

    /// Each subject, with the samples that say something of it.
    pub fn subjects(&self) -> FxHashMap<Term, WorldSet> {
        let mut subjects = FxHashMap::<Term, WorldSet>::default();
        for (row, samples) in self.0.iter().flatten() {
            subjects.entry(row[0]).or_default().absorb(samples);
        }
        subjects
    }
}

impl SampleMapping {
    /// `mapped` is the result of the mapping's base program.
    pub fn new(
        samples: &source::Samples,
        mapped: &Facts,
        outcome: Vec<Pattern>,
        terms: &Terms,
    ) -> Result<Self> {
        let [once, plan] = Plan::in_two_stages(&samples.program, terms, &[&samples.relation])?;
        let shared = once.run(mapped, Engine::Batch)?;
        Ok(SampleMapping { plan, shared, relation: samples.relation.clone(), outcome })
    }

    /// The assertions of these rows of the sample relation, each after its sample's id.
    pub fn run(&self, samples: &[Vec<Term>]) -> Result<Facts> {
        let mut rows = Table::new(samples[0].len());
        samples.iter().for_each(|row| rows.push(row));
        let mut input = self.shared.clone();
        input.set(&self.relation, rows);
        self.plan.run(&input, Engine::Batch)
    }

    /// The assertions of all of a domain's samples, and the time that its rules took.
    pub fn chunks(&self, domain: &Domain) -> Result<(Vec<Chunk>, Duration)> {
        let chunk = |(number, rows): (usize, &[Vec<Term>])| {
            let (mut chunk, mut time) = (Chunk::default(), Duration::ZERO);
            for (first, rows) in (number * CHUNK..).step_by(PIECE).zip(rows.chunks(PIECE)) {
                let started = Instant::now();
                let mapped = self.run(rows)?;
                time += started.elapsed();
                self.divide(&mapped, (first..).zip(rows), &mut chunk);
            }
            Ok((chunk, time))
        };
        let chunks = super::in_order(domain.rows.par_chunks(CHUNK).enumerate().map(chunk))?;
        let time = chunks.iter().map(|(_, time)| *time).sum();
        Ok((chunks.into_iter().map(|(chunk, _)| chunk).collect(), time))
    }

    fn divide<'a>(
        &self,
        mapped: &Facts,
        samples: impl Iterator<Item = (usize, &'a Vec<Term>)>,
        chunk: &mut Chunk,
    ) {
        let tables = PredicateKind::ALL.map(|kind| Some((kind, mapped.table(kind.asserted())?)));
        let mut own = Vec::new();
        for (sample, row) in samples {
            own.clear();
            for &(kind, table) in tables.iter().flatten() {
                let rows = table.with_prefix(&row[..1]).map(|row| &row[1..]);
                own.extend(rows.map(|row| (kind, row, is_outcome(&self.outcome, kind, row))));
            }
            if own.iter().any(|(.., is_hidden)| *is_hidden) {
                chunk.known.push(sample as u32);
                for &(kind, row, is_hidden) in &own {
                    let part = if is_hidden { &mut chunk.outcome } else { &mut chunk.features };
                    let padded = [row[0], row[1], row[row.len() - 1]];
                    part.0[kind as usize].entry(padded).or_default().insert(sample);
                }
            }
        }
    }
}

/// Whether an assertion of this kind is among those that the `outcome` hides from the features.
pub fn is_outcome(outcome: &[Pattern], kind: PredicateKind, row: &[Term]) -> bool {
    outcome.iter().any(|pattern| pattern.kind == kind && pattern.matches(row))
}

//! Runs a pipeline on one piece of its driving rows.

use std::array::from_fn;

use smallvec::SmallVec;

use super::growing::{Growing, shard_of};
use super::pipeline::{Lookup, Operation, Pipeline, Register, Source};
use crate::datalog::ast::Comparison;
use crate::datalog::clause::{Condition, Formula, Latest};
use crate::datalog::evaluate::Evaluator;
use crate::datalog::functions::Outcome;
use crate::datalog::limits::spend;
use crate::datalog::profile::{self, Cost};
use crate::datalog::store::{Ranks, Seeker, runs};
use crate::datalog::{Table, Term, Terms};

/// Output is sorted in pieces of this many terms: they fit the cache, and repeats go early.
const PIECE: usize = 1 << 17;

const LONG_SCAN: usize = 256;

struct Task<'a> {
    pipeline: &'a Pipeline<'a>,
    terms: &'a Terms,
    evaluator: Evaluator,
    registers: Vec<Term>,
    /// For each operation and each shard that it reads, the runs and a place in each.
    places: Vec<SmallVec<Vec<Place<'a>>, 2>>,
    /// For each shard of the head: the rows not yet sorted, and the runs.
    output: Vec<(Vec<Term>, Vec<Vec<Term>>)>,
    /// For each operation that looks one column up in a finished relation, the quick way to do so.
    ranked: Vec<Option<(Register, &'a Ranks, &'a [Term])>>,
    /// If the last step only adds columns to the head: for each of those, its position in a row.
    last_join: Option<SmallVec<Option<usize>, 8>>,
    /// The terms that have been sorted so far.
    flushed: usize,
}

type Place<'a> = (&'a [Term], Seeker);
type Key = SmallVec<Term, 8>;

/// The head's rows, as runs for each of its `shards`.
pub fn run(
    pipeline: &Pipeline,
    rows: &[Term],
    growing: &[Growing],
    shards: usize,
    terms: &Terms,
) -> Outcome<Vec<Vec<Vec<Term>>>> {
    let mut task = Task {
        pipeline,
        terms,
        evaluator: Evaluator::new(terms),
        registers: pipeline.registers.clone(),
        places: pipeline.operations.iter().map(|operation| places(operation, growing)).collect(),
        output: vec![Default::default(); shards],
        ranked: pipeline.operations.iter().map(ranked).collect(),
        last_join: last_join(pipeline),
        flushed: 0,
    };
    match pipeline.sieve() {
        // Most rows fail the first lookup of most clauses, so that test gets a loop of its own.
        Some((position, ranks)) => {
            let rows = rows.chunks_exact(pipeline.scan.width);
            for row in rows.filter(|row| ranks.contains(row[position])) {
                if task.load(&pipeline.scan, row) {
                    task.operate(0)?;
                }
            }
        }
        None => task.each_row(&pipeline.scan, rows, 0)?,
    }
    let width = pipeline.head.len();
    let unsorted: usize = task.output.iter().map(|(rows, _)| rows.len()).sum();
    spend(unsorted * size_of::<Term>())?;
    if profile::is_on() {
        profile::add(
            pipeline.span,
            Cost { rows: (task.flushed + unsorted) / width, ..Cost::default() },
        );
    }
    let finish = |(rows, mut sorted): (Vec<Term>, Vec<Vec<Term>>)| {
        sorted.extend((!rows.is_empty()).then(|| runs::sort(rows, width)));
        sorted
    };
    Ok(task.output.into_iter().map(finish).collect())
}

fn ranked<'a>(operation: &'a Operation) -> Option<(Register, &'a Ranks, &'a [Term])> {
    let (Operation::Join(lookup) | Operation::Exists(lookup, _)) = operation else { return None };
    let (Source::Finished(index), &[register]) = (&lookup.source, &lookup.key[..]) else {
        return None;
    };
    Some((register, index.ranks()?, &index.rows))
}

fn last_join(pipeline: &Pipeline) -> Option<SmallVec<Option<usize>, 8>> {
    let lookup = match pipeline.operations.last() {
        None => &pipeline.scan,
        Some(Operation::Join(lookup)) => lookup,
        Some(_) => return None,
    };
    let position = |register: &Register| {
        lookup.binds.iter().find(|(_, bound)| bound == register).map(|(position, _)| *position)
    };
    lookup.checks.is_empty().then(|| pipeline.head.iter().map(position).collect())
}

fn places<'a>(operation: &Operation, growing: &'a [Growing]) -> SmallVec<Vec<Place<'a>>, 2> {
    let (Operation::Join(lookup) | Operation::Exists(lookup, _)) = operation else {
        return SmallVec::new();
    };
    let Source::Growing { relation, order, with_recent } = lookup.source else {
        return [vec![Place::default()]].into();
    };
    let shards = growing[relation].shards[order].iter().map(|shard| {
        let runs = shard.stable.iter().chain(with_recent.then_some(&shard.recent));
        runs.filter(|run| !run.is_empty()).map(|run| (run.as_slice(), Seeker::default())).collect()
    });
    // With no key there is nothing to pick a shard by.
    if lookup.key.is_empty() {
        [shards.collect::<Vec<Vec<_>>>().concat()].into()
    } else {
        shards.collect()
    }
}

impl<'a> Task<'a> {
    /// Runs the operations from `next` on, and then adds the head.
    #[inline(always)]
    fn go_on(&mut self, next: usize) -> Outcome<()> {
        if next < self.pipeline.operations.len() {
            return self.operate(next);
        }
        self.emit()
    }

    fn operate(&mut self, from: usize) -> Outcome<()> {
        for (at, operation) in self.pipeline.operations.iter().enumerate().skip(from) {
            match operation {
                Operation::Join(lookup) => {
                    let visit =
                        |task: &mut Self, rows| task.each_row(lookup, rows, at + 1).map(|()| false);
                    return self.any_match(at, lookup, visit).map(drop);
                }
                Operation::Exists(lookup, wanted) => {
                    let visit = |task: &mut Self, rows: &[Term]| {
                        Ok(lookup.checks.is_empty()
                            || rows.chunks_exact(lookup.width).any(|row| task.load(lookup, row)))
                    };
                    if self.any_match(at, lookup, visit)? != *wanted {
                        return Ok(());
                    }
                }
                Operation::Condition(Condition::Compare(
                    Comparison::NotEqual,
                    Formula::Variable(left),
                    Formula::Variable(right),
                )) => {
                    let (left, right) = (self.registers[*left], self.registers[*right]);
                    if left == right || left == Term::MISSING || right == Term::MISSING {
                        return Ok(());
                    }
                }
                Operation::Condition(condition) => {
                    if !self.evaluator.holds(condition, &mut self.registers)? {
                        return Ok(());
                    }
                }
                Operation::Latest(latest, table) => return self.latest(latest, table, at + 1),
            }
        }
        self.emit()
    }

    /// Visits each stretch of rows that have the lookup's key, until a visit gives true.
    #[inline(always)]
    fn any_match(
        &mut self,
        at: usize,
        lookup: &'a Lookup,
        mut visit: impl FnMut(&mut Self, &'a [Term]) -> Outcome<bool>,
    ) -> Outcome<bool> {
        if let Some((register, ranks, run)) = self.ranked[at] {
            let rows = ranks.find(run, self.registers[register]);
            return Ok(!rows.is_empty() && visit(self, rows)?);
        }
        let (mut short, long): ([Term; 8], Key);
        let key: &[Term] = if lookup.key.len() <= 8 {
            short = [Term::MISSING; 8];
            short
                .iter_mut()
                .zip(&lookup.key)
                .for_each(|(term, &register)| *term = self.registers[register]);
            &short[..lookup.key.len()]
        } else {
            long = lookup.key.iter().map(|&register| self.registers[register]).collect();
            &long
        };
        if let Source::Finished(index) = &lookup.source {
            let rows = index.find(key, &mut self.places[at][0][0].1);
            return Ok(!rows.is_empty() && visit(self, rows)?);
        }
        let shard = key.first().map_or(0, |first| shard_of(*first, self.places[at].len()));
        for place in 0..self.places[at][shard].len() {
            let (run, seeker) = &mut self.places[at][shard][place];
            let rows = seeker.find(run, lookup.width, key);
            if !rows.is_empty() && visit(self, rows)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[inline(always)]
    fn each_row(&mut self, lookup: &Lookup, mut rows: &[Term], next: usize) -> Outcome<()> {
        // A large product may give no rows for a long time.
        if rows.len() >= LONG_SCAN {
            self.pipeline.allowance.check_time()?;
        }
        if next == self.pipeline.operations.len() && self.last_join.is_some() {
            match self.pipeline.head.len() {
                1 => return self.emit_all::<1>(rows, lookup.width),
                2 => return self.emit_all::<2>(rows, lookup.width),
                3 => return self.emit_all::<3>(rows, lookup.width),
                4 => return self.emit_all::<4>(rows, lookup.width),
                _ => {}
            }
        }
        while let Some((row, rest)) = rows.split_at_checked(lookup.width) {
            rows = rest;
            if self.load(lookup, row) {
                self.go_on(next)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn load(&mut self, lookup: &Lookup, row: &[Term]) -> bool {
        for &(position, register) in &lookup.binds {
            self.registers[register] = row[position];
        }
        lookup.checks.iter().all(|&(position, register)| row[position] == self.registers[register])
    }

    #[inline(always)]
    fn emit(&mut self) -> Outcome<()> {
        let head = &self.pipeline.head;
        let shard = shard_of(self.registers[head[0]], self.output.len());
        let rows = &mut self.output[shard].0;
        rows.extend(head.iter().map(|&register| self.registers[register]));
        if rows.len() >= PIECE { self.flush(shard) } else { Ok(()) }
    }

    /// Adds the head for each of the last step's `rows`. Most rows of most programs are made here.
    #[inline(always)]
    fn emit_all<const N: usize>(&mut self, mut rows: &[Term], width: usize) -> Outcome<()> {
        let (registers, positions) = (&self.pipeline.head[..N], self.last_join.as_deref());
        let positions = &positions.unwrap_or_default()[..N];
        let positions: [Option<usize>; N] = from_fn(|column| positions[column]);
        let known: [Term; N] = from_fn(|column| self.registers[registers[column]]);
        while let Some((row, rest)) = rows.split_at_checked(width) {
            rows = rest;
            let head: [Term; N] = from_fn(|at| positions[at].map_or(known[at], |from| row[from]));
            let shard = shard_of(head[0], self.output.len());
            let unsorted = &mut self.output[shard].0;
            unsorted.extend_from_slice(&head);
            if unsorted.len() >= PIECE {
                self.flush(shard)?;
            }
        }
        Ok(())
    }

    #[cold]
    fn flush(&mut self, shard: usize) -> Outcome<()> {
        let ((rows, sorted), width) = (&mut self.output[shard], self.pipeline.head.len());
        self.flushed += rows.len();
        let piece = std::mem::replace(rows, Vec::with_capacity(rows.len()));
        runs::stack(sorted, runs::sort(piece, width), width);
        spend(PIECE * size_of::<Term>())?;
        self.pipeline.allowance.check_time()
    }

    #[inline(never)]
    fn latest(&mut self, latest: &Latest, table: &Table, next: usize) -> Outcome<()> {
        let (rows, width) = (table.by_value(self.terms), table.arity());
        let key: Key =
            latest.candidates.variables().take(latest.keys).map(|v| self.registers[v]).collect();
        let order = |row: usize| self.terms.compare_rows(&rows[row * width..][..latest.keys], &key);
        let start = runs::gallop(0, rows.len() / width, |row| order(row).is_lt());
        let end = runs::gallop(start, rows.len() / width, |row| order(row).is_eq());
        let candidate = |row: usize| &rows[(start + row) * width..][latest.keys..width];
        let picked = self.evaluator.pick(latest, &mut self.registers, end - start, candidate)?;
        for (position, row) in picked.into_iter().enumerate() {
            latest.bind(row, position, &mut self.registers);
            // The filters may define variables too.
            for filter in &latest.filters {
                self.evaluator.holds(filter, &mut self.registers)?;
            }
            self.go_on(next)?;
        }
        Ok(())
    }
}

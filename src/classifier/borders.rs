//! Borders, and the model in which a query matches an example just if it matches its border.
//!
//! Small borders are each mapped and closed as a world, unless they are islands already. Where hubs make them big, none is copied:
//! all examples share the whole model, and [`Reach`] says which queries that is right for.

use std::sync::Arc;

use itertools::Itertools;

use super::memory::Step;
use super::model::{Model, Node};
use super::provenance::{border_of, copy_of};
use super::reach::{Reach, Survey};
use super::rows::{KEY_NAMESPACE, Rows};
use super::theory::{ASSERTIONS, Theory};
use super::unravel::Unravelling;
use crate::datalog::{Facts, Program, Term, Value};
use crate::error::{Error, ErrorKind, Result};

/// The most (example, row) pairs that one run of the border rules could come to.
const MAX_CHUNK_PAIRS: usize = 20_000_000;
/// The chunks of examples whose borders a live run maintains. Each costs a copy of the neighbours,
/// and the first only shows whether borders are worth copying.
const LIVE_CHUNKS: std::ops::Range<usize> = 1..6;

/// When two rows are neighbours.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    clap::ValueEnum,
    serde::Deserialize,
    serde::Serialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Border {
    /// They share a key, or a value that the mapping turns into the same individual.
    #[default]
    Keys,
    /// They share any constant, as in the paper's Definition 1.
    Shared,
    /// The first refers to the row that the second is.
    Forward,
}

impl Border {
    pub fn name(self) -> &'static str {
        match self {
            Border::Keys => "keys",
            Border::Shared => "shared",
            Border::Forward => "forward",
        }
    }
}

pub struct Borders<'a> {
    theory: &'a Theory,
    rows: &'a Rows,
    radius: usize,
    /// The outputs of `rules/neighbours.dl`.
    neighbours: Facts,
    program: Program,
}

/// A model with a node for each individual of each example.
pub struct Scene {
    pub model: Arc<Model>,
    pub nodes: Vec<Node>,
    /// None if each border has its own part of the model.
    pub reach: Option<Reach>,
}

impl<'a> Borders<'a> {
    pub fn new(theory: &'a Theory, rows: &'a Rows, border: Border, radius: usize) -> Result<Self> {
        let mut program = theory.rules.program(&["neighbours.dl"])?;
        rows.add_neighbour_rules(&mut program, border == Border::Shared);
        let mut tables = rows.facts.clone();
        tables.insert("notion", &[theory.terms.text(border.name())]);
        let neighbours = theory.run(Step::Neighbours, &program, tables)?;
        let program = theory.rules.program(&["borders.dl"])?;
        Ok(Borders { theory, rows, radius, neighbours, program })
    }

    /// The individuals that the rows name, whether or not anything is asserted of them.
    pub fn individuals(&self) -> impl Iterator<Item = Term> {
        let is_individual = |&held: &Term| matches!(self.theory.terms.value(held), Value::Iri(iri) if !iri.starts_with(KEY_NAMESPACE));
        self.neighbours.rows("holds").map(|pair| pair[1]).unique().filter(is_individual)
    }

    /// The rows in the border of each tuple.
    pub fn of(&self, tuples: &[&[Term]]) -> Result<Vec<Vec<usize>>> {
        self.within(self.radius, tuples)
    }

    /// The same at another radius.
    pub fn within(&self, radius: usize, tuples: &[&[Term]]) -> Result<Vec<Vec<usize>>> {
        self.find(None, radius, tuples, &(0..tuples.len()).map(Term::index).collect_vec())
    }

    /// The rules know each tuple by one of `numbers`.
    fn find(
        &self,
        step: Option<Step>,
        radius: usize,
        tuples: &[&[Term]],
        numbers: &[Term],
    ) -> Result<Vec<Vec<usize>>> {
        let mut facts = self.neighbours.clone();
        facts.insert("radius", &[Term::index(radius)]);
        for (&example, tuple) in numbers.iter().zip(tuples) {
            tuple.iter().for_each(|&x| facts.insert("tuple", &[example, x]));
        }
        let found = self.theory.run(step, &self.program, facts)?;
        let border = |&example: &Term| {
            let rows =
                found.with_prefix("border", &[example]).map(|pair| self.rows.numbered(pair[1]));
            let mut rows: Vec<usize> = rows.collect::<Option<_>>()?;
            rows.sort_unstable();
            Some(rows)
        };
        let borders: Option<Vec<_>> = numbers.iter().map(border).collect();
        borders
            .filter(|borders| borders.iter().map(Vec::len).sum::<usize>() == found.len("border"))
            .ok_or_else(|| {
                Error::input("borders.dl derived a border of no example, or with no row")
            })
    }

    /// The borders, unless they have more than `limit` rows in all, or are clearly going to.
    fn of_all_within(
        &self,
        tuples: &[&[Term]],
        numbers: &[Term],
        limit: usize,
    ) -> Result<Option<Vec<Vec<usize>>>> {
        let largest_chunk = (MAX_CHUNK_PAIRS / self.rows.count().max(1)).max(1);
        let (mut borders, mut total) = (Vec::new(), 0usize);
        // A size that follows the count of rows would move examples between chunks at each commit.
        let largest_chunk = 1 << largest_chunk.ilog2();
        for index in 0.. {
            let size = (8 * borders.len()).max(4).min(largest_chunk);
            let chunk = borders.len()..tuples.len().min(borders.len() + size);
            if chunk.is_empty() {
                break;
            }
            let step = LIVE_CHUNKS.contains(&index).then_some(Step::Borders(index));
            let new = self.find(step, self.radius, &tuples[chunk.clone()], &numbers[chunk])?;
            total += new.iter().map(Vec::len).sum::<usize>();
            borders.extend(new);
            if total > limit || total * tuples.len() / borders.len() / 2 > limit {
                return Ok(None);
            }
        }
        Ok(Some(borders))
    }

    /// The assertions of one border alone, each with a 0 in front.
    pub fn map(&self, border: Vec<usize>) -> Result<Facts> {
        self.map_each(None, &[border], &[Term::index(0)])
    }

    /// The assertions of each border alone, with the border's number first.
    fn map_each(
        &self,
        step: Option<Step>,
        borders: &[Vec<usize>],
        numbers: &[Term],
    ) -> Result<Facts> {
        let mut facts = self.rows.facts.clone();
        let relations = self.rows.tables.iter().map(border_of).collect_vec();
        for (&example, rows) in numbers.iter().zip(borders) {
            facts.insert("borders", &[example]);
            for (table, row) in rows.iter().map(|&row| self.rows.locate(row)) {
                facts.insert(&relations[table], &[example, row]);
            }
        }
        let (mapped, mut assertions) =
            (self.theory.run(step, &self.rows.per_border(), facts)?, Facts::default());
        for (relation, _) in ASSERTIONS {
            mapped
                .table(&copy_of(relation))
                .into_iter()
                .for_each(|table| assertions.set(relation, table.clone()));
        }
        Ok(assertions)
    }

    /// The model for queries of up to `atoms` atoms. The borders are copied if that takes no more
    /// than about `max_facts` assertions.
    pub fn scene(
        &self,
        assertions: &Facts,
        tuples: &[&[Term]],
        atoms: usize,
        max_facts: usize,
    ) -> Result<Scene> {
        let terms = &self.theory.terms;
        let individuals = tuples.concat();
        let with_examples = |facts: &Facts| {
            let mut facts = facts.clone();
            individuals.iter().for_each(|&individual| facts.insert("declared", &[individual]));
            facts
        };
        let whole = self.theory.close(&with_examples(assertions))?;
        let count =
            |facts: &Facts| ASSERTIONS.iter().map(|(name, _)| facts.len(name)).sum::<usize>();
        let mapped = count(assertions).saturating_sub(count(&self.rows.background)).max(1);
        let max_rows = max_facts.saturating_mul(self.rows.count()) / mapped;
        let numbers = self.theory.memory.number_examples(tuples);
        let reach = match self.of_all_within(tuples, &numbers, max_rows)? {
            None => Some(self.reach(assertions, &individuals)?),
            // Closing them all at once then closes each alone.
            Some(borders) if self.theory.is_local() && self.rows.are_whole(tuples, &borders) => {
                None
            }
            Some(borders) => {
                let mapped = self.map_each(Some(Step::BorderMapping), &borders, &numbers)?;
                let closure =
                    self.theory.close_worlds(&with_examples(&self.rows.background), &mapped)?;
                let (mut unravelling, mut nodes) =
                    (Unravelling::new(&closure, terms, atoms), Vec::new());
                for (&example, tuple) in numbers.iter().zip(tuples) {
                    nodes.extend(unravelling.add(Some(example), tuple)?);
                }
                return Ok(Scene { model: unravelling.into_model().into(), nodes, reach: None });
            }
        };
        let mut unravelling = Unravelling::new(&whole, terms, atoms);
        let nodes = unravelling.add(None, &individuals)?;
        Ok(Scene { model: unravelling.into_model().into(), nodes, reach })
    }

    fn reach(&self, assertions: &Facts, examples: &[Term]) -> Result<Reach> {
        let terms = &self.theory.terms;
        let traced =
            self.theory.run(Step::Support, &self.rows.with_support(), self.rows.facts.clone())?;
        let mut survey = Survey::new(&self.neighbours, examples, self.radius);
        let mut support = Vec::new();
        for &(relation, arity) in &ASSERTIONS[..3] {
            let object = |assertion: &[Term]| (relation == "has_link").then(|| assertion[2]);
            for row in traced.rows(&copy_of(relation)) {
                let (trace, assertion) = row.split_at(row.len() - arity);
                support.clear();
                support.extend(trace[1..].iter().filter(|row| row.as_index().is_some()));
                let rows = (trace[0] == Term::index(1)).then_some(&support[..]);
                survey.add(assertion[0], assertion[1], object(assertion), rows);
            }
            for assertion in self.rows.background.rows(relation) {
                survey.add(assertion[0], assertion[1], object(assertion), Some(&[]));
            }
        }
        let distances = self.theory.reach(assertions, survey.into_facts(terms))?;
        if distances.len("unbounded") > 0 {
            return Err(too_big("the ontology makes individuals equal"));
        }
        Ok(Reach::read(&distances, self.radius, terms))
    }
}

/// The borders cannot be copied, and for this reason the whole model will not do.
pub(super) fn too_big(reason: &str) -> Error {
    let message = format!(
        "the borders are too big to copy, and the whole model cannot stand in for them: {reason}"
    );
    Error::new(ErrorKind::Limit, message)
        .help("lower `--radius`, use `--border forward`, or raise `--max-border-facts`")
}

impl super::Knowledge {
    /// The rows in the border of the tuple with these IRIs, each as its table and cells.
    pub fn border(&self, tuple: &[&str], border: Border, radius: usize) -> Result<Vec<String>> {
        let terms = &self.theory.terms;
        let tuple = tuple.iter().map(|iri| terms.iri(iri)).collect_vec();
        let rows = Borders::new(&self.theory, &self.rows, border, radius)?.of(&[&tuple])?.concat();
        let show = |row| {
            let (table, cells, _) = self.rows.describe(row);
            format!("{table}({})", cells.iter().map(|&(_, cell)| terms.show(cell)).join(", "))
        };
        Ok(rows.into_iter().map(show).sorted().collect())
    }
}

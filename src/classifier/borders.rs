//! Borders, and the model in which a query matches an example just if it matches its border.
//!
//! Small borders are each mapped and closed as a world. Where hubs make them big, none is copied:
//! all examples share the whole model, and [`Reach`] says which queries that is right for.

use itertools::Itertools;

use super::model::{Model, Node};
use super::provenance::{border_of, copy_of};
use super::reach::{Reach, Survey};
use super::rows::{KEY_NAMESPACE, Rows};
use super::theory::{ASSERTIONS, Theory};
use super::unravel::Unravelling;
use crate::datalog::{Facts, Plan, Term, Value};
use crate::error::{Error, ErrorKind, Result};

/// The most (example, row) pairs that one run of the border rules could come to.
const MAX_CHUNK_PAIRS: usize = 20_000_000;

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
    plan: Plan,
}

/// A model with a node for each individual of each example.
pub struct Scene {
    pub model: Model,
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
        let neighbours = Plan::new(&program, &theory.terms)?.run(&tables, theory.engine)?;
        let plan = Plan::new(&theory.rules.program(&["borders.dl"])?, &theory.terms)?;
        Ok(Borders { theory, rows, radius, neighbours, plan })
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
        let mut facts = self.neighbours.clone();
        facts.insert("radius", &[Term::index(radius)]);
        for (example, tuple) in tuples.iter().enumerate() {
            tuple.iter().for_each(|&x| facts.insert("tuple", &[Term::index(example), x]));
        }
        let mut borders = vec![Vec::new(); tuples.len()];
        for pair in self.plan.run(&facts, self.theory.engine)?.rows("border") {
            let example = pair[0].as_index().and_then(|example| borders.get_mut(example));
            let row = pair[1].as_index().filter(|&row| row < self.rows.count());
            let edited =
                || Error::input("borders.dl derived a border of no example, or with no row");
            example.ok_or_else(edited)?.push(row.ok_or_else(edited)?);
        }
        Ok(borders)
    }

    /// The borders, unless they have more than `limit` rows in all, or are clearly going to.
    fn of_all_within(&self, tuples: &[&[Term]], limit: usize) -> Result<Option<Vec<Vec<usize>>>> {
        let largest_chunk = (MAX_CHUNK_PAIRS / self.rows.count().max(1)).max(1);
        let (mut borders, mut total) = (Vec::new(), 0usize);
        while borders.len() < tuples.len() {
            let chunk = (8 * borders.len()).max(4).min(largest_chunk);
            let new = self.of(&tuples[borders.len()..tuples.len().min(borders.len() + chunk)])?;
            total += new.iter().map(Vec::len).sum::<usize>();
            borders.extend(new);
            if total > limit || total * tuples.len() / borders.len() / 2 > limit {
                return Ok(None);
            }
        }
        Ok(Some(borders))
    }

    /// The assertions of each border alone, with the border's position first.
    pub fn map(&self, borders: &[Vec<usize>]) -> Result<Facts> {
        let mut facts = self.rows.facts.clone();
        let relations = self.rows.tables.iter().map(border_of).collect_vec();
        for (example, rows) in borders.iter().enumerate() {
            facts.insert("borders", &[Term::index(example)]);
            for (table, row) in rows.iter().map(|&row| self.rows.locate(row)) {
                facts.insert(&relations[table], &[example, row].map(Term::index));
            }
        }
        let plan = Plan::new(&self.rows.per_border(), &self.theory.terms)?;
        let (mapped, mut assertions) = (plan.run(&facts, self.theory.engine)?, Facts::default());
        for (relation, arity) in ASSERTIONS {
            let table = assertions.table_mut(relation, arity + 1);
            mapped.rows(&copy_of(relation)).for_each(|row| table.push(row));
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
        if let Some(borders) = self.of_all_within(tuples, max_rows)? {
            let closure = self
                .theory
                .close_worlds(&with_examples(&self.rows.background), &self.map(&borders)?)?;
            let (mut unravelling, mut nodes) =
                (Unravelling::new(&closure, terms, atoms), Vec::new());
            for (example, tuple) in tuples.iter().enumerate() {
                nodes.extend(unravelling.add(Some(Term::index(example)), tuple)?);
            }
            return Ok(Scene { model: unravelling.into_model(), nodes, reach: None });
        }
        let reach = Some(self.reach(assertions, &individuals)?);
        let mut unravelling = Unravelling::new(&whole, terms, atoms);
        let nodes = unravelling.add(None, &individuals)?;
        Ok(Scene { model: unravelling.into_model(), nodes, reach })
    }

    fn reach(&self, assertions: &Facts, examples: &[Term]) -> Result<Reach> {
        let Theory { terms, engine, .. } = self.theory;
        let traced = Plan::new(&self.rows.with_support(), terms)?.run(&self.rows.facts, *engine)?;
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

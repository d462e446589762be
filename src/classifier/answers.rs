//! Certain answers to a SPARQL query, over the whole database.

use std::path::Path;

use itertools::Itertools;
use oxrdf::vocab::rdf;
use rustc_hash::FxHashSet;

use super::knowledge::Knowledge;
use super::memory::Step;
use super::model::{Model, Node, unnamed_value};
use super::query::{Role, Test};
use super::rows::{add_input, atom, name, variable};
use super::sparql::{Disjunct, Operand, Sparql};
use super::theory::individuals;
use super::unravel::Unravelling;
use crate::datalog::ast::{Rule, Span};
use crate::datalog::{Facts, Program, Term, Terms, Value};
use crate::error::Result;
use crate::owl::{self, Entity, LeftOut};

/// The kind of compound that stands for an unnamed individual or value.
const UNNAMED: u8 = u8::MAX;

#[derive(Clone, Debug)]
pub struct Answers {
    /// None for `ASK`, which has one empty row if it holds.
    pub variables: Option<Vec<String>>,
    /// In order, with each term as Turtle writes it.
    pub rows: Vec<Vec<String>>,
    /// Whether these are surely all the certain answers.
    pub complete: bool,
    pub left_out: LeftOut,
    pub warnings: Vec<String>,
}

impl Knowledge {
    /// The answers that hold in every model. A variable that is not selected may be unnamed.
    pub fn answer(&self, path: &Path, text: &str) -> Result<Answers> {
        let terms = &self.theory.terms;
        let query = Sparql::parse(path, text, self.vocabulary.prefixes(), terms)?;
        let selected = query.selected.as_deref().unwrap_or_default();
        let mut program = Program::default();
        add_input(&mut program, "triple", 3);
        program.declare(name("answer"), selected.len());
        program.outputs.push(name("answer"));
        program.rules.extend(query.disjuncts.iter().map(|disjunct| Rule {
            heads: vec![atom("answer", selected.iter().map(variable))],
            body: disjunct.body(),
            span: Span::default(),
        }));
        let triples = triples(&self.model_for(&query)?, &query, terms);
        let found = self.theory.run(Step::Answers, &program, triples)?;
        let is_named = |&term: &Term| !matches!(terms.value(term), Value::Compound(UNNAMED, ..));
        let rows = found.rows("answer").filter(|row| row.iter().all(is_named));
        let rows = rows.sorted_unstable_by(|a, b| terms.compare_rows(a, b));
        let wording = self.wording();
        let is_tree = |disjunct| is_tree(disjunct, selected, terms);
        Ok(Answers {
            rows: rows.map(|row| row.iter().map(|&term| wording.turtle(term)).collect()).collect(),
            complete: self.theory.left_out.is_empty()
                && (self.theory.is_exact_beyond_trees() || query.disjuncts.iter().all(is_tree)),
            left_out: self.theory.left_out.clone(),
            warnings: self.unknown_names(&query),
            variables: query.selected,
        })
    }

    fn model_for(&self, query: &Sparql) -> Result<Model> {
        let terms = &self.theory.terms;
        let closure = self.theory.close(&self.assertions)?;
        let is_link =
            |triple: &&[Operand; 3]| triple[1] != Operand::Constant(terms.iri(rdf::TYPE.as_str()));
        let depth =
            query.disjuncts.iter().map(|part| part.triples.iter().filter(is_link).count()).max();
        let mut unravelling = Unravelling::new(&closure, terms, depth.unwrap_or(0).max(1));
        let predicates = query.disjuncts.iter().flat_map(|part| &part.triples);
        unravelling.properties = predicates.map(|triple| constant(&triple[1])).collect();
        let individuals =
            individuals(&self.assertions, &self.theory.axioms).into_iter().collect_vec();
        unravelling.add(None, &individuals)?;
        // A part of the query with no answer variable can match at any depth, and something exists.
        let thing = owl::class_term(terms, terms.iri(owl::iri::THING));
        let (mut waiting, mut witnesses) =
            ([individuals, vec![thing]].concat(), FxHashSet::from_iter([thing]));
        while let Some(context) = waiting.pop() {
            let promised = closure.with_prefix("promise", &[context]).map(|row| row[2]);
            waiting.extend(promised.filter(|&witness| witnesses.insert(witness)));
        }
        witnesses.into_iter().try_for_each(|witness| unravelling.add_witness(witness))?;
        Ok(unravelling.into_model())
    }

    fn unknown_names(&self, query: &Sparql) -> Vec<String> {
        let terms = &self.theory.terms;
        let class = Some(terms.iri(rdf::TYPE.as_str()));
        let triples = query.disjuncts.iter().flat_map(|part| &part.triples);
        let names =
            triples.filter_map(|[_, p, o]| constant(if constant(p) == class { o } else { p }));
        let is_known = |&name: &Term| {
            let kinds = [Entity::Class, Entity::ObjectProperty, Entity::DataProperty];
            terms.show(name) == owl::iri::THING
                || kinds.iter().any(|&kind| self.vocabulary.contains(kind, name))
        };
        let unknown = names.unique().filter(|name| !is_known(name));
        unknown
            .map(|name| format!("<{}> is no class or property of the ontology", terms.show(name)))
            .collect()
    }
}

fn constant(operand: &Operand) -> Option<Term> {
    match operand {
        Operand::Constant(term) => Some(*term),
        Operand::Variable(_) => None,
    }
}

/// Whether each variable that may be unnamed has at most one link into it, with no cycle.
fn is_tree(disjunct: &Disjunct, selected: &[String], terms: &Terms) -> bool {
    let class = Some(terms.iri(rdf::TYPE.as_str()));
    let may_be_unnamed =
        |operand: &Operand| matches!(operand, Operand::Variable(v) if !selected.contains(v));
    let links = disjunct.triples.iter().filter(|triple| constant(&triple[1]) != class);
    let mut links = links.filter(|triple| may_be_unnamed(&triple[2])).collect_vec();
    while let Some(leaf) = links.iter().position(|leaf| {
        links.iter().flat_map(|link| [&link[0], &link[2]]).filter(|end| **end == leaf[2]).count()
            == 1
    }) {
        links.swap_remove(leaf);
    }
    links.is_empty()
}

/// The triples of the model that some pattern of `query` could match.
fn triples(model: &Model, query: &Sparql, terms: &Terms) -> Facts {
    let patterns = query.disjuncts.iter().flat_map(|part| &part.triples);
    let patterns: FxHashSet<_> = patterns.map(|[_, p, o]| (constant(p), constant(o))).collect();
    let is_asked = |property: Term, object: Option<Term>| {
        patterns.iter().any(|&(p, o)| {
            p.is_none_or(|p| p == property) && o.zip(object).is_none_or(|(a, b)| a == b)
        })
    };
    let unnamed = |node: Node, part| terms.compound(UNNAMED, Term::index(node as usize), part);
    let names = (0..model.nodes() as Node)
        .map(|node| model.name(node).unwrap_or_else(|| unnamed(node, Term::MISSING)));
    let (names, mut facts) = (names.collect_vec(), Facts::default());
    let (table, is_a) = (facts.table_mut("triple", 3), terms.iri(rdf::TYPE.as_str()));
    let thing = terms.iri(owl::iri::THING);
    if is_asked(is_a, Some(thing)) {
        names.iter().for_each(|&name| table.push(&[name, is_a, thing]));
    }
    let classes = model.classes().into_iter().filter_map(|c| Some((c, owl::class_iri(terms, c)?)));
    for (class, iri) in classes.filter(|&(_, iri)| is_asked(is_a, Some(iri))) {
        model
            .passing(Test::Class(class))
            .ones()
            .for_each(|node| table.push(&[names[node], is_a, iri]));
    }
    for property in model.object_properties().into_iter().filter(|&p| is_asked(p, None)) {
        for (from, to) in model.pairs(Role::forward(property)) {
            table.push(&[names[from as usize], property, names[to as usize]]);
        }
    }
    let unknown = unnamed_value(terms);
    for property in model.data_properties().into_iter().filter(|&p| is_asked(p, None)) {
        for &(value, node) in model.values(property) {
            let value = if value == unknown { unnamed(node, property) } else { value };
            table.push(&[names[node as usize], property, value]);
        }
    }
    facts
}

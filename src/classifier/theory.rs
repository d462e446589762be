//! The ontology as rules and facts for certain answers, under EL or DL-Lite as it requires.

use std::sync::OnceLock;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::memory::{Memory, Step};
use crate::datalog::{Engine, Facts, Plan, Program, Term, Terms, Worlds};
use crate::error::{Error, ErrorKind, Result};
use crate::owl::{self, Axiom, Entity, Kind, LeftOut, Ontology, Sort};
use crate::rules::Rules;

/// The relations of assertions, with their arities.
pub const ASSERTIONS: [(&str, usize); 4] =
    [("has_type", 2), ("has_link", 3), ("has_value", 3), ("same", 2)];

const MODEL: [&str; 10] = [
    "member",
    "edge",
    "edge_into",
    "promise",
    "nominal",
    "self_edge",
    "value",
    "unnamed_value",
    "subrole",
    "inconsistent",
];

/// The constructs that `rules/ql.dl` adds to those of `rules/el.dl`.
const BEYOND_EL: [Kind; 6] = [
    Kind::ObjectInverseOf,
    Kind::InverseObjectProperties,
    Kind::SymmetricObjectProperty,
    Kind::AsymmetricObjectProperty,
    Kind::DisjointObjectProperties,
    Kind::DisjointDataProperties,
];

pub struct Theory {
    pub terms: Terms,
    pub rules: Rules,
    pub engine: Engine,
    pub memory: Memory,
    pub files: Vec<&'static str>,
    /// The files, with the relations of `rules/canonical.dl` as outputs.
    program: OnceLock<Result<Program>>,
    /// The normal form, without the assertions.
    pub axioms: Facts,
    /// The assertions in the ontology's own files.
    pub assertions: Facts,
    /// The facts that say which roles are inverse, and nothing about them.
    inverses: Facts,
    pub left_out: LeftOut,
}

impl Theory {
    pub fn new(ontology: &Ontology, rules: &Rules, engine: Engine, memory: &Memory) -> Self {
        let mut theory = Theory {
            terms: ontology.terms().clone(),
            rules: rules.clone(),
            engine,
            memory: memory.clone(),
            program: OnceLock::new(),
            files: vec!["el.dl", "canonical.dl"],
            axioms: ontology.facts().clone(),
            assertions: Facts::default(),
            inverses: Facts::default(),
            left_out: ontology.left_out().clone(),
        };
        for (relation, _) in ASSERTIONS {
            if let Some(table) = theory.axioms.remove(relation) {
                theory.assertions.set(relation, table);
            }
        }
        let is_ql = |(cause, _): (&str, usize)| BEYOND_EL.iter().any(|kind| kind.name() == cause);
        if ontology.left_out().causes().any(is_ql) {
            theory.add_ql(ontology);
        }
        theory
    }

    fn add_ql(&mut self, ontology: &Ontology) {
        let terms = &self.terms;
        self.files.push("ql.dl");
        for &role in ontology.vocabulary().entities(Entity::ObjectProperty) {
            self.inverses.insert("inverse", &[role, inverse(terms, role)]);
            self.inverses.insert("inverse", &[inverse(terms, role), role]);
        }
        self.axioms.merge(&self.inverses);
        let has = |relation: &&str| self.axioms.len(relation) > 0;
        let is_mixture = ["some_on_left", "chain", "told_individual", "key"].iter().any(has);
        if !is_mixture {
            BEYOND_EL.iter().for_each(|kind| self.left_out.remove(kind.name()));
        }
        for stated in ontology.axioms() {
            add_ql_facts(terms, &stated.axiom, &mut self.axioms);
            // An axiom is counted under its first cause only, and an inverse may hide another.
            let forward = without_inverses(terms, stated.axiom.kind, &stated.axiom.arguments);
            if !is_mixture
                && forward != stated.axiom.arguments
                && stated.axiom.facts(terms).1 == Some(Kind::ObjectInverseOf.name())
                && let (_, Some(cause)) = Axiom::new(stated.axiom.kind, &forward).facts(terms)
            {
                let shown = || stated.axiom.show(terms, ontology.prefixes());
                self.left_out.add(cause, || (shown(), Some(ontology.place(stated))));
            }
        }
    }

    /// The input that some of the ontology's axioms make, in place of [`Theory::axioms`].
    pub fn facts_of<'a>(&self, axioms: impl Iterator<Item = &'a Axiom>) -> Facts {
        let mut facts = self.inverses.clone();
        // Any axiom's facts say which classes are ⊤ and ⊥.
        let thing = owl::class_term(&self.terms, self.terms.iri(owl::iri::THING));
        facts.merge(&Axiom::new(Kind::Class, &[thing]).facts(&self.terms).0);
        for axiom in axioms {
            facts.merge(&axiom.facts(&self.terms).0);
            add_ql_facts(&self.terms, axiom, &mut facts);
        }
        facts
    }

    /// Whether the model gives all certain answers, given that nothing was left out, even to a
    /// query that is no tree.
    pub fn is_exact_beyond_trees(&self) -> bool {
        let has = |relation: &&str| self.axioms.len(relation) + self.assertions.len(relation) > 0;
        !has(&"told_link") || !["chain", "told_individual", "same", "key"].iter().any(has)
    }

    /// Whether nothing about an individual depends on those that no chain of links joins it to.
    pub fn is_local(&self) -> bool {
        self.axioms.len("told_individual") + self.axioms.len("key") == 0
            && self.rules.edited().next().is_none()
    }

    fn program_with(&self, more: &[&'static str], outputs: &[&str]) -> Result<Program> {
        let mut program = self.rules.program(&[&self.files, more].concat())?;
        program.select_outputs(outputs.iter().copied());
        Ok(program)
    }

    fn program(&self) -> Result<&Program> {
        self.program.get_or_init(|| self.program_with(&[], &MODEL)).as_ref().map_err(Error::clone)
    }

    /// The outputs of one step of a run. Unless it is `None`, a live memory keeps its dataflow.
    pub(super) fn run(
        &self,
        step: impl Into<Option<Step>>,
        program: &Program,
        inputs: Facts,
    ) -> Result<Facts> {
        let plan = || Plan::new(program, &self.terms);
        match step.into() {
            Some(step) => self.memory.run(step, program, plan, inputs, self.engine),
            None => plan()?.run(&inputs, self.engine),
        }
    }

    /// The plan that turns axioms and assertions into the relations of `rules/canonical.dl`.
    pub fn plan(&self) -> Result<Plan> {
        Plan::new(self.program()?, &self.terms)
    }

    /// The canonical model of the axioms and `assertions`.
    pub fn close(&self, assertions: &Facts) -> Result<Facts> {
        let closure = self.run(Step::Closure, self.program()?, self.with_axioms(assertions))?;
        if closure.len("inconsistent") == 0 {
            return Ok(closure);
        }
        let bottom = owl::class_term(&self.terms, self.terms.iri(owl::iri::NOTHING));
        let impossible = closure.rows("member").filter(|row| row[1] == bottom).map(|row| row[0]);
        let named =
            impossible.filter(|&x| matches!(self.terms.value(x), crate::datalog::Value::Iri(_)));
        let named = named.k_smallest_by(3, |&a, &b| self.terms.compare(a, b));
        let message = match named.map(|x| format!("<{}>", self.terms.show(x))).join(", ") {
            names if names.is_empty() => "the ontology is inconsistent".to_owned(),
            names => format!("the ontology and the data are inconsistent: they rule out {names}"),
        };
        Err(Error::new(ErrorKind::Inconsistent, message)
            .help("every query would match every example; look at disjoint classes and ranges"))
    }

    /// The canonical model of `background`, and beside it that of each world of `assertions`.
    pub fn close_worlds(&self, background: &Facts, assertions: &Facts) -> Result<Facts> {
        let (program, changing) = (self.program()?, ASSERTIONS.map(|(relation, _)| relation));
        let plan = || Ok(Worlds::new(program, &self.terms, &[&changing])?.plan_through(1));
        let mut inputs = self.with_axioms(background);
        inputs.merge(&Worlds::as_inputs(1, assertions));
        self.memory.run(Step::BorderClosure, program, plan, inputs, self.engine)
    }

    /// Runs `rules/reach.dl` on what was measured.
    pub fn reach(&self, assertions: &Facts, mut measured: Facts) -> Result<Facts> {
        self.inverses.rows("inverse").for_each(|pair| measured.insert("mirror", pair));
        measured.merge(&self.with_axioms(assertions));
        let outputs = ["needs", "needs_back", "moves", "moves_back", "unbounded"];
        self.run(Step::Reach, &self.program_with(&["reach.dl"], &outputs)?, measured)
    }

    pub fn with_axioms(&self, assertions: &Facts) -> Facts {
        let mut facts = self.axioms.clone();
        facts.merge(assertions);
        facts
    }
}

/// Every individual that is declared, or that an assertion or an axiom names.
pub fn individuals(assertions: &Facts, axioms: &Facts) -> FxHashSet<Term> {
    let subjects = ASSERTIONS.map(|(relation, _)| (assertions, relation, 0));
    let objects = [(assertions, "has_link", 2), (assertions, "same", 1)];
    let named = [(axioms, "declared", 0), (axioms, "listed", 0), (axioms, "told_individual", 1)];
    let columns = subjects.into_iter().chain(objects).chain(named);
    columns
        .flat_map(|(facts, relation, column)| facts.rows(relation).map(move |row| row[column]))
        .collect()
}

fn inverse(terms: &Terms, role: Term) -> Term {
    match owl::expression(terms, role) {
        Some((_, inverted)) => inverted[0],
        None => Kind::ObjectInverseOf.of(terms, &[role]),
    }
}

fn add_ql_facts(terms: &Terms, axiom: &Axiom, facts: &mut Facts) {
    match (axiom.kind, &axiom.arguments[..]) {
        (Kind::InverseObjectProperties, &[first, second]) => {
            facts.insert("told_subrole", &[first, inverse(terms, second)]);
            facts.insert("told_subrole", &[inverse(terms, second), first]);
        }
        (Kind::SymmetricObjectProperty, &[role]) => {
            facts.insert("told_subrole", &[role, inverse(terms, role)]);
        }
        (Kind::AsymmetricObjectProperty, &[role]) => {
            facts.insert("disjoint_roles", &[role, inverse(terms, role)]);
        }
        (kind @ (Kind::DisjointObjectProperties | Kind::DisjointDataProperties), properties) => {
            let of_objects = kind == Kind::DisjointObjectProperties;
            let relation = if of_objects { "disjoint_roles" } else { "disjoint_attributes" };
            let pairs = properties.iter().copied().array_combinations::<2>();
            pairs.for_each(|pair| facts.insert(relation, &pair));
        }
        _ => {}
    }
}

fn without_inverses(terms: &Terms, kind: Kind, arguments: &[Term]) -> owl::Arguments {
    let forward = |(sort, argument)| match owl::expression(terms, argument) {
        Some((Kind::ObjectInverseOf, inverted)) => inverted[0],
        Some((kind, inner)) if sort == Sort::Class && kind != Kind::Class => {
            kind.of(terms, &without_inverses(terms, kind, &inner))
        }
        _ => argument,
    };
    kind.sorted(arguments).map(forward).collect()
}

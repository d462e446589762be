//! Whether some imported facts can stand beside the base: no contradiction, and no denial.

use rustc_hash::FxHashSet;

use super::settings::Settings;
use crate::datalog::{Engine, Facts, Plan, Program, Term, Terms, Worlds, prove};
use crate::error::{Error, ErrorKind, Place, Result};
use crate::rules::Rules;
use crate::source::{self, Constraints, Names, PredicateKind};

/// An assertion: its relation's kind, and its row.
pub type Assertion = (PredicateKind, Vec<Term>);

const CONTRADICTION: &str = "it contradicts the ontology";

pub struct Checker {
    terms: Terms,
    worlds: Worlds,
    /// The closure of the base, which is the parent of every trial's world.
    base: Facts,
    denials: Option<Denials>,
}

struct Denials {
    program: Program,
    plan: Plan,
    predicates: FxHashSet<Term>,
    is_monotone: bool,
    /// The entailments of the base that the rules read, in the trial's world.
    base: Facts,
}

/// The one world of a trial.
fn world() -> Term {
    Term::index(0)
}

fn in_world(row: &[Term]) -> Vec<Term> {
    [&[world()], row].concat()
}

impl Checker {
    pub fn new(settings: &Settings, names: &Names, rules: &Rules, base: &Facts) -> Result<Checker> {
        let terms = names.terms().clone();
        let asserted = PredicateKind::ALL.map(PredicateKind::asserted);
        let worlds = Worlds::new(&rules.program(&["el.dl"])?, &terms, &[&asserted])?;
        let base = worlds.close(0, &Facts::default(), base, Engine::Batch)?;
        if base.len("inconsistent") > 0 {
            let message = "the ontology and the tables contradict each other before any import";
            return Err(Error::new(ErrorKind::Inconsistent, message));
        }
        let mut checker = Checker { terms, worlds, base, denials: None };
        let Some(path) = &settings.constraints else { return Ok(checker) };
        checker.denials = Some(Denials::new(&source::read_rules(&[path])?, names, &checker.base)?);
        // Every candidate would be rejected for it. The world's own name stands in for one.
        if checker.is_monotone()
            && let Some(reason) = checker.fault(&[], &[world()])?
        {
            let message = format!("the tables break a constraint before any import: {reason}");
            return Err(Error::input(message).at(Place::file(path)));
        }
        Ok(checker)
    }

    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    pub fn base(&self) -> &Facts {
        &self.base
    }

    /// Whether facts that pass together also pass one by one.
    pub fn is_monotone(&self) -> bool {
        self.denials.as_ref().is_none_or(|denials| denials.is_monotone)
    }

    /// Why `assertions` cannot be added, if they cannot, while `candidates` are being matched.
    pub fn fault(&self, assertions: &[Assertion], candidates: &[Term]) -> Result<Option<String>> {
        let closed = self.close(assertions)?;
        if closed.len("inconsistent@1") > 0 {
            return Ok(Some(CONTRADICTION.to_owned()));
        }
        let Some(denials) = &self.denials else { return Ok(None) };
        let rejected = denials.plan.run(&denials.inputs(&closed, candidates), Engine::Batch)?;
        Ok(rejected.rows("reject").map(|row| self.terms.show(row[1]).into_owned()).min())
    }

    /// The entailments on which a constraint gives this `reason`, or `None` for a contradiction.
    pub fn denied(
        &self,
        assertions: &[Assertion],
        candidate: Term,
        reason: &str,
    ) -> Result<Option<Vec<Assertion>>> {
        let denials = self.denials.as_ref().filter(|_| reason != CONTRADICTION);
        let Some(denials) = denials else { return Ok(None) };
        let inputs = denials.inputs(&self.close(assertions)?, &[candidate]);
        let goal = [("reject", &[world(), self.terms.text(reason)][..])];
        let proof = prove(&denials.program, &self.terms, &inputs, &goal, Engine::Batch)?;
        let read = proof.into_iter().flatten().filter_map(|fact| {
            let kind = PredicateKind::ALL.into_iter().find(|k| k.entailed() == fact.relation)?;
            fact.rule.is_none().then(|| (kind, fact.row[1..].to_vec()))
        });
        Ok(Some(read.collect()))
    }

    fn close(&self, assertions: &[Assertion]) -> Result<Facts> {
        let mut added = Facts::default();
        assertions.iter().for_each(|(kind, row)| added.insert(kind.asserted(), &in_world(row)));
        self.worlds.close(1, &self.base, &added, Engine::Batch)
    }
}

impl Denials {
    fn new(rules: &Program, names: &Names, closed: &Facts) -> Result<Denials> {
        let Constraints { program, predicates, is_monotone } = Constraints::compile(rules, names)?;
        let (predicates, mut base) = (FxHashSet::from_iter(predicates), Facts::default());
        for relation in PredicateKind::ALL.map(PredicateKind::entailed) {
            let read = closed.rows(relation).filter(|row| predicates.contains(&row[1]));
            read.for_each(|row| base.insert(relation, &in_world(row)));
        }
        let plan = Plan::new(&program, names.terms())?;
        Ok(Denials { program, plan, predicates, is_monotone, base })
    }

    /// What the rules read of a trial's closure.
    fn inputs(&self, closed: &Facts, candidates: &[Term]) -> Facts {
        let mut inputs = self.base.clone();
        candidates.iter().for_each(|&x| inputs.insert("candidate", &[world(), x]));
        for relation in PredicateKind::ALL.map(PredicateKind::entailed) {
            let twin = format!("{relation}@1");
            let read = closed.rows(&twin).filter(|row| self.predicates.contains(&row[2]));
            read.for_each(|row| inputs.insert(relation, row));
        }
        inputs
    }
}

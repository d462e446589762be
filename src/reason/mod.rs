//! Taxonomy, types, entailment and justifications.
//!
//! ```
//! use surnia::{datalog::Terms, owl::Ontology, reason::Reasoner};
//!
//! let text = "Prefix(:=<urn:pets:>) Ontology(SubClassOf(:Cat :Mammal) SubClassOf(:Mammal :Animal))";
//! let ontology = Ontology::parse("pets.ofn", text, &Terms::new())?;
//! let reasoner = Reasoner::new(&ontology);
//!
//! let question = ontology.parse_axiom("SubClassOf(:Cat :Animal)")?;
//! assert_eq!(reasoner.why(&question)?.unwrap().justification.len(), 2);
//! # Ok::<(), surnia::Error>(())
//! ```

mod account;
mod doubts;
mod entail;
mod hanging;
mod hierarchy;
mod listing;
mod live;
mod why;

pub use entail::{Answer, Answers};
pub use listing::{Extent, Listing, Topic};
pub use live::{LiveReasoner, PairChanges};
pub use why::{ProofStep, Why};

use crate::datalog::{Engine, Facts, Plan, Term, Terms, Worlds};
use crate::error::{Error, ErrorKind, Result};
use crate::owl::{LeftOut, Ontology};
use crate::rules::Rules;

/// Answers questions about one ontology. Each question is one run of the rules.
#[derive(Clone, Debug)]
pub struct Reasoner<'a> {
    ontology: &'a Ontology,
    terms: &'a Terms,
    rules: Rules,
    engine: Engine,
}

/// The result of one run on a consistent ontology.
struct Closure {
    facts: Facts,
    left_out: LeftOut,
}

/// How many classes are assumed at a time, each in its own world.
const WORLDS_PER_CHUNK: usize = 256;

impl<'a> Reasoner<'a> {
    pub fn new(ontology: &'a Ontology) -> Self {
        let terms = ontology.terms();
        Reasoner { ontology, terms, rules: Rules::default(), engine: Engine::default() }
    }

    pub fn with_rules(self, rules: Rules) -> Self {
        Reasoner { rules, ..self }
    }

    pub fn with_engine(self, engine: Engine) -> Self {
        Reasoner { engine, ..self }
    }

    /// Fails with [`ErrorKind::Inconsistent`] and the reason if the ontology has no model, as the
    /// listings do. Otherwise it has one for certain only if nothing was left out.
    pub fn check(&self) -> Result<LeftOut> {
        Ok(self.close(&self.on_demand(), &[], &[])?.left_out)
    }

    /// The ontology's facts, for a question that needs few of its classes.
    fn on_demand(&self) -> Facts {
        let mut facts = self.ontology.facts().clone();
        facts.insert("on_demand", &[]);
        facts
    }

    /// Runs `el.dl` and further rule files for the relations `outputs`.
    fn close(&self, input: &Facts, files: &[&str], outputs: &[&str]) -> Result<Closure> {
        let mut program = self.rules.program(&[&["el.dl", "completeness.dl"], files].concat())?;
        program.select_outputs([outputs, &["inconsistent", "gap"]].concat());
        let facts = Plan::new(&program, self.terms)?.run(input, self.engine)?;
        if facts.len("inconsistent") > 0 {
            return Err(self.inconsistency()?);
        }
        let mut left_out = self.ontology.left_out().clone();
        let mut gaps: Vec<_> = facts.rows("gap").collect();
        gaps.sort_by(|a, b| self.terms.compare_rows(a, b));
        for gap in gaps {
            left_out.add(&self.terms.show(gap[0]), || (self.ontology.show(gap[1]), None));
        }
        Ok(Closure { facts, left_out })
    }

    /// The error for an inconsistent ontology, with the axioms that make it so.
    fn inconsistency(&self) -> Result<Error> {
        let mut message = "the ontology is inconsistent".to_owned();
        if let Some(why) = self.why_inconsistent()? {
            message += ", because these axioms contradict each other:";
            for stated in &why.justification {
                let (axiom, place) =
                    (self.ontology.describe(&stated.axiom), self.ontology.place(stated));
                message += &format!("\n{axiom}  ({place})");
            }
        }
        Ok(Error::new(ErrorKind::Inconsistent, message))
    }

    /// Supposes of each class in turn that it has a member. Returns the pairs of a class and a
    /// further subsumer, which is ⊥ if it can have none.
    fn suppose(&self, input: &Facts, classes: &[Term]) -> Result<Vec<[Term; 2]>> {
        let mut found = Vec::new();
        if classes.is_empty() {
            return Ok(found);
        }
        let worlds = self.suppositions()?;
        let mut input = input.clone();
        classes.iter().for_each(|&class| input.insert("asked", &[class]));
        let base = worlds.close(0, &Facts::default(), &input, self.engine)?;
        let nothing = self.class(crate::owl::iri::NOTHING);
        for chunk in classes.chunks(WORLDS_PER_CHUNK) {
            let mut assumed = Facts::default();
            chunk.iter().for_each(|&class| assumed.insert("assumed", &[class, class]));
            let closed = worlds.close(1, &base, &assumed, self.engine)?;
            found.extend(supposed(&closed, nothing));
        }
        Ok(found)
    }

    /// The rules, with a level of worlds that each assume a class and are named by it.
    fn suppositions(&self) -> Result<Worlds> {
        let mut program = self.rules.program(&["el.dl"])?;
        program.select_outputs(["subsumer", "inconsistent"]);
        Worlds::new(&program, self.terms, &[&["assumed"]])
    }

    fn class(&self, iri: &str) -> Term {
        crate::owl::class_term(self.terms, self.terms.iri(iri))
    }
}

/// The pairs of a class and a further subsumer in the closed [`Reasoner::suppositions`], each once.
fn supposed(closed: &Facts, nothing: Term) -> impl Iterator<Item = [Term; 2]> {
    let own = closed.rows("subsumer@1").filter(move |row| row[0] == row[1] && row[2] != nothing);
    let empty = closed.rows("inconsistent@1").map(move |row| [row[0], nothing]);
    own.map(|row| [row[0], row[2]]).chain(empty)
}

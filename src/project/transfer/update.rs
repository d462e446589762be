//! External knowledge arrives, or is withdrawn. No model is trained again, since none has seen it.

use serde::Serialize;

use super::Study;
use super::external::TripleChange;
use crate::datalog::Term;
use crate::error::{Error, Result};
use crate::owl::{self, Axiom};
use crate::progress::Progress;
use crate::source::{Change, Statement};
use crate::transfer::import::Decision;

/// What a commit did to the closures.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Update {
    /// How many samples reach something that changed, and were closed again.
    pub samples_closed: usize,
    /// The import decisions that are now different.
    pub decisions: Vec<Decision>,
}

impl Study {
    /// Applies all of `commit` or, after an error, none of it.
    ///
    /// Triples, and assertions in a knowledge base's vocabulary, change the knowledge bases. Any
    /// other axiom joins the ontology for every domain.
    pub fn apply(&mut self, commit: &[Change]) -> Result<Update> {
        let (mut axioms, mut triples) = (self.axioms.clone(), TripleChange::new());
        for Change { is_added, statement, place } in commit {
            let refuse = |message: &str| Error::input(message).at(place.clone());
            match (statement, *is_added) {
                (Statement::Triple(_), _) if self.external.0.is_empty() => {
                    return Err(refuse("the project has no knowledge base for this triple"));
                }
                (Statement::Triple(triple), holds) => _ = triples.insert(*triple, holds),
                (Statement::Axiom(axiom), holds) if let Some(triple) = self.as_triple(axiom) => {
                    triples.insert(triple, holds);
                }
                (Statement::Axiom(axiom), true) => _ = axioms.insert(axiom.clone()),
                (Statement::Axiom(axiom), false) if axioms.remove(axiom) => {}
                (Statement::Axiom(_), false) => {
                    return Err(refuse("only an axiom that arrived as a change can be withdrawn")
                        .help("name an imported fact in the knowledge base's vocabulary"));
                }
            }
        }

        let (before, undo) = (self.external.decisions(), self.external.undoing(&triples));
        let shared = owl::facts_of(&axioms, self.ontology.terms());
        let closed = self.external.change(std::iter::repeat(&triples)).and_then(|()| {
            let imported = self.external.of_each(&self.roots);
            self.closures.set_external(&shared, &imported, Progress::default())
        });
        if closed.is_err() {
            self.external.change(undo.iter())?;
        }
        let samples_closed = closed?;
        self.axioms = axioms;
        let now = self.external.decisions().into_values().flatten();
        let changed = now.zip(before.into_values().flatten()).filter(|(now, before)| now != before);
        Ok(Update { samples_closed, decisions: changed.map(|(now, _)| now).collect() })
    }

    /// The triple that an assertion stands for, if its class or property is a knowledge base's.
    fn as_triple(&self, axiom: &Axiom) -> Option<[Term; 3]> {
        let triple = axiom.as_triple(self.ontology.terms())?;
        self.external.reads(triple[1], triple[2]).then_some(triple)
    }
}

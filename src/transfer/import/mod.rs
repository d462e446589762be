//! Matching individuals with an external knowledge base, and importing what is consistent.
//!
//! This is Algorithm 1 of the transfer paper, with the candidates ranked first. `import.dl` finds
//! the candidates and what each offers, Rust picks one, and `el.dl` and the constraints check it.

mod check;
mod choose;
mod decision;
mod fetch;
mod knowledge;
mod settings;
mod wanted;

pub(crate) use choose::Fault;
pub use decision::{Candidate, Decision, Imported, Outcome, Rejection};
pub use settings::{Match, Settings};

use self::check::Checker;
use self::choose::Trials;
use self::knowledge::Knowledge;
use self::wanted::Wanted;
use crate::datalog::{Engine, Facts, Term};
use crate::error::Result;
use crate::progress::Progress;
use crate::rules::Rules;
use crate::source::{self, Alignment, Endpoint, Names};

/// The import from one knowledge base, which can follow changes to it.
pub struct Importer {
    wanted: Vec<Wanted>,
    knowledge: Knowledge,
    checker: Checker,
    imported: Imported,
    trials: Trials,
}

/// Whom to match, and what the study knows of them.
#[derive(Clone, Copy)]
pub struct Asking<'a> {
    pub names: &'a Names<'a>,
    pub rules: &'a Rules,
    /// The inputs of `el.dl`: the ontology, and the assertions from the tables.
    pub base: &'a Facts,
    pub roots: &'a [Term],
}

impl Importer {
    /// Reads the knowledge base and matches those roots that are in a class of `settings`.
    pub fn new(
        settings: &Settings,
        asking: Asking,
        engine: Engine,
        progress: Progress,
    ) -> Result<Importer> {
        Importer::after(None, settings, asking, engine, progress)
    }

    /// As [`Importer::new`], with the changes that an `earlier` one has taken in.
    pub fn after(
        earlier: Option<&Importer>,
        settings: &Settings,
        Asking { names, rules, base, roots }: Asking,
        engine: Engine,
        progress: Progress,
    ) -> Result<Importer> {
        let stage = progress.stage("Importing", settings.from.len());
        let checker = Checker::new(settings, names, rules, base)?;
        let wanted = wanted::select(settings, names, checker.base(), roots)?;
        let alignment = Alignment::compile(&source::read_rules(&[&settings.alignment])?, names)?;
        let mut knowledge = Knowledge::new(&alignment, settings, names, rules, &wanted)?;
        let mut endpoints = Vec::new();
        for source in &settings.from {
            if let Some(url) = Endpoint::url(source) {
                endpoints.push(Endpoint::new(url, settings.cache.as_deref())?);
            } else {
                knowledge.read_file(source)?;
                stage.advance(1);
            }
        }
        if !endpoints.is_empty() {
            alignment.check_reads_nearby()?;
            fetch::fetch(&endpoints, &wanted, &mut knowledge)?;
        }
        earlier.into_iter().for_each(|earlier| knowledge.repeat_edits(&earlier.knowledge));
        knowledge.start(engine)?;
        let (imported, trials) = choose::choose(&wanted, knowledge.offers(), &checker)?;
        stage.finish(imported.summary());
        Ok(Importer { wanted, knowledge, checker, imported, trials })
    }

    pub fn imported(&self) -> &Imported {
        &self.imported
    }

    /// One for each candidate that failed the check.
    pub(crate) fn faults(&self) -> impl Iterator<Item = Result<Fault>> {
        self.trials.faults(self.knowledge.offers(), &self.checker)
    }

    /// Whether a triple with this predicate and object can matter to the import.
    pub fn reads(&self, predicate: Term, object: Term) -> bool {
        self.knowledge.reads(predicate, object)
    }

    /// Whether the knowledge base has this triple, and it can matter.
    pub fn has(&self, triple: &[Term; 3]) -> bool {
        self.knowledge.has(triple)
    }

    /// Removes and then adds triples of the knowledge base. After an error, nothing has changed.
    pub fn change(&mut self, added: &[[Term; 3]], removed: &[[Term; 3]]) -> Result<&Imported> {
        let edit = self.knowledge.edit(added, removed);
        if self.knowledge.apply(&edit)? {
            match choose::choose(&self.wanted, self.knowledge.offers(), &self.checker) {
                Ok(chosen) => (self.imported, self.trials) = chosen,
                Err(error) => return self.knowledge.apply(&edit.reversed()).and(Err(error)),
            }
        }
        Ok(&self.imported)
    }
}

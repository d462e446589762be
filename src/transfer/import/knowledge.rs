//! The triples of an external base, and the candidates and offers that `import.dl` derives.

use std::path::Path;

use oxrdf::vocab::rdf;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Settings;
use super::wanted::{Search, Wanted};
use crate::datalog::{Changes, Engine, Facts, Maintained, Plan, Term, Terms};
use crate::error::Result;
use crate::owl;
use crate::rules::Rules;
use crate::source::{self, Alignment, Names, PredicateKind};

pub type Triple = [Term; 3];

/// The triples that can matter: those of some properties, and the members of some classes.
struct Relevant {
    properties: FxHashSet<String>,
    classes: FxHashSet<String>,
}

impl Relevant {
    fn has(&self, predicate: &str, object: Option<&str>) -> bool {
        let is_class = || object.is_some_and(|class| self.classes.contains(class));
        self.properties.contains(predicate) || (predicate == rdf::TYPE.as_str() && is_class())
    }
}

/// A change to the triples, in which each added one is new and each removed one is there.
pub struct Edit {
    added: FxHashSet<Triple>,
    removed: FxHashSet<Triple>,
}

impl Edit {
    pub fn reversed(self) -> Edit {
        Edit { added: self.removed, removed: self.added }
    }
}

pub struct Knowledge {
    terms: Terms,
    plan: Plan,
    relevant: Relevant,
    /// The inputs of `import.dl` that come from the project.
    asked: Facts,
    by_name: Vec<Wanted>,
    triples: FxHashSet<Triple>,
    /// Whether each triple that a change has named holds.
    edits: FxHashMap<Triple, bool>,
    offers: Maintained,
}

impl Knowledge {
    pub fn new(
        alignment: &Alignment,
        settings: &Settings,
        names: &Names,
        rules: &Rules,
        wanted: &[Wanted],
    ) -> Result<Knowledge> {
        let terms = names.terms().clone();
        let plan = Plan::new(&alignment.followed_by(rules.program(&["import.dl"])?), &terms)?;
        let mut relevant = Relevant {
            properties: alignment.properties.iter().cloned().collect(),
            classes: alignment.classes.iter().cloned().collect(),
        };
        // Those of every match, since an individual of its class may yet become a root.
        let pairs = settings.matches.iter().flat_map(|entry| entry.key.iter().chain(&entry.name));
        for [_, property] in pairs {
            relevant.properties.insert(terms.show(names.individual(property)?).into_owned());
        }
        let (mut asked, mut by_name) = (Facts::default(), Vec::new());
        for role in &settings.follow {
            asked.insert("follow", &[names.predicate_as(PredicateKind::Link, role)?]);
        }
        for one in wanted {
            let x = one.individual;
            if let Some(property) = one.name_property {
                asked.insert("name_property", &[x, property]);
            }
            match one.search {
                Search::Key(property, ref values) => {
                    values.iter().for_each(|&value| asked.insert("key", &[x, property, value]));
                }
                Search::Name => by_name.push(one.clone()),
                Search::Pin(entity) => entity.iter().for_each(|&e| asked.insert("pinned", &[x, e])),
            }
        }
        let (triples, edits) = Default::default();
        let offers = Maintained::new(plan.clone(), Facts::default(), Engine::Batch)?;
        Ok(Knowledge { terms, plan, relevant, asked, by_name, triples, edits, offers })
    }

    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// The properties whose triples can matter.
    pub fn properties(&self) -> impl Iterator<Item = &str> {
        self.relevant.properties.iter().map(String::as_str).chain([rdf::TYPE.as_str()])
    }

    /// The triples that are kept, but for those of `rdf:type`.
    pub fn triples(&self) -> impl Iterator<Item = &Triple> {
        let is_a = self.terms.iri(rdf::TYPE.as_str());
        self.triples.iter().filter(move |triple| triple[1] != is_a)
    }

    /// The outputs of `import.dl`.
    pub fn offers(&self) -> &Facts {
        self.offers.outputs()
    }

    pub fn reads(&self, predicate: Term, object: Term) -> bool {
        self.relevant.has(&self.terms.show(predicate), Some(&self.terms.show(object)))
    }

    pub fn has(&self, triple: &Triple) -> bool {
        self.triples.contains(triple)
    }

    /// Streams a file, and keeps the triples that can matter.
    pub fn read_file(&mut self, path: &Path) -> Result<()> {
        let scope = path.display().to_string();
        owl::read_triples(path, |triple| {
            self.keep(triple, &scope);
            Ok(())
        })?;
        Ok(())
    }

    /// Adds a triple before the start. Blank nodes of different scopes stay apart.
    pub fn keep(&mut self, triple: oxrdf::Triple, scope: &str) {
        let class = match &triple.object {
            oxrdf::Term::NamedNode(iri) => Some(iri.as_str()),
            _ => None,
        };
        if !self.relevant.has(triple.predicate.as_str(), class) {
            return;
        }
        let term = |node| source::node_term(&self.terms, node, scope);
        self.triples
            .insert([triple.subject.into(), triple.predicate.into(), triple.object].map(term));
    }

    /// What the outputs of `import.dl` are for the triples read so far.
    pub fn derive(&self) -> Result<Facts> {
        self.plan.run(&self.all_inputs(), Engine::Batch)
    }

    /// Before the start: makes the changes that `earlier` has had.
    pub fn repeat_edits(&mut self, earlier: &Knowledge) {
        earlier.edits.iter().for_each(|(triple, holds)| self.record(*triple, *holds));
    }

    fn record(&mut self, triple: Triple, holds: bool) {
        _ = if holds { self.triples.insert(triple) } else { self.triples.remove(&triple) };
        self.edits.insert(triple, holds);
    }

    /// Ends the reading, and derives the offers.
    pub fn start(&mut self, engine: Engine) -> Result<()> {
        self.offers = Maintained::new(self.plan.clone(), self.all_inputs(), engine)?;
        Ok(())
    }

    /// What removing and then adding these triples really changes.
    pub fn edit(&self, added: &[Triple], removed: &[Triple]) -> Edit {
        let mut added: FxHashSet<_> = added.iter().copied().collect();
        let removed = removed.iter().filter(|&t| self.triples.contains(t) && !added.contains(t));
        let removed = removed.copied().collect();
        added.retain(|triple| self.reads(triple[1], triple[2]) && !self.triples.contains(triple));
        Edit { added, removed }
    }

    /// Makes the change, unless a rule fails on it, and says whether the offers have changed.
    pub fn apply(&mut self, edit: &Edit) -> Result<bool> {
        let (added, removed) = (self.inputs(&edit.added), self.inputs(&edit.removed));
        let changes = self.offers.change(Changes { added, removed })?;
        edit.removed.iter().for_each(|triple| self.record(*triple, false));
        edit.added.iter().for_each(|triple| self.record(*triple, true));
        Ok(!(changes.added.is_empty() && changes.removed.is_empty()))
    }

    fn all_inputs(&self) -> Facts {
        let mut inputs = self.inputs(&self.triples);
        inputs.merge(&self.asked);
        inputs
    }

    /// The inputs that stand for `triples`. Each fact comes from one triple, and goes with it.
    fn inputs<'a>(&self, triples: impl IntoIterator<Item = &'a Triple>) -> Facts {
        let mut facts = Facts::default();
        for triple @ &[entity, property, name] in triples {
            facts.insert("triple", triple);
            for one in self.by_name.iter().filter(|one| one.name_property == Some(property)) {
                if one.similarity(&self.terms.show(name)) >= Some(one.min_similarity) {
                    facts.insert("resembles", &[one.individual, entity, property, name]);
                }
            }
        }
        facts
    }
}

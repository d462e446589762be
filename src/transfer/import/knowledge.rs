//! The triples of an external base, and the candidates and offers that `import.dl` derives.

use std::path::Path;

use oxrdf::vocab::rdf;
use rustc_hash::FxHashSet;

use super::wanted::{Search, Wanted};
use crate::datalog::{Changes, Engine, Facts, Live, Plan, Term, Terms};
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
    live: Option<Live>,
    offers: Facts,
}

impl Knowledge {
    pub fn new(
        alignment: &Alignment,
        follow: &[String],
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
        let mut read = |property| relevant.properties.insert(terms.show(property).into_owned());
        let (mut asked, mut by_name) = (Facts::default(), Vec::new());
        for role in follow {
            asked.insert("follow", &[names.predicate_as(PredicateKind::Link, role)?]);
        }
        for one in wanted {
            let x = one.individual;
            if let Some(property) = one.name_property {
                read(property);
                asked.insert("name_property", &[x, property]);
            }
            match one.search {
                Search::Key(property, ref values) => {
                    read(property);
                    values.iter().for_each(|&value| asked.insert("key", &[x, property, value]));
                }
                Search::Name => by_name.push(one.clone()),
                Search::Pin(entity) => entity.iter().for_each(|&e| asked.insert("pinned", &[x, e])),
            }
        }
        let (triples, offers) = Default::default();
        Ok(Knowledge { terms, plan, relevant, asked, by_name, triples, live: None, offers })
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
        &self.offers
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
        self.plan.run(&self.all_inputs(&self.triples), Engine::Batch)
    }

    /// Ends the reading, and derives the offers.
    pub fn start(&mut self, engine: Engine) -> Result<()> {
        self.offers = match engine {
            Engine::Batch => self.derive()?,
            Engine::Live => {
                let inputs = self.all_inputs(&self.triples);
                self.live.insert(Live::start(&self.plan)).commit(&inputs, &Facts::default())?.added
            }
        };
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
        let changes = match &mut self.live {
            Some(live) => live.commit(&added, &removed)?,
            None => {
                let inputs =
                    self.all_inputs(self.triples.difference(&edit.removed).chain(&edit.added));
                Changes::between(&self.offers, &self.plan.run(&inputs, Engine::Batch)?)
            }
        };
        edit.removed.iter().for_each(|triple| _ = self.triples.remove(triple));
        self.triples.extend(&edit.added);
        self.offers.apply(&changes);
        Ok(!(changes.added.is_empty() && changes.removed.is_empty()))
    }

    fn all_inputs<'a>(&self, triples: impl IntoIterator<Item = &'a Triple>) -> Facts {
        let mut inputs = self.inputs(triples);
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

//! An ontology: the axioms of some files and of what they import.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;

use super::normal::Normaliser;
use super::read::{self, Document};
use super::{Axiom, LeftOut, Prefixes, Vocabulary, Writer};
use crate::datalog::{Facts, Term, Terms};
use crate::error::{Error, Place, Result};

/// An axiom where it was written. [`Ontology::place`] says where that is.
#[derive(Clone, Debug)]
pub struct Stated {
    pub axiom: Axiom,
    pub(super) file: u32,
    /// 0 if the syntax has no line for an axiom.
    pub(super) line: u32,
}

#[derive(Clone, Debug)]
pub struct Ontology {
    terms: Terms,
    files: Vec<PathBuf>,
    axioms: Vec<Stated>,
    labels: Vec<(Term, Term)>,
    prefixes: Prefixes,
    facts: Facts,
    left_out: LeftOut,
    /// The part of `left_out` that became no axiom.
    left_unread: LeftOut,
    unread: Option<(&'static str, String)>,
    vocabulary: OnceLock<Vocabulary>,
}

impl Ontology {
    /// Reads files in any syntax, gzipped or not, with the local files that they import.
    pub fn load(paths: &[impl AsRef<Path>], terms: &Terms) -> Result<Self> {
        Ok(Ontology::new(terms, read::files(paths, terms, None)?))
    }

    /// As [`Ontology::load`], for files that may use the declarations and prefixes of `known`.
    pub fn load_beside(paths: &[impl AsRef<Path>], known: &Ontology) -> Result<Self> {
        let documents = read::files(paths, &known.terms, Some(known.vocabulary()))?;
        Ok(Ontology::new(&known.terms, documents))
    }

    /// Reads a text in any syntax. `name` stands for its file in messages.
    pub fn parse(name: &str, text: &str, terms: &Terms) -> Result<Self> {
        Ok(Ontology::new(terms, read::text(Path::new(name), text, terms)?))
    }

    /// An ontology of just these axioms. `name` stands for their file in messages.
    pub fn of_axioms(name: &str, axioms: impl IntoIterator<Item = Axiom>, terms: &Terms) -> Self {
        let axioms = axioms.into_iter().map(|axiom| Stated { axiom, file: 0, line: 0 }).collect();
        let mut document = Document::default();
        (document.path, document.axioms) = (name.into(), axioms);
        Ontology::new(terms, vec![document])
    }

    fn new(terms: &Terms, documents: Vec<Document>) -> Self {
        let mut ontology = Ontology {
            terms: terms.clone(),
            files: documents.iter().map(|document| document.path.clone()).collect(),
            axioms: Vec::new(),
            labels: Vec::new(),
            prefixes: Prefixes::new(),
            facts: Normaliser::new(terms).facts(),
            left_out: LeftOut::default(),
            left_unread: LeftOut::default(),
            unread: None,
            vocabulary: OnceLock::new(),
        };
        for (file, mut document) in (0..).zip(documents) {
            document.axioms.iter_mut().for_each(|stated| stated.file = file);
            if ontology.axioms.is_empty() {
                std::mem::swap(&mut ontology.axioms, &mut document.axioms);
            }
            ontology.axioms.extend(document.axioms);
            ontology.labels.extend(document.labels);
            for (prefix, namespace) in document.prefixes {
                ontology.prefixes.entry(prefix).or_insert(namespace);
            }
            for (cause, example, line) in document.unread {
                ontology.unread.get_or_insert_with(|| (cause, example.clone()));
                let place = place(&ontology.files[file as usize], line);
                ontology.left_out.add(cause, || (example, Some(place)));
            }
        }
        ontology.left_unread = ontology.left_out.clone();
        ontology.normalise(0);
        ontology
    }

    /// Makes the facts of the axioms from the `first` on.
    fn normalise(&mut self, first: usize) {
        let new = &self.axioms[first..];
        let share = new.len().div_ceil(rayon::current_num_threads()).max(1 << 12);
        let normalise = |axioms| {
            let mut normaliser = Normaliser::new(&self.terms);
            let partial = <[Stated]>::iter(axioms)
                .filter_map(|stated| Some((normaliser.add(&stated.axiom)?, stated)))
                .collect::<Vec<_>>();
            (normaliser.facts(), partial)
        };
        for (facts, partial) in new.par_chunks(share).map(normalise).collect::<Vec<_>>() {
            self.facts.merge(&facts);
            for (construct, Stated { axiom, file, line }) in partial {
                let place = place(&self.files[*file as usize], *line);
                self.left_out
                    .add(construct, || (axiom.show(&self.terms, &self.prefixes), Some(place)));
            }
        }
    }

    /// Adds axioms that no file states. `source` stands for their file in messages.
    pub fn extend(&mut self, source: &str, axioms: impl IntoIterator<Item = Axiom>) {
        let (file, first) = (self.files.len() as u32, self.axioms.len());
        self.files.push(source.into());
        self.axioms.extend(axioms.into_iter().map(|axiom| Stated { axiom, file, line: 0 }));
        self.vocabulary.take();
        self.normalise(first);
    }

    /// This ontology with each of these axioms added (true) or withdrawn (false).
    pub fn edited(&self, changes: &[(Axiom, bool)]) -> Ontology {
        let withdrawn: HashSet<_> = changes.iter().filter(|(_, is)| !is).map(|(a, _)| a).collect();
        let mut edited = self.clone();
        edited.axioms.retain(|stated| !withdrawn.contains(&stated.axiom));
        edited.facts = Normaliser::new(&self.terms).facts();
        edited.left_out = self.left_unread.clone();
        edited.normalise(0);
        let added = changes.iter().filter(|(_, is)| *is).map(|(axiom, _)| axiom.clone());
        edited.extend("a change", added);
        edited
    }

    /// The files that were read, imports included.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// The logical axioms and the declarations, in the order of the files.
    pub fn axioms(&self) -> &[Stated] {
        &self.axioms
    }

    pub fn place(&self, stated: &Stated) -> Place {
        place(&self.files[stated.file as usize], stated.line)
    }

    /// The input of `rules/el.dl`.
    pub fn facts(&self) -> &Facts {
        &self.facts
    }

    pub fn left_out(&self) -> &LeftOut {
        &self.left_out
    }

    /// Where two files give one prefix different meanings, the first file's holds.
    pub fn prefixes(&self) -> &Prefixes {
        &self.prefixes
    }

    /// The cause and the text of the first thing in the files that became no axiom.
    pub fn unread(&self) -> Option<&(&'static str, String)> {
        self.unread.as_ref()
    }

    /// Reads one logical axiom in functional syntax, with this ontology's prefixes.
    pub fn parse_axiom(&self, text: &str) -> Result<Axiom> {
        Axiom::parse(text, &self.prefixes, &self.terms)?
            .ok_or_else(|| Error::input("expected a logical axiom, not an annotation"))
    }

    /// A name or an expression in functional syntax.
    pub fn show(&self, term: Term) -> String {
        Writer { terms: &self.terms, name: &|name| self.abbreviate(name) }.term(term)
    }

    /// An axiom for people to read: in functional syntax, but with labels where there are any.
    pub fn describe(&self, axiom: &Axiom) -> String {
        let name = |name| match self.vocabulary().label(name) {
            Some(label) => format!("'{}'", label.replace(char::is_control, " ")),
            None => self.abbreviate(name),
        };
        Writer { terms: &self.terms, name: &name }.axiom(axiom)
    }

    fn abbreviate(&self, name: Term) -> String {
        super::iri::abbreviate(&self.prefixes, &self.terms.show(name))
    }

    pub fn vocabulary(&self) -> &Vocabulary {
        self.vocabulary.get_or_init(|| {
            let axioms = self.axioms.iter().map(|stated| &stated.axiom);
            Vocabulary::new(&self.terms, axioms, &self.labels, self.prefixes.clone())
        })
    }
}

fn place(file: &Path, line: u32) -> Place {
    if line == 0 { Place::file(file) } else { Place::line(file, line as usize) }
}

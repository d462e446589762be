//! An ontology with its data: all that queries are answered over.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;

use super::memory::Memory;
use super::rows::Rows;
use super::theory::Theory;
use super::wording::Wording;
use crate::datalog::{Engine, Facts, Program};
use crate::error::{Error, Result};
use crate::owl::{LeftOut, Ontology, Prefixes, Vocabulary};
use crate::rules::Rules;
use crate::source::{self, Database, Mapping, MappingOptions, Names, R2rml};

/// A database, and the rules that map it to the ontology.
pub struct Data {
    pub database: Database,
    pub mapping: MappingFiles,
    /// Whether to load the cells that no rule reads. `Border::Shared` needs them.
    pub all_columns: bool,
}

pub enum MappingFiles {
    Rules(Program),
    R2rml(R2rml),
}

impl MappingFiles {
    /// Reads files that are all rules, or all R2RML.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let are_r2rml: Vec<bool> =
            paths.iter().map(|path| R2rml::is_in(path)).collect::<Result<_>>()?;
        match are_r2rml.iter().position(|&is_r2rml| !is_r2rml) {
            None => R2rml::read(paths).map(MappingFiles::R2rml),
            Some(rules) if are_r2rml.contains(&true) => {
                Err(Error::io(&paths[rules], "rules and R2RML cannot be mixed in one mapping"))
            }
            Some(first) => match source::read_rules(paths)? {
                empty if empty.rules.is_empty() => {
                    Err(Error::io(&paths[first], "the mapping has no rule"))
                }
                rules => Ok(MappingFiles::Rules(rules)),
            },
        }
    }
}

pub struct Knowledge {
    pub(super) ontology: Arc<Ontology>,
    pub(super) vocabulary: Vocabulary,
    pub(super) theory: Theory,
    pub(super) rows: Rows,
    /// Those of the whole database and of the ontology.
    pub(super) assertions: Facts,
    /// When the ontology had been read, and work on it began.
    pub(super) began: Instant,
}

impl Knowledge {
    /// Maps the data. With none, the ontology's own assertions are the rows.
    pub fn new(
        ontology: Ontology,
        data: Option<Data>,
        prefixes: &Prefixes,
        rules: &Rules,
        engine: Engine,
    ) -> Result<Knowledge> {
        Knowledge::remembering(
            ontology.into(),
            data.as_ref(),
            prefixes,
            rules,
            engine,
            &Memory::default(),
        )
    }

    /// As [`Knowledge::new`]. This and whatever is asked of it build on what `memory` keeps.
    pub fn remembering(
        ontology: Arc<Ontology>,
        data: Option<&Data>,
        prefixes: &Prefixes,
        rules: &Rules,
        engine: Engine,
        memory: &Memory,
    ) -> Result<Knowledge> {
        let began = Instant::now();
        let theory = Theory::new(&ontology, rules, engine, memory);
        let mut vocabulary = ontology.vocabulary().clone();
        vocabulary.add_prefixes(Knowledge::prefixes(&ontology, data, prefixes));
        let rows = match data {
            None => Rows::asserted(&theory),
            Some(Data { database, mapping: MappingFiles::Rules(rules), all_columns }) => {
                let names = Names::new(&vocabulary, vocabulary.prefixes(), &theory.terms);
                let options =
                    MappingOptions { all_columns: *all_columns, ..MappingOptions::default() };
                let mapping = Mapping::compile(rules, &names, database, &options)?;
                let tables = mapping.load(database)?;
                Rows::mapped(&theory, mapping, tables)
            }
            Some(Data { database, mapping: MappingFiles::R2rml(r2rml), .. }) => {
                let (mapping, tables) = r2rml.load(database, &theory.terms)?;
                Rows::mapped(&theory, mapping, tables)
            }
        };
        let assertions = rows.assertions(&theory)?;
        Ok(Knowledge { ontology, vocabulary, theory, rows, assertions, began })
    }

    /// The rule files that give the model, and their input.
    pub fn rules_and_facts(&self) -> (&[&'static str], Facts) {
        (&self.theory.files, self.theory.with_axioms(&self.assertions))
    }

    /// What the rules for certain answers could not use.
    pub fn left_out(&self) -> &LeftOut {
        &self.theory.left_out
    }

    /// The prefixes that hold: the ontology's, the project's, and those of the mapping.
    pub fn prefixes(ontology: &Ontology, data: Option<&Data>, project: &Prefixes) -> Prefixes {
        let known = ontology.prefixes().iter().chain(project);
        // A later one takes the place of an earlier.
        let all = match data.map(|data| &data.mapping) {
            None => known.collect_vec(),
            Some(MappingFiles::Rules(rules)) => known.chain(&rules.prefixes).collect(),
            Some(MappingFiles::R2rml(r2rml)) => r2rml.prefixes.iter().chain(known).collect(),
        };
        all.into_iter().map(|(name, iri)| (name.clone(), iri.clone())).collect()
    }

    /// What the user should know about how the cells were read.
    pub fn notes(&self) -> &[String] {
        self.rows.notes()
    }

    pub(super) fn names(&self) -> Names<'_> {
        Names::new(&self.vocabulary, self.vocabulary.prefixes(), &self.theory.terms)
    }

    pub fn wording(&self) -> Wording<'_> {
        Wording { terms: &self.theory.terms, vocabulary: &self.vocabulary }
    }
}

//! A small school: its ontology, and mappings over tables that each test writes.

use surnia::Result;
use surnia::datalog::{Engine, Facts, Plan, Program, Terms};
use surnia::owl::{self, Ontology};
use surnia::source::{Database, Mapping, MappingOptions, Names, Tables};

const ONTOLOGY: &str = "Prefix(:=<http://ex.org/#>) Prefix(room:=<http://ex.org/room/>) Ontology(
    Declaration(Class(:Student)) Declaration(Class(:Idle)) Declaration(Class(:Room))
    Declaration(ObjectProperty(:takes)) Declaration(ObjectProperty(:sitsIn))
    Declaration(DataProperty(:mark)) Declaration(DataProperty(:courses)))";

pub struct School {
    pub terms: Terms,
    ontology: Ontology,
    folder: tempfile::TempDir,
}

impl School {
    pub fn new(tables: &[(&str, &str)]) -> School {
        let (terms, folder) = (Terms::new(), tempfile::tempdir().unwrap());
        for (name, text) in tables {
            std::fs::write(folder.path().join(format!("{name}.csv")), text).unwrap();
        }
        School { ontology: Ontology::parse("school.ofn", ONTOLOGY, &terms).unwrap(), terms, folder }
    }

    pub fn names(&self) -> Names<'_> {
        Names::new(self.ontology.vocabulary(), &Default::default(), &self.terms)
    }

    pub fn load(&self, rules: &str, options: &MappingOptions) -> Result<(Mapping, Tables)> {
        let (program, database) =
            (Program::parse("m.dl", rules)?, Database::open(self.folder.path())?);
        let mapping = Mapping::compile(&program, &self.names(), &database, options)?;
        let tables = mapping.load(&database)?;
        Ok((mapping, tables))
    }

    /// The outputs of `program`, which must be the same on both executors.
    pub fn run(&self, program: &Program, facts: &Facts) -> Facts {
        let plan = Plan::new(program, &self.terms).unwrap();
        let [batch, live] = [Engine::Batch, Engine::Live].map(|e| plan.run(facts, e).unwrap());
        assert_eq!(batch, live);
        batch
    }

    /// The assertions that `rules` make.
    pub fn map(&self, rules: &str) -> Vec<String> {
        let (mapping, tables) = self.load(rules, &MappingOptions::default()).unwrap();
        self.show(&self.run(&mapping.program, &tables.facts))
    }

    pub fn fault(&self, rules: &str) -> String {
        self.load(rules, &MappingOptions::default()).unwrap_err().to_string()
    }

    /// Each row as its values, in order, with IRIs shortened.
    pub fn show(&self, facts: &Facts) -> Vec<String> {
        let word = |&term| {
            let term = owl::class_iri(&self.terms, term).unwrap_or(term);
            self.terms.show(term).replace("http://ex.org/#", ":").replace("http://ex.org/", "")
        };
        let rows = facts.tables().flat_map(|(name, _)| facts.rows(name));
        let mut rows: Vec<_> =
            rows.map(|row| row.iter().map(word).collect::<Vec<_>>().join(" ")).collect();
        rows.sort();
        rows
    }
}

#[track_caller]
pub fn assert_says(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} are not all in: {message}");
}

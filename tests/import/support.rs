//! Three airports, and knowledge bases about them that each test writes.

use surnia::Result;
use surnia::datalog::{Engine, Term, Terms};
use surnia::owl::{self, Ontology};
use surnia::progress::Progress;
use surnia::rules::Rules;
use surnia::source::Names;
use surnia::transfer::import::{Asking, Imported, Importer, Settings};

const ONTOLOGY: &str = r#"Prefix(:=<http://ex.org/>) Ontology(
    SubClassOf(:Airport :Location) Declaration(Class(:Song)) DisjointClasses(:Location :Person)
    Declaration(ObjectProperty(:locatedIn)) Declaration(ObjectProperty(:partOf))
    Declaration(ObjectProperty(:twin)) Declaration(DataProperty(:hasLat))
    ClassAssertion(:Airport :LAX) ClassAssertion(:Airport :ORD) ClassAssertion(:Airport :X7)
    DataPropertyAssertion(:code :LAX "LAX") DataPropertyAssertion(:code :ORD "ORD")
    DataPropertyAssertion(:code :X7 "7"^^xsd:integer)
    DataPropertyAssertion(:name :LAX "L.A. International Airport")
    DataPropertyAssertion(:name :ORD "Chicago Ohare Intl"))"#;

const ALIGNMENT: &str = "
    Airport(x) :- kb:Airport(x).  Song(x) :- kb:Song(x).  Person(x) :- kb:Person(x).
    locatedIn(x, y) :- kb:in(x, y).  partOf(x, y) :- kb:part(x, y).  twin(x, y) :- kb:twin(x, y).
    candidate(x, v) :- kb:lat(x, v).  hasLat(x, v) :- candidate(x, v).";

pub const NO_SONG: &str = r#"reject("a location is not a song") :- Location(x), Song(x)."#;
pub const BY_NAME: &str = r#"match = [{ class = "Airport", name = ["name", "kb:name"] }]"#;
pub const BY_KEY: &str =
    r#"match = [{ class = "Airport", key = ["code", "kb:code"], name = ["name", "kb:name"] }]"#;

pub struct Study {
    pub terms: Terms,
    pub alignment: String,
    pub constraints: String,
    pub engine: Engine,
    pub folder: tempfile::TempDir,
}

impl Study {
    pub fn new() -> Study {
        let folder = tempfile::tempdir().unwrap();
        Study {
            terms: Terms::new(),
            alignment: ALIGNMENT.into(),
            constraints: NO_SONG.into(),
            engine: Engine::Batch,
            folder,
        }
    }

    /// Imports from Turtle whose default prefix is the knowledge base's.
    pub fn import(&self, settings: &str, turtle: &str) -> Result<Importer> {
        std::fs::write(self.folder.path().join("kb.ttl"), format!("@prefix : <kb://> .\n{turtle}"))
            .unwrap();
        self.import_from("kb.ttl", settings)
    }

    pub fn import_from(&self, source: &str, settings: &str) -> Result<Importer> {
        for (name, text) in [("a.dl", &self.alignment), ("c.dl", &self.constraints)] {
            std::fs::write(self.folder.path().join(name), text).unwrap();
        }
        let files = "alignment = 'a.dl'\nconstraints = 'c.dl'\nfollow = ['partOf']";
        let text = format!("from = ['{source}']\n{files}\n{settings}");
        let mut settings: Settings = toml::from_str(&text).unwrap();
        settings.resolve(self.folder.path());
        let ontology = Ontology::parse("o.ofn", ONTOLOGY, &self.terms).unwrap();
        let prefixes = [("kb".to_owned(), "kb://".to_owned())].into();
        let names = Names::new(ontology.vocabulary(), &prefixes, &self.terms);
        let roots = ["X7", "ORD", "LAX", "nobody"].map(|name| names.individual(name).unwrap());
        let (rules, progress) = (Rules::default(), Progress::default());
        Importer::new(
            &settings,
            Asking { names: &names, rules: &rules, base: ontology.facts(), roots: &roots },
            self.engine,
            progress,
        )
    }

    /// One line for each decision.
    pub fn decide(&self, settings: &str, turtle: &str) -> Vec<String> {
        let importer = self.import(settings, turtle).unwrap();
        importer.imported().decisions.iter().map(|decision| short(&decision.to_string())).collect()
    }

    pub fn facts(&self, imported: &Imported, root: &str) -> Vec<String> {
        let facts = &imported.facts[&self.terms.iri(&format!("http://ex.org/{root}"))];
        let word = |&term: &Term| {
            short(&self.terms.show(owl::class_iri(&self.terms, term).unwrap_or(term)))
        };
        let rows = facts.tables().flat_map(|(name, _)| facts.rows(name));
        let mut rows: Vec<_> =
            rows.map(|row| row.iter().map(word).collect::<Vec<_>>().join(" ")).collect();
        rows.sort();
        rows
    }
}

fn short(text: &str) -> String {
    text.replace("http://ex.org/", "").replace("kb://", ":").replace(['<', '>'], "")
}

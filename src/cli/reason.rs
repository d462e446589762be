//! The reasoning commands.

use std::path::{Path, PathBuf};

use super::options::print;
use super::{Options, Verdict};
use crate::datalog::Terms;
use crate::error::{Error, ErrorKind, Result};
use crate::owl::{Axiom, Ontology};
use crate::progress::Progress;
use crate::reason::{Answer, Extent, Listing, Reasoner};
use crate::report::reason::{self as report, Format, Report};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the class hierarchy
    Classify(ListingArguments),
    /// Print the classes of each individual, or the relations between individuals
    Realize {
        #[command(flatten)]
        listing: ListingArguments,
        /// Print object property assertions in place of classes
        #[arg(long)]
        properties: bool,
    },
    /// Say whether an ontology is consistent, and what was left out of it
    Check(Files),
    /// Say which axioms follow from an ontology
    Entails {
        #[command(flatten)]
        files: Files,
        /// The axioms to test, in any syntax
        #[arg(long, value_name = "FILE")]
        axioms: PathBuf,
    },
    /// Prove an axiom from a minimal set of an ontology's axioms
    Why {
        #[command(flatten)]
        files: Files,
        /// In functional syntax [default: explain an inconsistency, or the unsatisfiable classes]
        #[arg(long)]
        axiom: Option<String>,
        /// Prove a fact of the rules, as `rules why` does; FILE may then be a program or a project
        #[arg(long, conflicts_with = "axiom")]
        fact: Option<String>,
        /// The folder of a program's input facts [default: .]
        #[arg(short = 'F', long, value_name = "DIR", requires = "fact")]
        facts: Option<PathBuf>,
    },
}

#[derive(clap::Args)]
pub struct Files {
    /// Ontologies in functional syntax, RDF/XML, Turtle, N-Triples, OWL/XML or OBO, gzipped or not
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct ListingArguments {
    #[command(flatten)]
    files: Files,
    /// Print every pair, not only the direct ones
    #[arg(long)]
    all: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Write the result to this file
    #[arg(long, short, value_name = "OUT")]
    output: Option<PathBuf>,
}

pub fn run(command: Command, options: &Options) -> Result<Verdict> {
    let (Command::Classify(ListingArguments { files, .. })
    | Command::Realize { listing: ListingArguments { files, .. }, .. }
    | Command::Check(files)
    | Command::Entails { files, .. }
    | Command::Why { files, .. }) = &command;
    let rules = options.rules()?;
    // The process ends with the command, which frees the ontology faster than dropping it would.
    let ontology = &*Box::leak(Box::new(Ontology::load(&files.files, &Terms::new())?));
    let reasoner = Reasoner::new(ontology).with_rules(rules).with_engine(options.engine);
    let session = Session { ontology, reasoner, options };
    match session.run(&command) {
        Err(reason)
            if reason.kind() == ErrorKind::Inconsistent
                && (options.json || matches!(command, Command::Check(_))) =>
        {
            session.show(report::inconsistent(&reason), Verdict::Negative)
        }
        result => result,
    }
}

struct Session<'a> {
    ontology: &'a Ontology,
    reasoner: Reasoner<'a>,
    options: &'a Options,
}

impl Session<'_> {
    fn run(&self, command: &Command) -> Result<Verdict> {
        let Session { ontology, reasoner, .. } = self;
        let extent = |all| if all { Extent::All } else { Extent::Direct };
        match command {
            Command::Classify(to) => self.list(&reasoner.classify(extent(to.all))?, to),
            Command::Realize { listing: to, properties: true } => {
                self.list(&reasoner.relations()?, to)
            }
            Command::Realize { listing: to, .. } => {
                self.list(&reasoner.realize(extent(to.all))?, to)
            }
            Command::Check(_) => {
                let left_out = reasoner.check()?;
                let verdict = if left_out.is_empty() { Verdict::Done } else { Verdict::Unknown };
                self.show(report::check(ontology, &left_out), verdict)
            }
            Command::Entails { axioms, .. } => self.entails(&self.questions(axioms)?),
            Command::Why { axiom: Some(text), .. } => {
                let axiom = ontology.parse_axiom(text)?;
                reasoner.check()?;
                match reasoner.why(&axiom)? {
                    Some(why) => self.show(report::why(ontology, &why), Verdict::Done),
                    None => self.entails(&[axiom]),
                }
            }
            Command::Why { axiom: None, .. } => match reasoner.why_inconsistent()? {
                Some(why) => self.show(report::why(ontology, &why), Verdict::Negative),
                None => {
                    let (roots, derived, left_out) = reasoner.why_unsatisfiable()?;
                    self.show(
                        report::unsatisfiable(ontology, &roots, &derived, &left_out),
                        Verdict::Done,
                    )
                }
            },
        }
    }

    fn questions(&self, path: &Path) -> Result<Vec<Axiom>> {
        let questions = Ontology::load_beside(&[path], self.ontology)?;
        if let Some((cause, text)) = questions.unread() {
            return Err(Error::io(path, format!("{cause} cannot be tested: {text}")));
        }
        let axioms = questions.axioms().iter().map(|stated| stated.axiom.clone());
        Ok(axioms.filter(|axiom| !axiom.is_declaration()).collect())
    }

    fn entails(&self, axioms: &[Axiom]) -> Result<Verdict> {
        let answers = self.reasoner.entails(axioms)?;
        let verdict = match answers.overall() {
            Answer::Entailed => Verdict::Done,
            Answer::NotEntailed => Verdict::Negative,
            Answer::Unknown => Verdict::Unknown,
        };
        self.show(report::entails(self.ontology, axioms, &answers), verdict)
    }

    fn list(&self, listing: &Listing, to: &ListingArguments) -> Result<Verdict> {
        let terms = self.ontology.terms();
        let bytes = match self.options.json {
            true => format!("{}\n", report::listing_json(listing, terms)).into_bytes(),
            false => report::listing(listing, terms, to.format),
        };
        print(&bytes, to.output.as_deref())?;
        if !listing.left_out.is_empty() {
            // Even when quiet: for TSV this is the only place to say it.
            Progress::shown().note(&listing.left_out);
        }
        Ok(Verdict::Done)
    }

    fn show(&self, report: Report, verdict: Verdict) -> Result<Verdict> {
        let text = if self.options.json { format!("{}\n", report.json) } else { report.text };
        print(text.as_bytes(), None).map(|()| verdict)
    }
}

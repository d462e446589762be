//! A transfer study, from its project file to its closures and encoded samples.

mod audit;
mod external;
mod grounds;
mod inputs;
mod rejections;
mod sample_facts;
mod sample_ontology;
mod samples;
mod state;
mod summary;
mod sweep;
mod update;
mod usable;

use std::io::BufRead;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

pub use super::Keep;
pub use audit::{Audit, LaterRows, ShownSample};
pub use grounds::{Grounds, Premise};
pub use summary::{DomainSummary, Dropped, Summary};
pub use sweep::{Sweep, SweepRow};
pub use update::Update;

use super::ProjectFile;
use crate::datalog::{Engine, Facts, Plan, Term, Terms};
use crate::error::{Error, Result};
use crate::owl::{Axiom, LeftOut, Ontology, Prefixes, Vocabulary};
use crate::progress::Progress;
use crate::reason::Reasoner;
use crate::rules::Rules;
use crate::source::{ChangeStream, Names};
use crate::transfer::closer::Closer;
use crate::transfer::closures::{Closures, Local, Member, Times};
use crate::transfer::encoding::{self, Input};
use crate::transfer::evidence::{self, Knowledge};
use crate::transfer::import::{Asking, Importer};
use crate::transfer::learning::{self, DomainData, Transfers};
use crate::transfer::settings::{self, Settings};
use crate::transfer::{knowledge, roots};
use external::External;
use samples::{Mapped, Tabled};
use state::State;
use update::Arrived;

/// How to run a project, beyond what its file says.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub rules: Rules,
    pub engine: Engine,
    pub progress: Progress,
    /// Make the paper's choices, except those that leak.
    pub paper: bool,
    pub seed: Option<u64>,
    /// How many narrators and contexts to list.
    pub top: Option<usize>,
    /// Knowledge-base files to read in place of the project's.
    pub external: Vec<PathBuf>,
    /// A domain to close even if no model is trained on it, so that its sources can be ranked.
    pub target: Option<String>,
    pub state: Keep,
    /// Choose the network's inputs again, even if some are pinned.
    pub repin: bool,
}

impl Options {
    /// `settings`, with what these options say in their place.
    pub fn adjust(&self, mut settings: evidence::Settings) -> evidence::Settings {
        settings.seed = self.seed.unwrap_or(settings.seed);
        settings.top = self.top.unwrap_or(settings.top);
        if self.paper { settings.paper() } else { settings }
    }
}

/// A study with its samples closed and encoded, and its external knowledge imported.
pub struct Study {
    pub settings: Settings,
    options: Options,
    file: ProjectFile,
    tabled: Tabled,
    local: Local,
    audit: Option<Audit>,
    ontology: Ontology,
    vocabulary: Vocabulary,
    closures: Closures,
    bases: external::Bases,
    external: External,
    roots: Vec<roots::Roots>,
    dropped: Vec<Dropped>,
    inputs: Vec<Input>,
    data: Vec<DomainData>,
    state: Option<State>,
    arrived: Arrived,
}

impl Study {
    /// Does everything short of training.
    pub fn open(path: &Path, options: Options) -> Result<Study> {
        Study::close(path, options, false)?.with_imports()
    }

    /// As [`Study::open`], and traces the samples to their rows, for the [`Summary`].
    pub fn open_audited(path: &Path, options: Options) -> Result<Study> {
        Study::close(path, options, true)?.with_imports()
    }

    /// The study with no external knowledge.
    fn close(path: &Path, options: Options, with_audit: bool) -> Result<Study> {
        let file = ProjectFile::read(path)?;
        let options = Options { rules: options.rules.over(&file.rules)?, ..options };
        let settings = read_settings(&file, &options)?;
        let Options { rules, engine, progress, .. } = &options;
        let terms = Terms::new();
        let ontology = Ontology::load(&file.ontology, &terms)?;
        Reasoner::new(&ontology).with_rules(rules.clone()).check()?;
        let mut vocabulary = ontology.vocabulary().clone();
        vocabulary.add_prefixes(file.prefixes.clone());
        let names = Names::new(&vocabulary, &file.prefixes, &terms);
        let bases = external::settings(&file, &options)?;

        let mut tabled = Tabled::open(&file, &settings, &names, *engine, with_audit)?;
        let Mapped { local, domains, audit } =
            tabled.map(&file, &settings, &ontology, &names, &options)?;
        let closer = Closer::new(rules, &terms, tabled.target.clone())?;
        let mut closures =
            Closures::new(closer, &local, domains, settings.min_support, *engine, *progress)?;

        usable::refuse_leak(&closures, &file, &terms)?;

        // Chosen before any domain is dropped, since dropping looks at the test part.
        let state = State::open(&options.state, file.folder())?;
        let inputs = inputs::choose(&file, &settings, &closures, state.as_ref(), &options, &terms)?;
        let dropped = usable::drop_small_domains(&mut closures, &file, &settings, &options)?;
        let data = encode(&closures, &inputs, &settings, &terms);
        Ok(Study {
            settings,
            options,
            ontology,
            vocabulary,
            closures,
            file,
            tabled,
            local,
            audit,
            bases,
            external: External::default(),
            roots: Vec::new(),
            dropped,
            inputs,
            data,
            state,
            arrived: Arrived::default(),
        })
    }

    fn with_imports(mut self) -> Result<Study> {
        self.roots = self.select_roots(&self.closures, self.settings.roots)?;
        self.external = self.import(&self.local, &self.roots, &self.options, None)?;
        let imported = self.external.of_each(&self.roots);
        self.closures.set_external(&Facts::default(), &imported, None, self.options.progress)?;
        Ok(self)
    }

    fn select_roots(
        &self,
        closures: &Closures,
        setting: settings::Roots,
    ) -> Result<Vec<roots::Roots>> {
        let plan = Plan::new(&self.options.rules.program(&["roots.dl"])?, self.ontology.terms())?;
        let select = |member: &Member| {
            let Member { domain, seen, .. } = member;
            // With no model, a domain has no test part to keep apart.
            let training = if domain.is_trained { domain.training } else { domain.rows.len() };
            roots::select(
                &plan,
                &closures.entailments(member),
                seen,
                training,
                setting,
                self.options.engine,
            )
        };
        closures.members().iter().map(select).collect()
    }

    /// Imports for `roots` from the files, or from the knowledge bases as `earlier` has them.
    fn import(
        &self,
        local: &Local,
        roots: &[roots::Roots],
        options: &Options,
        earlier: Option<&External>,
    ) -> Result<External> {
        let (names, roots) = (self.names(), individuals(roots));
        let Options { rules, engine, progress, .. } = options;
        let asking = Asking { names: &names, rules, base: &local.base, roots: &roots };
        let import = |(name, settings): (&String, _)| {
            let earlier = earlier.map(|earlier| &earlier.0[name]);
            let importer = Importer::after(earlier, settings, asking, *engine, *progress)
                .map_err(|error| error.at(self.file.place(&["external", name])))?;
            Ok((name.clone(), importer))
        };
        self.bases.iter().map(import).try_collect().map(External)
    }

    pub(crate) fn imports(&self) -> external::Imports {
        self.external.decisions()
    }

    pub(crate) fn known_samples(&self) -> usize {
        self.closures.members().iter().map(|member| member.seen.known.len()).sum()
    }

    /// The prefixes and the terms to read changes with.
    pub(crate) fn change_names(&self) -> (&Prefixes, &Terms) {
        (self.vocabulary.prefixes(), self.ontology.terms())
    }

    /// The files that it was read from.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files = [self.ontology.files(), self.tabled.database.files()].concat();
        files.extend(self.file.mapping.iter().cloned().chain([self.file.path().to_owned()]));
        for base in self.bases.values() {
            files.extend(
                base.from.iter().chain([&base.alignment]).chain(&base.constraints).cloned(),
            );
        }
        [files, self.options.rules.paths()].concat()
    }

    fn names(&self) -> Names<'_> {
        Names::new(&self.vocabulary, &self.file.prefixes, self.ontology.terms())
    }

    /// Each trained domain's encoded samples.
    pub fn data(&self) -> &[DomainData] {
        &self.data
    }

    /// How long it took to map, close, label and tally the samples, before any import.
    pub fn closing_times(&self) -> Times {
        self.closures.times
    }

    /// Trains every transfer, or takes its result from the project's state.
    pub fn train(&self) -> Result<Transfers> {
        let store = self.state.as_ref().map(State::folder);
        learning::train(&self.data, &self.settings.learning, store, self.options.progress)
    }

    /// The entailments of each domain, as they stand now.
    pub fn knowledge(&self) -> Knowledge {
        knowledge::of(
            &self.closures,
            &self.local.placeholders,
            &self.vocabulary,
            self.ontology.terms(),
        )
    }

    /// Opens a stream of changes, to read with the project's prefixes and then to [`apply`](Self::apply).
    pub fn changes(&self, path: &Path) -> Result<ChangeStream> {
        ChangeStream::open(path, self.vocabulary.prefixes(), self.ontology.terms())
    }

    /// As [`Study::changes`], from any reader. `name` is how messages refer to it.
    pub fn changes_from(&self, name: &str, reader: impl BufRead + 'static) -> ChangeStream {
        ChangeStream::new(name, reader, self.vocabulary.prefixes(), self.ontology.terms())
    }

    /// The axioms that were not used in full.
    pub fn left_out(&self) -> LeftOut {
        let mut left_out = self.ontology.left_out().clone();
        let cause = |axiom: &Axiom| {
            Some((axiom.facts(self.ontology.terms()).1?, self.ontology.describe(axiom)))
        };
        for (cause, axiom) in self.arrived.axioms.iter().filter_map(cause).sorted() {
            left_out.add(cause, || (axiom, None));
        }
        left_out
    }

    pub fn summary(&self) -> Summary {
        Summary::of(self)
    }
}

fn read_settings(file: &ProjectFile, options: &Options) -> Result<Settings> {
    let missing = |what| Error::io(file.path(), format!("a transfer study needs {what}"));
    let mut settings: Settings =
        file.section("transfer")?.ok_or_else(|| missing("a `[transfer]` table"))?;
    if file.ontology.is_empty() || file.mapping.is_empty() || file.data.is_none() {
        return Err(missing("`data`, `ontology` and `mapping`"));
    }
    if let Some((keys, must)) = settings.fault() {
        let error = Error::input(format!("`{}` {must}", keys.join(".")));
        return Err(error.at(file.place(&[&["transfer"], keys].concat())));
    }
    settings
        .learning
        .validate()
        .map_err(|error| error.at(file.place(&["transfer", "learning"])))?;
    settings
        .evidence
        .validate()
        .map_err(|error| error.at(file.place(&["transfer", "evidence"])))?;
    settings.learning.seed = options.seed.unwrap_or(settings.learning.seed);
    settings.evidence = options.adjust(settings.evidence);
    Ok(if options.paper { settings.paper() } else { settings })
}

fn individuals(roots: &[roots::Roots]) -> Vec<Term> {
    roots.iter().flat_map(|roots| roots.individuals.iter().copied()).unique().collect()
}

fn encode(
    closures: &Closures,
    inputs: &[Input],
    settings: &Settings,
    terms: &Terms,
) -> Vec<DomainData> {
    let encode = |member: &Member| {
        let closed = member.closed();
        let [train, test] = [&closed.training_rows(settings.features.max_rows), closed.test_rows()]
            .map(|samples| encoding::encode(inputs, closed, samples, terms));
        DomainData { name: member.domain.name.clone(), train, test }
    };
    closures.trained().collect_vec().into_par_iter().map(encode).collect()
}

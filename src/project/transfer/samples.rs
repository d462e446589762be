//! From a project's tables and mapping to its samples and domains.

use itertools::Itertools;

use super::Options;
use super::audit::{Audit, Sources};
use crate::datalog::{self, Engine, Facts, Maintained, Plan, Term, Terms, Value};
use crate::error::{Error, Result};
use crate::owl::Ontology;
use crate::project::ProjectFile;
use crate::source::{self, Database, Mapping, MappingOptions, Names, Pattern, PredicateKind};
use crate::transfer::assertions::SampleMapping;
use crate::transfer::closures::Local;
use crate::transfer::domains::{self, Columns, Domain};
use crate::transfer::settings::Settings;

/// What the tables give.
pub struct Mapped {
    pub local: Local,
    pub domains: Vec<Domain>,
    pub audit: Option<Audit>,
}

/// A project's tables with their mapping, whose result is kept in step with them.
pub struct Tabled {
    pub database: Database,
    mapping: Mapping,
    mapped: Maintained,
    columns: Columns,
    pub target: Pattern,
    outcome: Vec<Pattern>,
    test_from: Term,
    with_audit: bool,
}

fn at_key(file: &ProjectFile, key: &'static str) -> impl Fn(Error) -> Error {
    move |error| error.at(file.place(&["transfer", key]))
}

impl Tabled {
    pub fn open(
        file: &ProjectFile,
        settings: &Settings,
        names: &Names,
        engine: Engine,
        with_audit: bool,
    ) -> Result<Tabled> {
        let terms = names.terms();
        let at = |key| at_key(file, key);
        let target = names.atom(&settings.target).map_err(at("target"))?;
        if target.kind == PredicateKind::Value {
            let error = Error::input("the target must be a class or an object property");
            return Err(at("target")(
                error.help("define a class for the values that count as positive"),
            ));
        }
        let outcome: Vec<_> = settings
            .outcome
            .iter()
            .map(|atom| names.atom(atom))
            .try_collect()
            .map_err(at("outcome"))?;
        let test_from = cut(&settings.split.test_from, terms).map_err(at("split"))?;

        let database = Database::open(file.data.as_deref().unwrap_or(file.folder()))?
            .with_spelling(file.csv.clone());
        let database = if engine == Engine::Live { database.holding() } else { database };
        let mapping_options =
            MappingOptions { sample: Some(settings.sample.clone()), all_columns: with_audit };
        let mapping = Mapping::compile(
            &source::read_rules(&file.mapping)?,
            names,
            &database,
            &mapping_options,
        )
        .map_err(at("sample"))?;
        let samples = mapping.samples.as_ref().expect("a sample relation was named");
        let column = |name: &String| {
            samples.columns.iter().position(|column| column == name).ok_or_else(|| {
                Error::input(format!("`{}` has no column `{name}`", samples.relation))
                    .suggest(name, &samples.columns)
            })
        };
        let columns = Columns {
            keys: settings.domain.iter().map(column).try_collect().map_err(at("domain"))?,
            time: column(&settings.time).map_err(at("time"))?,
        };
        for (table, column) in &settings.dates {
            let table = mapping.tables.iter().find(|known| known.name.eq_ignore_ascii_case(table));
            if !table.is_some_and(|table| {
                table.header.iter().any(|name| name.eq_ignore_ascii_case(column))
            }) {
                return Err(at("dates")(Error::input(format!(
                    "the mapping reads no such table, or it has no column `{column}`"
                ))));
            }
        }

        let mapped =
            Maintained::new(Plan::new(&mapping.program, terms)?, Facts::default(), engine)?;
        Ok(Tabled { database, mapping, mapped, columns, target, outcome, test_from, with_audit })
    }

    /// The samples and the domains of the tables as they are now.
    pub fn map(
        &mut self,
        file: &ProjectFile,
        settings: &Settings,
        ontology: &Ontology,
        names: &Names,
        options: &Options,
    ) -> Result<Mapped> {
        let Tabled { database, mapping, mapped, columns, outcome, test_from, with_audit, .. } =
            self;
        let (terms, at) = (names.terms(), |key| at_key(file, key));
        let stage = options.progress.stage("Mapping tables", 1);
        let tables = mapping.load(database)?;
        tables.notes.iter().for_each(|note| options.progress.note(note));
        mapped.set(tables.facts.clone())?;
        let (mapped, samples) =
            (mapped.outputs(), mapping.samples.as_ref().expect("one was named"));

        let rows = mapped
            .table(&samples.relation)
            .ok_or_else(|| at("sample")(Error::input("the mapping gives no samples")))?;
        let mut domains = domains::group(rows, columns, *test_from, terms).map_err(at("sample"))?;
        stage.finish(format_args!("{} samples in {} domains", rows.len(), domains.len()));
        if let Some(target) = &options.target
            && !domains.iter().any(|domain| domain.name == *target)
        {
            let error = Error::input(format!("there is no domain `{target}`"));
            return Err(error.suggest(target, domains.iter().map(|domain| &domain.name)));
        }
        let largest = settings.domains.largest.unwrap_or(usize::MAX);
        domains.iter_mut().skip(largest).for_each(|domain| domain.is_trained = false);
        domains.retain(|domain| domain.is_trained || options.target.as_ref() == Some(&domain.name));
        let sources = Sources { mapping, tables: &tables, mapped, names };
        let audit = with_audit
            .then(|| sources.audit(&domains, columns, outcome, &settings.dates))
            .transpose()?;
        for key in domains.iter_mut().flat_map(|domain| &mut domain.keys) {
            *key = as_individual(*key, names)?;
        }

        let mut base = ontology.facts().clone();
        for relation in PredicateKind::ALL.map(PredicateKind::asserted) {
            mapped
                .table(relation)
                .iter()
                .for_each(|table| base.table_mut(relation, table.arity()).extend(table));
        }
        let placeholders =
            settings.domain.iter().map(|name| names.individual(name)).try_collect()?;
        let mapping = SampleMapping::new(samples, mapped, outcome.clone(), terms)?;
        Ok(Mapped { local: Local { base, mapping, placeholders }, domains, audit })
    }
}

/// A plain value names the individual that it would in a mapping's head.
fn as_individual(key: Term, names: &Names) -> Result<Term> {
    let terms = names.terms();
    if matches!(terms.value(key), Value::Iri(_)) {
        return Ok(key);
    }
    let mut iri = names.iri("")?;
    datalog::push_iri_safe(&mut iri, &terms.show(key));
    Ok(terms.iri(&iri))
}

fn cut(test_from: &toml::Value, terms: &Terms) -> Result<Term> {
    let seconds = |text: &str| datalog::seconds(text).map(|seconds| terms.integer(seconds));
    let time = match test_from {
        toml::Value::Integer(number) => Some(terms.integer(*number)),
        toml::Value::Float(number) if number.is_finite() => Some(terms.float(*number)),
        toml::Value::Datetime(time) => seconds(&time.to_string()),
        toml::Value::String(text) => seconds(text),
        _ => None,
    };
    time.ok_or_else(|| {
        Error::input("`test_from` must be a date such as 2013-10-01, a time, or a number")
    })
}

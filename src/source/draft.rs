//! A first ontology and mapping, drafted from a database's keys.
//!
//! CSV files declare no keys. There a first column with no repeats is taken for one, and a column
//! refers to it if it is named like it and has no other values.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::csv::find_name;
use super::database::Database;
use crate::datalog::{Term, Terms};
use crate::error::Result;

const NAMESPACE: &str = "https://example.org/data";

pub struct Draft {
    /// In functional syntax.
    pub ontology: String,
    pub mapping: String,
    /// The IRI template of each table's rows.
    pub templates: Vec<String>,
}

struct Table {
    name: String,
    header: Vec<String>,
    key: Vec<usize>,
    /// Columns, in the order of their target's key, and that target.
    references: Vec<(Vec<usize>, usize)>,
}

/// `LoanAmount` for `loan amount`.
fn camel(name: &str) -> String {
    let capital = |word: &str| word[..1].to_uppercase() + &word[1..];
    name.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(capital)
        .collect()
}

/// A name as rules may spell it, if they can. They ignore letter case and punctuation.
fn identifier(name: &str) -> Option<String> {
    let is_spellable =
        name.is_ascii() && name.starts_with(|first: char| first.is_ascii_alphabetic());
    is_spellable.then(|| name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
}

impl Table {
    /// What one row is called: `company` for `Companies`.
    fn noun(&self) -> String {
        let name = self.name.to_lowercase();
        let endings = [
            ("ies", "y"),
            ("sses", "ss"),
            ("ches", "ch"),
            ("ss", "ss"),
            ("us", "us"),
            ("is", "is"),
            ("s", ""),
        ];
        let singular =
            |(plural, ending)| Some(format!("{}{ending}", name.strip_suffix::<&str>(plural)?));
        endings.into_iter().find_map(singular).filter(|noun| noun.len() > 1).unwrap_or(name)
    }

    fn atom(&self, values: &[(usize, String)]) -> String {
        let name = identifier(&self.name).unwrap_or_default();
        let named = |(column, value): &(usize, String)| {
            let spelled = identifier(&self.header[*column])?;
            (find_name("column", &self.header, &spelled).ok()? == *column)
                .then(|| format!("{spelled}: {value}"))
        };
        let positional = || {
            let value = |column| {
                values.iter().find(|value| value.0 == column).map_or("_".into(), |v| v.1.clone())
            };
            (0..self.header.len()).map(value).collect()
        };
        format!(
            "{name}({})",
            values
                .iter()
                .map(named)
                .collect::<Option<Vec<_>>>()
                .unwrap_or_else(positional)
                .join(", ")
        )
    }

    fn template(&self, parts: impl Iterator<Item = String>) -> String {
        format!(
            "{NAMESPACE}/{}/{}",
            camel(&self.name).to_lowercase(),
            parts.map(|part| format!("{{{part}}}")).join("/")
        )
    }

    /// The individual for one of its rows, whose key is in these columns of some table.
    fn individual(&self, columns: &[usize]) -> String {
        format!(
            "<{}>",
            self.template(columns.iter().map(variable)).replace(&format!("{NAMESPACE}/"), "data:")
        )
    }

    /// An atom that binds the variables of these columns.
    fn reading(&self, columns: &[&[usize]]) -> String {
        self.atom(
            &columns
                .concat()
                .iter()
                .unique()
                .map(|column| (*column, variable(column)))
                .collect_vec(),
        )
    }
}

fn variable(column: &usize) -> String {
    format!("c{}", column + 1)
}

fn declared_tables(database: &Database) -> Result<Vec<Table>> {
    let mut tables = Vec::new();
    for (position, name) in database.table_names().iter().enumerate() {
        let (header, keys) = (database.header(position)?, database.keys(position)?);
        let primary =
            keys.iter().find(|key| key.is_primary).map(|key| positions(&header, &key.columns));
        tables.push((
            Table {
                name: name.clone(),
                key: primary.unwrap_or_default(),
                header,
                references: Vec::new(),
            },
            keys,
        ));
    }
    let (mut tables, keys): (Vec<Table>, Vec<_>) = tables.into_iter().unzip();
    for (table, key) in
        keys.iter().enumerate().flat_map(|(table, keys)| keys.iter().map(move |key| (table, key)))
    {
        let target = tables.iter().position(|table| table.name.eq_ignore_ascii_case(&key.target));
        let Some(target) = target.filter(|_| !key.is_primary) else { continue };
        let (own, theirs) = (
            positions(&tables[table].header, &key.columns),
            positions(&tables[target].header, &key.target_columns),
        );
        let in_key_order = tables[target]
            .key
            .iter()
            .map(|part| own.get(theirs.iter().position(|c| c == part)?).copied());
        let columns =
            in_key_order.collect::<Option<Vec<_>>>().filter(|columns| !columns.is_empty());
        tables[table].references.extend(columns.map(|columns| (columns, target)));
    }
    Ok(tables)
}

fn positions(header: &[String], names: &[String]) -> Vec<usize> {
    names.iter().filter_map(|name| find_name("column", header, name).ok()).collect()
}

fn guess_keys(database: &Database, tables: &mut [Table]) -> Result<()> {
    let (terms, mut values) = (Terms::new(), Vec::new());
    for (position, table) in tables.iter_mut().enumerate() {
        let read = database.columns(
            position,
            &table.header,
            &(0..table.header.len()).collect_vec(),
            &terms,
        )?;
        let present =
            |column: &Vec<Term>| column.iter().copied().filter(|&v| v != Term::MISSING).collect();
        let sets: Vec<FxHashSet<Term>> = read.values.iter().map(present).collect();
        table.key.extend((sets[0].len() == read.lines.len()).then_some(0));
        values.push(sets);
    }
    for (table, sets) in values.iter().enumerate() {
        for (column, set) in sets.iter().enumerate() {
            let name = camel(&tables[table].header[column]).to_lowercase();
            let fit = |target: usize| {
                let [stem, key] = [&tables[target].name, &tables[target].header[0]]
                    .map(|n| camel(n).to_lowercase());
                let names_table =
                    name.strip_suffix("id").unwrap_or(&name) == stem.trim_end_matches('s');
                let fits = !tables[target].key.is_empty()
                    && (names_table || (name == key && name != "id"));
                (fits && set.is_subset(&values[target][0])).then_some((
                    names_table,
                    values[target][0].len(),
                    target,
                ))
            };
            let target = (0..tables.len()).filter_map(fit).max().map(|best| best.2);
            if let Some(target) = target.filter(|&target| (target, column) != (table, 0)) {
                tables[table].references.push((vec![column], target));
                // Its rows say more about those of the target, and are no things of their own.
                tables[table].key.retain(|&part| part != column);
            }
        }
    }
    Ok(())
}

#[derive(Default)]
struct Writer {
    axioms: Vec<String>,
    rules: Vec<String>,
    names: FxHashSet<String>,
}

impl Writer {
    /// Declares an entity, under a name that no other has.
    fn declare(&mut self, kind: &str, words: &str, label: &str) -> String {
        let mut name = camel(words);
        if kind != "Class" {
            name[..1].make_ascii_lowercase();
        }
        while !self.names.insert(name.clone()) {
            name.push('_');
        }
        self.axioms.push(format!(
            "Declaration({kind}(:{name}))  AnnotationAssertion(rdfs:label :{name} {})",
            crate::owl::quoted(&label.replace('_', " "))
        ));
        name
    }

    fn table(&mut self, table: &Table, tables: &[Table]) {
        let owner = table.references.first().map(|(columns, target)| (columns, &tables[*target]));
        let Some((key, owner)) = (!table.key.is_empty()).then_some((&table.key, table)).or(owner)
        else {
            return self.rules.push(format!("\n// {:?} is left out: it has no key.", table.name));
        };
        self.rules.push(format!("\n// {:?}", table.name));
        let subject = owner.individual(key);
        if !table.key.is_empty() {
            let class = self.declare("Class", &table.name, &table.noun());
            self.rules.push(format!("{class}({subject}) :- {}.", table.reading(&[key])));
        }
        for (columns, target) in &table.references {
            let (target, role) = (&tables[*target], &table.header[columns[0]]);
            let role = role.strip_suffix("_id").unwrap_or(role);
            let object = target.individual(columns);
            if object != subject {
                let property = self.declare(
                    "ObjectProperty",
                    &format!("{} {role}", table.name),
                    &format!("has {role}"),
                );
                self.rules.push(format!(
                    "{property}({subject}, {object}) :- {}.",
                    table.reading(&[key, columns])
                ));
            }
            let label = format!("{} with no {}", target.noun(), table.noun());
            let absent =
                self.declare("Class", &format!("{} with no {}", target.name, table.name), &label);
            let referring =
                columns.iter().copied().zip(target.key.iter().map(variable)).collect_vec();
            let (row, rows) = (target.individual(&target.key), target.reading(&[&target.key]));
            self.rules.push(format!("{absent}({row}) :- {rows}, !{}.", table.atom(&referring)));
        }
        let is_key = |column: &usize| {
            key.contains(column) || table.references.iter().any(|r| r.0.contains(column))
        };
        for column in (0..table.header.len()).filter(|column| !is_key(column)) {
            let name = &table.header[column];
            let property = self.declare("DataProperty", &format!("{} {name}", table.name), name);
            self.rules.push(format!(
                "{property}({subject}, {}) :- {}.",
                variable(&column),
                table.reading(&[key, &[column]])
            ));
        }
    }
}

impl Draft {
    /// Drafts from every table but those of `skipped`.
    pub fn new(database: &Database, skipped: &[String]) -> Result<Draft> {
        let mut tables = declared_tables(database)?;
        if tables.iter().all(|table| table.key.is_empty()) {
            guess_keys(database, &mut tables)?;
        }
        let mut is_used =
            tables.iter().map(|table| identifier(&table.name).is_some()).collect_vec();
        for name in skipped {
            is_used[find_name("table", database.table_names(), name)?] = false;
        }
        tables.iter_mut().for_each(|table| table.references.retain(|(_, target)| is_used[*target]));
        let (mut writer, mut templates) = (Writer::default(), Vec::new());
        for (table, is_used) in tables.iter().zip(is_used) {
            if is_used {
                writer.table(table, &tables);
                let parts = table.key.iter().map(|&column| table.header[column].clone());
                templates.extend((!table.key.is_empty()).then(|| table.template(parts)));
            } else {
                writer.rules.push(format!("\n// {:?} is left out.", table.name));
            }
        }
        let (axioms, rules) = (writer.axioms.join("\n  "), writer.rules.join("\n"));
        Ok(Draft {
            ontology: format!("Prefix(:=<{NAMESPACE}#>)\nOntology(<{NAMESPACE}>\n  {axioms}\n)\n"),
            mapping: format!(
                "// Remove the rules for whatever the classifier could not know, such as the outcome.\n\n\
                 .prefix data: <{NAMESPACE}/>\n{rules}\n"
            ),
            templates,
        })
    }
}

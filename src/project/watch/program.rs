//! Watching the outputs of a rule program.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rustc_hash::FxHashSet;
use serde::Serialize;
use smallvec::SmallVec;

use super::{History, Watched};
use crate::datalog::{Changes, Facts, Live, Plan, Program, Term, Terms, fact_files};
use crate::error::Result;
use crate::owl::{LeftOut, Prefixes};
use crate::rules::Edits;
use crate::source::{self, Change};

pub struct WatchedProgram {
    program: Program,
    terms: Terms,
    live: Live,
    inputs: FactSet,
    outputs: FactSet,
    files: Vec<PathBuf>,
}

/// The rows that came and went, by output relation.
#[derive(Default, Serialize)]
pub struct FactChanges {
    pub added: serde_json::Map<String, serde_json::Value>,
    pub removed: serde_json::Map<String, serde_json::Value>,
}

/// Facts that take a change in the time of the change, where [`Facts`] would be sorted again.
#[derive(Default)]
struct FactSet(BTreeMap<String, FxHashSet<SmallVec<Term, 4>>>);

impl FactSet {
    fn contains(&self, relation: &str, row: &[Term]) -> bool {
        self.0.get(relation).is_some_and(|rows| rows.contains(row))
    }

    fn apply(&mut self, Changes { added, removed }: &Changes) {
        for (relation, table) in removed.tables() {
            let rows = self.0.entry(relation.to_owned()).or_default();
            table.rows().for_each(|row| _ = rows.remove(row));
        }
        for (relation, table) in added.tables() {
            self.0.entry(relation.to_owned()).or_default().extend(table.rows().map(Into::into));
        }
    }

    fn without(&self, other: &FactSet) -> Facts {
        let mut facts = Facts::default();
        for (relation, rows) in &self.0 {
            let own = rows.iter().filter(|row| !other.contains(relation, row));
            own.for_each(|row| facts.insert(relation, row));
        }
        facts
    }
}

impl WatchedProgram {
    /// What opens the program `rules` for a [`Watch`](super::Watch), on the `.facts` files in the
    /// folder `facts`, or on none.
    pub fn opener(
        rules: Vec<PathBuf>,
        facts: Option<PathBuf>,
        edits: Edits,
    ) -> impl FnMut(&History) -> Result<Self> {
        // One dictionary for every reading, so that their facts can be compared.
        let terms = Terms::new();
        move |history| {
            let mut program = source::read_rules(&rules)?;
            edits.apply_to(&mut program)?;
            let live = Live::start(&Plan::new(&program, &terms)?);
            let (mut given, mut files) = (Facts::default(), rules.clone());
            files.extend(edits.add.iter().map(PathBuf::from));
            if let Some(folder) = &facts {
                given = fact_files::read(&program, folder, &terms)?;
                files.extend(fact_files::paths(&program, folder));
            }
            let (inputs, outputs) = Default::default();
            let mut watched =
                WatchedProgram { program, terms: terms.clone(), live, inputs, outputs, files };
            watched.commit(&Changes::between(&Facts::default(), &given))?;
            history.replay((&Prefixes::new(), &terms), |commit| watched.apply(commit))?;
            Ok(watched)
        }
    }

    fn commit(&mut self, given: &Changes) -> Result<Changes> {
        let derived = self.live.commit(&given.added, &given.removed)?;
        self.inputs.apply(given);
        self.outputs.apply(&derived);
        Ok(derived)
    }

    fn rows(&self, facts: &Facts, of: &Self) -> serde_json::Map<String, serde_json::Value> {
        let serde_json::Value::Object(mut rows) = fact_files::json(&of.program, facts, &self.terms)
        else {
            unreachable!("the outputs are an object")
        };
        rows.retain(|relation, _| facts.len(relation) > 0);
        rows
    }
}

impl Watched for WatchedProgram {
    type Difference = FactChanges;

    fn names(&self) -> (&Prefixes, &Terms) {
        (&self.program.prefixes, &self.terms)
    }

    fn apply(&mut self, commit: &[Change]) -> Result<FactChanges> {
        let mut holds = BTreeMap::new();
        for change in commit {
            let row = change.row().filter(|row| row.columns.is_empty());
            let row = row.ok_or_else(|| change.refusal("expected a fact, such as `edge(1, 2)`"))?;
            let values = fact_files::fact(&self.program, &row.table, &row.cells, &self.terms)
                .map_err(|error| error.at(change.place.clone()))?;
            let held = self.inputs.contains(&row.table, &values);
            let is = holds.entry((&row.table, values)).or_insert(held);
            if !std::mem::replace(is, change.is_added) && !change.is_added {
                return Err(change.refusal("the input has no such fact to withdraw"));
            }
        }
        let mut given = Changes::default();
        for ((relation, row), is) in holds {
            if is != self.inputs.contains(relation, &row) {
                if is { &mut given.added } else { &mut given.removed }.insert(relation, &row);
            }
        }
        let Changes { added, removed } = self.commit(&given)?;
        Ok(FactChanges { added: self.rows(&added, self), removed: self.rows(&removed, self) })
    }

    fn since(&self, before: Option<&Self>) -> FactChanges {
        let none = FactSet::default();
        let old = before.map_or(&none, |before| &before.outputs);
        FactChanges {
            added: self.rows(&self.outputs.without(old), self),
            removed: self.rows(&old.without(&self.outputs), before.unwrap_or(self)),
        }
    }

    fn files(&self) -> Vec<PathBuf> {
        self.files.clone()
    }

    fn left_out(&self) -> LeftOut {
        LeftOut::default()
    }
}

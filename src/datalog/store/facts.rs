//! Tables by name.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Table;
use crate::datalog::Term;

/// The facts of any number of relations. A clone shares the tables, and the indexes built on them.
#[derive(Clone, Debug, Default)]
pub struct Facts(BTreeMap<String, Arc<Table>>);

/// A difference between two sets of facts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Changes {
    pub added: Facts,
    pub removed: Facts,
}

impl PartialEq for Facts {
    fn eq(&self, other: &Self) -> bool {
        self.tables().eq(other.tables())
    }
}

impl Facts {
    pub fn insert(&mut self, relation: &str, row: &[Term]) {
        self.table_mut(relation, row.len()).push(row);
    }

    /// The table of `relation`, to add to. It is made if there is none.
    pub fn table_mut(&mut self, relation: &str, arity: usize) -> &mut Table {
        if !self.0.contains_key(relation) {
            self.set(relation, Table::new(arity));
        }
        Arc::make_mut(self.0.get_mut(relation).expect("the table was just made"))
    }

    /// Makes `table` the facts of `relation`.
    pub fn set(&mut self, relation: &str, table: impl Into<Arc<Table>>) {
        self.0.insert(relation.to_owned(), table.into());
    }

    /// Takes out the table of `relation`.
    pub fn remove(&mut self, relation: &str) -> Option<Arc<Table>> {
        self.0.remove(relation)
    }

    pub fn table(&self, relation: &str) -> Option<&Arc<Table>> {
        self.0.get(relation).filter(|table| !table.is_empty())
    }

    /// The tables that have rows, by name.
    pub fn tables(&self) -> impl Iterator<Item = (&str, &Table)> {
        let tables = self.0.iter().map(|(name, table)| (name.as_str(), &**table));
        tables.filter(|(_, table)| !table.is_empty())
    }

    /// The distinct rows of `relation`, in the order of their terms.
    pub fn rows<'a>(
        &'a self,
        relation: &str,
    ) -> impl Iterator<Item = &'a [Term]> + Clone + use<'a> {
        self.with_prefix(relation, &[])
    }

    /// The rows of `relation` that start with `prefix`.
    pub fn with_prefix<'a>(
        &'a self,
        relation: &str,
        prefix: &[Term],
    ) -> impl Iterator<Item = &'a [Term]> + Clone + use<'a> {
        self.table(relation).map(|table| table.with_prefix(prefix)).into_iter().flatten()
    }

    pub fn contains(&self, relation: &str, row: &[Term]) -> bool {
        self.with_prefix(relation, row).next().is_some()
    }

    pub fn len(&self, relation: &str) -> usize {
        self.table(relation).map_or(0, |table| table.len())
    }

    pub fn is_empty(&self) -> bool {
        self.tables().next().is_none()
    }

    /// A copy that shares no index with these facts, so that a run on it can be timed from nothing.
    pub fn unindexed(&self) -> Facts {
        let mut copy = Facts::default();
        self.tables().for_each(|(name, table)| copy.table_mut(name, table.arity()).extend(table));
        copy
    }

    /// Adds all of `other`.
    pub fn merge(&mut self, other: &Facts) {
        for (name, table) in other.0.iter().filter(|(_, table)| !table.is_empty()) {
            match self.table(name) {
                Some(_) => self.table_mut(name, table.arity()).extend(table),
                None => self.set(name, table.clone()),
            }
        }
    }

    /// Adds each row of `other`, with `world` in front as a further column.
    pub fn merge_within(&mut self, world: Term, other: &Facts) {
        for (name, table) in other.tables() {
            let into = self.table_mut(name, table.arity() + 1);
            table.rows().for_each(|row| into.push(&[&[world], row].concat()));
        }
    }

    /// These facts, each once, without those of `other`.
    pub fn without(&self, other: &Facts) -> Facts {
        let rest = |(name, mine): (&String, &Arc<Table>)| {
            let rest = match other.table(name) {
                Some(table) if Arc::ptr_eq(mine, table) => Table::new(mine.arity()).into(),
                Some(table) => mine.without(table).into(),
                None if mine.has_repeats() => mine.without(&Table::new(mine.arity())).into(),
                None => mine.clone(),
            };
            (name.clone(), rest)
        };
        Facts(self.0.iter().map(rest).collect())
    }

    pub fn apply(&mut self, changes: &Changes) {
        *self = self.without(&changes.removed);
        self.merge(&changes.added);
    }
}

impl Changes {
    /// What these changes and then the `later` ones come to.
    pub fn then(mut self, later: Changes) -> Self {
        self.added.apply(&later);
        self.removed.merge(&later.removed);
        self
    }

    /// What turns `before` into `after`.
    pub fn between(before: &Facts, after: &Facts) -> Self {
        Changes { added: after.without(before), removed: before.without(after) }
    }
}

//! The facts of one relation.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::{Index, Seeker, covers, runs};
use crate::datalog::{Term, Terms};

/// A set of rows of one arity. Its indexes are built when first needed, and kept.
#[derive(Debug)]
pub struct Table {
    arity: usize,
    /// The rows as they were pushed, repeats included. Empty for a table made from a run.
    pushed: Vec<Term>,
    sorted: OnceLock<Arc<Index>>,
    /// Each index has its own lock, so that threads can build different ones at once.
    indexes: Mutex<Vec<(Vec<usize>, Arc<LazyIndex>)>>,
    by_value: OnceLock<Vec<Term>>,
}

type LazyIndex = OnceLock<Arc<Index>>;

impl Clone for Table {
    fn clone(&self) -> Self {
        Table { pushed: self.pushed.clone(), sorted: self.sorted.clone(), ..Table::new(self.arity) }
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        self.arity == other.arity && self.sorted().rows == other.sorted().rows
    }
}

impl Table {
    pub fn new(arity: usize) -> Self {
        Table {
            arity,
            pushed: Vec::new(),
            sorted: OnceLock::new(),
            indexes: Mutex::default(),
            by_value: OnceLock::new(),
        }
    }

    pub(in crate::datalog) fn from_run(arity: usize, run: Vec<Term>) -> Self {
        let sorted = Arc::new(Index::new((0..arity).collect(), run)).into();
        Table { sorted, ..Table::new(arity) }
    }

    pub fn arity(&self) -> usize {
        self.arity
    }

    /// # Panics
    /// If the row's length is not the table's arity.
    #[inline]
    pub fn push(&mut self, row: &[Term]) {
        assert_eq!(row.len(), self.arity, "a row must have its table's arity");
        self.edit().extend_from_slice(if row.is_empty() {
            &const { [Term::MISSING] }
        } else {
            row
        });
    }

    /// Adds all the rows of `other`.
    pub fn extend(&mut self, other: &Table) {
        assert_eq!(other.arity, self.arity, "tables of one relation must have one arity");
        self.edit().extend_from_slice(other.with_repeats());
    }

    /// This table without the rows of `other`.
    pub fn without(&self, other: &Table) -> Table {
        let mut run = self.sorted().rows.clone();
        runs::subtract(&mut run, &other.sorted().rows, self.width());
        Table::from_run(self.arity, run)
    }

    pub fn is_empty(&self) -> bool {
        self.with_repeats().is_empty()
    }

    pub(super) fn has_repeats(&self) -> bool {
        self.pushed.len() > self.sorted().rows.len()
    }

    /// The number of distinct rows.
    pub fn len(&self) -> usize {
        self.sorted().rows.len() / self.width()
    }

    /// The distinct rows, in the order of their terms.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[Term]> + Clone {
        self.split(&self.sorted().rows)
    }

    /// The rows that start with `prefix`.
    pub fn with_prefix<'a>(
        &'a self,
        prefix: &[Term],
    ) -> impl ExactSizeIterator<Item = &'a [Term]> + Clone + use<'a> {
        self.split(self.sorted().find(prefix, &mut Seeker::default()))
    }

    /// Every row as often as it was pushed.
    pub(in crate::datalog) fn counted_rows(&self) -> impl Iterator<Item = &[Term]> {
        self.split(self.with_repeats())
    }

    pub(in crate::datalog) fn sorted(&self) -> &Arc<Index> {
        self.sorted.get_or_init(|| {
            let run = runs::sort(self.pushed.clone(), self.width());
            Arc::new(Index::new((0..self.arity).collect(), run))
        })
    }

    /// An index whose first columns are `key`, which is ascending.
    pub(in crate::datalog) fn index(&self, key: &[usize]) -> Arc<Index> {
        if key.iter().enumerate().all(|(position, &column)| position == column) {
            return self.sorted().clone();
        }
        let mut indexes = self.indexes.lock();
        let found = indexes.iter().position(|(order, _)| covers(order, key)).unwrap_or_else(|| {
            let rest = (0..self.arity).filter(|column| !key.contains(column));
            indexes.push((key.iter().copied().chain(rest).collect(), Arc::default()));
            indexes.len() - 1
        });
        let (order, index) = indexes[found].clone();
        drop(indexes);
        index.get_or_init(|| Arc::new(self.sorted().reordered(order))).clone()
    }

    /// The rows in the order of their values, flat.
    pub(in crate::datalog) fn by_value(&self, terms: &Terms) -> &[Term] {
        self.by_value.get_or_init(|| {
            let mut rows: Vec<&[Term]> = self.rows().collect();
            rows.sort_by(|a, b| terms.compare_rows(a, b));
            rows.concat()
        })
    }

    fn width(&self) -> usize {
        self.arity.max(1)
    }

    fn split<'a>(
        &self,
        rows: &'a [Term],
    ) -> impl ExactSizeIterator<Item = &'a [Term]> + Clone + use<'a> {
        let arity = self.arity;
        rows.chunks_exact(self.width()).map(move |row| &row[..arity])
    }

    fn with_repeats(&self) -> &[Term] {
        match self.sorted.get() {
            Some(sorted) if self.pushed.is_empty() => &sorted.rows,
            _ => &self.pushed,
        }
    }

    /// The rows, to add to. The indexes would go stale, so they are dropped.
    #[inline]
    fn edit(&mut self) -> &mut Vec<Term> {
        if self.sorted.get().is_some() {
            *self = Table { pushed: self.with_repeats().to_vec(), ..Table::new(self.arity) };
        }
        &mut self.pushed
    }
}

//! Finding the rows that start with a key.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use hashbrown::HashTable;

use super::Ranks;
use super::runs::{self, gallop};
use crate::datalog::Term;

/// A relation's rows as one run, with their columns in `order`.
#[derive(Debug)]
pub struct Index {
    pub order: Vec<usize>,
    pub rows: Vec<Term>,
    /// For each length of key, from 1.
    directories: Vec<Directory>,
    ranks: OnceLock<Option<Ranks>>,
    is_complete: OnceLock<bool>,
}

/// A hash table from keys to their rows. Lookups in key order are as fast without it, so it is
/// built only once searching has cost about as much as building it would.
#[derive(Debug, Default)]
struct Directory {
    search_cost: AtomicUsize,
    groups: OnceLock<HashTable<Group>>,
}

#[derive(Debug)]
struct Group {
    /// The key's last column: all of a short key, and the part of a long one that varies most.
    last: Term,
    rows: u32,
    start: usize,
}

#[inline(always)]
fn hash(key: &[Term]) -> u64 {
    let mix = |hash: u64, term: &Term| {
        (hash ^ u64::from(term.bits())).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26)
    };
    key.iter().fold(0, mix)
}

/// Whether rows with their columns in `order` can be looked up by the columns `key`.
pub fn covers(order: &[usize], key: &[usize]) -> bool {
    order[..key.len()].iter().all(|column| key.contains(column))
}

impl Index {
    pub fn new(order: Vec<usize>, rows: Vec<Term>) -> Self {
        let directories = order.iter().map(|_| Directory::default()).collect();
        Index { order, rows, directories, ranks: OnceLock::new(), is_complete: OnceLock::new() }
    }

    /// The same rows with their columns in `order`. This index must be in the natural order.
    pub fn reordered(&self, order: Vec<usize>) -> Self {
        let mut rows = Vec::with_capacity(self.rows.len());
        for row in self.rows.chunks_exact(self.width()) {
            rows.extend(order.iter().map(|&column| row[column]));
        }
        Index::new(order, runs::sort(rows, self.width()))
    }

    /// The terms in a row. A relation with no columns has one, as padding.
    pub fn width(&self) -> usize {
        self.order.len().max(1)
    }

    /// Whether no row has a missing value.
    pub fn is_complete(&self) -> bool {
        *self.is_complete.get_or_init(|| !self.rows.contains(&Term::MISSING))
    }

    /// Built on first use, after which [`Index::find`] uses them too.
    pub fn ranks(&self) -> Option<&Ranks> {
        self.ranks.get_or_init(|| Ranks::new(&self.rows, self.width())).as_ref()
    }

    /// The rows that start with `key`. `seeker` remembers the caller's last search.
    #[inline(always)]
    pub fn find(&self, key: &[Term], seeker: &mut Seeker) -> &[Term] {
        let Some(&last) = key.last() else { return &self.rows };
        if let Some(Some(ranks)) = self.ranks.get() {
            let rows = ranks.find(&self.rows, key[0]);
            if key.len() == 1 || rows.len() <= FEW_TERMS {
                return narrow(rows, self.order.len(), key);
            }
        }
        let Some(groups) = self.directories[key.len() - 1].groups.get() else {
            return self.search(key, seeker);
        };
        let is_key = |group: &Group| {
            group.last == last && same(&self.rows[group.start..], &key[..key.len() - 1])
        };
        match groups.find(hash(key), is_key) {
            Some(group) => &self.rows[group.start..][..group.rows as usize * self.order.len()],
            None => &[],
        }
    }

    fn search(&self, key: &[Term], seeker: &mut Seeker) -> &[Term] {
        let found = seeker.find(&self.rows, self.width(), key);
        if seeker.cost >= 16 {
            let directory = &self.directories[key.len() - 1];
            let cost = std::mem::take(&mut seeker.cost);
            if directory.search_cost.fetch_add(cost, Ordering::Relaxed) > self.rows.len() {
                directory.groups.get_or_init(|| self.group(key.len()));
            }
        }
        found
    }

    fn group(&self, key_length: usize) -> HashTable<Group> {
        let width = self.width();
        let key_at = |start: usize| &self.rows[start..][..key_length];
        let mut groups = HashTable::new();
        let mut start = 0;
        while start < self.rows.len() {
            let (key, rest) = (key_at(start), &self.rows[start..]);
            let rows = gallop(0, rest.len() / width, |row| same(&rest[row * width..], key));
            let group = Group { last: key[key_length - 1], rows: rows as u32, start };
            groups.insert_unique(hash(key), group, |group| hash(key_at(group.start)));
            start += rows * width;
        }
        groups
    }
}

/// A search of one run that starts from where the last one ended.
#[derive(Clone, Copy, Debug, Default)]
pub struct Seeker {
    row: usize,
    /// Where the rows that it last found end.
    end: usize,
    /// The run's length in rows, once known: a division costs as much as a short search.
    rows: usize,
    /// The steps spent on long jumps.
    cost: usize,
}

impl Seeker {
    /// The rows of `run` that start with `key`.
    #[inline]
    pub fn find<'a>(&mut self, run: &'a [Term], width: usize, key: &[Term]) -> &'a [Term] {
        let pack = |terms: &[Term]| u64::from(terms[0].bits()) << 32 | u64::from(terms[1].bits());
        match *key {
            [key] => self.seek(run, width, |at| run[at] < key, |at| run[at] == key),
            [_, _] => {
                let (key, row) = (pack(key), |at: usize| pack(&run[at..at + 2]));
                self.seek(run, width, |at| row(at) < key, |at| row(at) == key)
            }
            _ => self.seek(run, width, |at| less(&run[at..], key), |at| same(&run[at..], key)),
        }
    }

    /// `less` and `same` compare the row that starts at a position with the key.
    #[inline(always)]
    fn seek<'a>(
        &mut self,
        run: &'a [Term],
        width: usize,
        less: impl Fn(usize) -> bool,
        same: impl Fn(usize) -> bool,
    ) -> &'a [Term] {
        if self.rows == 0 {
            self.rows = run.len() / width;
        }
        // Sorted rows ask for the same key many times in a row.
        if self.row < self.end && same(self.row * width) {
            return &run[self.row * width..self.end * width];
        }
        let before = |row: usize| less(row * width);
        let last = self.row;
        self.row = if last > 0 && !before(last - 1) {
            last - gallop(0, last, |back| !before(last - 1 - back))
        } else {
            gallop(last, self.rows, before)
        };
        let jump = last.abs_diff(self.row);
        self.cost += if self.row < last || jump > 16 { 2 * jump.ilog2() as usize + 2 } else { 0 };
        self.end = gallop(self.row, self.rows, |row| same(row * width));
        &run[self.row * width..self.end * width]
    }
}

/// Rows of at most this many terms in all are scanned, not searched.
const FEW_TERMS: usize = 48;

/// Of rows that share the key's first column, those that have all of it.
#[inline(always)]
fn narrow<'a>(mut rows: &'a [Term], width: usize, key: &[Term]) -> &'a [Term] {
    for (column, &wanted) in key.iter().enumerate().skip(1) {
        let mut start = 0;
        while rows.get(start + column).is_some_and(|&term| term < wanted) {
            start += width;
        }
        let mut end = start;
        while rows.get(end + column) == Some(&wanted) {
            end += width;
        }
        rows = &rows[start..end];
    }
    rows
}

#[inline(always)]
fn same(row: &[Term], key: &[Term]) -> bool {
    key.iter().zip(row).all(|(a, b)| a == b)
}

#[inline(always)]
fn less(row: &[Term], key: &[Term]) -> bool {
    row.iter().zip(key).find(|(a, b)| a != b).is_some_and(|(a, b)| a < b)
}

//! Finding rows by their first column without hashing or searching.

use crate::datalog::Term;

/// A bitmap of the terms that start a row, with the number of set bits before each word. Interned
/// terms are dense, so the bitmap is small enough to stay in the cache.
#[derive(Debug)]
pub struct Ranks {
    lowest: u32,
    words: Vec<(u64, u32)>,
    /// Where the rows of each of those terms start, and then where the last ones end.
    starts: Vec<u32>,
}

impl Ranks {
    /// `None` if the first column is spread too thinly for a bitmap to pay.
    pub fn new(run: &[Term], width: usize) -> Option<Ranks> {
        let lowest = run.first()?.bits();
        let words = (run[run.len() - width].bits() - lowest) as usize / 64 + 1;
        let end = u32::try_from(run.len()).ok().filter(|_| words <= run.len() + (1 << 14))?;
        let mut ranks = Ranks { lowest, words: vec![(0, 0); words], starts: Vec::new() };
        for (start, first) in (0..end).zip(run).step_by(width) {
            let offset = first.bits() - lowest;
            let (bits, before) = &mut ranks.words[offset as usize / 64];
            if *bits == 0 {
                *before = ranks.starts.len() as u32;
            }
            if *bits >> (offset % 64) == 0 {
                *bits |= 1 << (offset % 64);
                ranks.starts.push(start);
            }
        }
        ranks.starts.push(end);
        Some(ranks)
    }

    #[inline(always)]
    pub fn contains(&self, first: Term) -> bool {
        let offset = first.bits().wrapping_sub(self.lowest);
        self.words.get(offset as usize / 64).is_some_and(|(bits, _)| bits >> (offset % 64) & 1 == 1)
    }

    /// The rows of `run`, which these ranks were made for, that start with `first`.
    #[inline(always)]
    pub fn find<'a>(&self, run: &'a [Term], first: Term) -> &'a [Term] {
        if !self.contains(first) {
            return &[];
        }
        let offset = first.bits() - self.lowest;
        let (bits, before) = self.words[offset as usize / 64];
        let rank = (before + (bits & ((1 << (offset % 64)) - 1)).count_ones()) as usize;
        &run[self.starts[rank] as usize..self.starts[rank + 1] as usize]
    }
}

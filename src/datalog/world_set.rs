//! A set of numbered worlds, as bits.

use smallvec::SmallVec;

const WORD: usize = u64::BITS as usize;

/// Holds only the words from its least world to its greatest, so a set of one is small.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WorldSet {
    /// The number of the first word. Neither it nor the last is zero.
    first: usize,
    words: SmallVec<u64, 2>,
}

impl WorldSet {
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn contains(&self, world: usize) -> bool {
        let word = self.words.get((world / WORD).wrapping_sub(self.first));
        word.is_some_and(|word| word >> (world % WORD) & 1 == 1)
    }

    #[inline]
    pub fn insert(&mut self, world: usize) {
        let word = world / WORD;
        if word.wrapping_sub(self.first) >= self.words.len() {
            self.cover(word, word + 1);
        }
        self.words[word - self.first] |= 1 << (world % WORD);
    }

    /// The worlds, ascending.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        (self.first..).zip(&self.words).flat_map(|(number, &word)| {
            let mut rest = word;
            (0..word.count_ones()).map(move |_| {
                let bit = rest.trailing_zeros() as usize;
                rest &= rest - 1;
                number * WORD + bit
            })
        })
    }

    /// Adds the worlds of `other`, and says whether any was new.
    pub fn absorb(&mut self, other: &WorldSet) -> bool {
        if other.is_empty() {
            return false;
        }
        self.cover(other.first, other.end());
        let mut new = 0;
        for (word, more) in self.words[other.first - self.first..].iter_mut().zip(&other.words) {
            new |= more & !*word;
            *word |= more;
        }
        new != 0
    }

    /// The worlds that are also in `other`.
    pub fn among(&self, other: &WorldSet) -> WorldSet {
        let (first, end) = (self.first.max(other.first), self.end().min(other.end()));
        if first >= end {
            return WorldSet::default();
        }
        let [ours, theirs] =
            [self, other].map(|set| &set.words[first - set.first..end - set.first]);
        WorldSet::of_words(first, ours.iter().zip(theirs).map(|(a, b)| a & b).collect())
    }

    /// Its parts in each band of `size` worlds that has any, each after the band's number.
    pub(super) fn bands(&self, size: usize) -> impl Iterator<Item = (usize, WorldSet)> {
        let words = size / WORD;
        let part = move |band: usize| {
            let (first, end) = (self.first.max(band * words), self.end().min((band + 1) * words));
            (
                band,
                WorldSet::of_words(first, self.words[first - self.first..end - self.first].into()),
            )
        };
        let parts = (self.first / words..self.end().div_ceil(words)).map(part);
        parts.filter(|(_, part)| !part.is_empty())
    }

    fn of_words(first: usize, mut words: SmallVec<u64, 2>) -> WorldSet {
        let Some(last) = words.iter().rposition(|word| *word != 0) else { return Self::default() };
        words.truncate(last + 1);
        let zeros = words.iter().take_while(|word| **word == 0).count();
        words.drain(..zeros);
        WorldSet { first: first + zeros, words }
    }

    fn end(&self) -> usize {
        self.first + self.words.len()
    }

    /// Makes room for the words from `first` to `end`.
    fn cover(&mut self, first: usize, end: usize) {
        if self.is_empty() {
            self.first = first;
        } else if first < self.first {
            self.words.splice(..0, std::iter::repeat_n(0, self.first - first));
            self.first = first;
        }
        if end > self.end() {
            self.words.resize(end - self.first, 0);
        }
    }
}

impl FromIterator<usize> for WorldSet {
    fn from_iter<I: IntoIterator<Item = usize>>(worlds: I) -> Self {
        let mut set = WorldSet::default();
        worlds.into_iter().for_each(|world| set.insert(world));
        set
    }
}

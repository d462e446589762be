//! Sets of domains. A search holds millions, so those of up to 128 domains need no allocation.

use smallvec::SmallVec;

/// Sets that meet in one operation must have been made for the same number of domains.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DomainSet(SmallVec<u64, 2>);

impl DomainSet {
    pub fn new(domains: usize, members: impl IntoIterator<Item = usize>) -> Self {
        let mut words = smallvec::from_elem(0, domains.div_ceil(64));
        members.into_iter().for_each(|member| words[member / 64] |= 1 << (member % 64));
        DomainSet(words)
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn contains(&self, domain: usize) -> bool {
        self.0[domain / 64] >> (domain % 64) & 1 == 1
    }

    pub fn intersection(&self, other: &DomainSet) -> DomainSet {
        let mut both = self.clone();
        both.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= other);
        both
    }

    /// Replaces `list` by the members in order, or by the rest of the `domains` if `outside`.
    #[inline(always)]
    pub fn list(&self, domains: usize, outside: bool, list: &mut Vec<usize>) {
        list.clear();
        for (first, &word) in (0..).step_by(64).zip(&self.0) {
            let used = u64::MAX >> 64usize.saturating_sub(domains - first);
            let mut word = if outside { !word & used } else { word };
            while word != 0 {
                list.push(first + word.trailing_zeros() as usize);
                word &= word - 1;
            }
        }
    }
}

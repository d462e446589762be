//! The best union of a pool of conjunctive queries, by branch and bound.

use std::cmp::Reverse;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

use super::Search;
use crate::classifier::model::Coverage;
use crate::classifier::query::{Conjunction, Query};
use crate::classifier::score::Fit;

struct Member {
    query: Conjunction,
    coverage: Coverage,
    tp: usize,
    fp: usize,
    /// Whether it has been compared with the members that might dominate it.
    compared: bool,
}

#[derive(Default)]
pub struct Pool {
    members: Vec<Member>,
    by_coverage: HashTable<usize>,
    pub bytes: usize,
}

impl Pool {
    /// Adds a disjunct. With `merge`, only the shortest of those with one coverage is kept.
    pub fn add(
        &mut self,
        fit: &Fit,
        coverage: &Coverage,
        merge: bool,
        query: impl FnOnce() -> Conjunction,
    ) {
        let hash = |coverage: &Coverage| FxBuildHasher.hash_one(coverage.as_slice());
        let members = &mut self.members;
        if merge {
            let same = |&index: &usize| members[index].coverage == *coverage;
            if let Some(&index) = self.by_coverage.find(hash(coverage), same) {
                if fit.atoms < members[index].query.atoms.len() {
                    members[index].query = query();
                }
                return;
            }
            let rehash = |&index: &usize| hash(&members[index].coverage);
            self.by_coverage.insert_unique(hash(coverage), members.len(), rehash);
        }
        let (query, coverage) = (query(), coverage.clone());
        self.bytes += size_of::<Member>() + size_of_val(&query.atoms[..]) + coverage.len() / 8;
        members.push(Member { query, coverage, tp: fit.tp, fp: fit.fp, compared: false });
    }
}

/// The work ran out.
pub struct Interrupted;

impl Search<'_> {
    /// Offers every union from `pool` that could be the best, unless the work reaches `until`.
    ///
    /// The pool takes no more members afterwards, but may be combined again.
    pub(super) fn combine(&mut self, pool: &mut Pool, until: u64) -> Result<(), Interrupted> {
        let members = &mut pool.members;
        if self.record.monotone {
            let positives = self.space.examples.positives;
            members.retain(|member| {
                let atoms = member.query.atoms.len() + 1;
                self.record.is_open_to(&self.record.fit((positives, member.fp), atoms, 2))
            });
            self.drop_dominated(members, until)?;
        }
        let candidates: Vec<&Member> = members.iter().collect();
        self.extend_union(&mut Vec::new(), &self.space.examples.none(), &candidates, until)
    }

    fn check(&self, until: u64) -> Result<(), Interrupted> {
        let go_on = self.budget.work < until && self.budget.spent().is_none();
        go_on.then_some(()).ok_or(Interrupted)
    }

    /// Drops each member for which another is as short, and right on every example that it is.
    fn drop_dominated(&mut self, members: &mut Vec<Member>, until: u64) -> Result<(), Interrupted> {
        // In this order, whatever dominates a member comes before it.
        members.sort_by_key(|member| (Reverse(member.tp), member.fp, member.query.atoms.len()));
        let examples = self.space.examples;
        let mut kept: Vec<Member> = Vec::new();
        let mut outcome = Ok(());
        for mut member in members.drain(..) {
            outcome = outcome.and_then(|()| self.check(until));
            if outcome.is_ok() && !std::mem::replace(&mut member.compared, true) {
                let (own, atoms) = (member.coverage.as_slice(), member.query.atoms.len());
                let dominated = kept.iter().rev().any(|other| {
                    self.budget.work += 6;
                    let words = own.iter().zip(other.coverage.as_slice()).enumerate();
                    other.fp <= member.fp
                        && other.query.atoms.len() <= atoms
                        && words.into_iter().all(|(index, (own, other))| {
                            let bits = usize::BITS as usize;
                            let positives = examples.positives.saturating_sub(index * bits);
                            let negative = usize::MAX.unbounded_shl(positives.min(bits) as u32);
                            (own ^ other) & (own ^ negative) == 0
                        })
                });
                if dominated {
                    continue;
                }
            }
            kept.push(member);
        }
        *members = kept;
        outcome
    }

    fn extend_union<'m>(
        &mut self,
        chosen: &mut Vec<&'m Member>,
        covered: &Coverage,
        candidates: &[&'m Member],
        until: u64,
    ) -> Result<(), Interrupted> {
        let examples = self.space.examples;
        let atoms: usize = chosen.iter().map(|member| member.query.atoms.len()).sum();
        let (tp, _) = examples.split(covered);
        let room = self.space.goal.max_disjuncts - chosen.len() - 1;
        let mut onward = Vec::new();
        for (position, &member) in candidates.iter().enumerate() {
            if position % 1024 == 0 {
                self.check(until)?;
            }
            let words = covered.as_slice().iter().zip(member.coverage.as_slice());
            let counts = examples.split_words(words.map(|(a, b)| a | b));
            let fit = self.record.fit(counts, atoms + member.query.atoms.len(), chosen.len() + 1);
            self.budget.work += 60 + 3 * covered.as_slice().len() as u64;
            self.budget.nodes += 1;
            self.record.offer(fit, || {
                let members = chosen.iter().chain([&member]);
                Query { disjuncts: members.map(|member| member.query.clone()).collect() }
            });
            let adds = fit.tp > tp || !self.record.monotone;
            if room > 0 && adds && self.record.is_open_to(&one_more(fit, fit.positives)) {
                onward.push((fit, member));
            }
        }
        // Later members then add no more positives than the next one does.
        onward.sort_by_key(|(fit, _)| Reverse(fit.tp));
        let members: Vec<&Member> = onward.iter().map(|&(_, member)| member).collect();
        for (position, [(fit, member), (next, _)]) in onward.array_windows().enumerate() {
            let reachable = fit.positives.min(fit.tp + room * (next.tp - tp));
            if self.record.is_open_to(&one_more(*fit, reachable)) {
                chosen.push(member);
                let covered = covered | &member.coverage;
                self.extend_union(chosen, &covered, &members[position + 1..], until)?;
                chosen.pop();
            }
        }
        Ok(())
    }
}

/// The best that further disjuncts can make of `fit`, if they bring it to `tp` positives.
fn one_more(fit: Fit, tp: usize) -> Fit {
    Fit { tp, atoms: fit.atoms + 1, disjuncts: fit.disjuncts + 1, ..fit }
}

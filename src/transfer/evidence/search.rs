//! Algorithm 3, over sets of domains: each distinct set is found once, by its shortest name.

use hashbrown::HashMap;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Settings;
use super::domain_set::DomainSet;
use super::matrix::Matrix;
use super::settings::MAX_CONTEXT;
use crate::error::{Error, ErrorKind, Result};

/// The most distinct sets of domains that a search may hold.
const MAX_SETS: usize = 8_000_000;

/// A narrator or a context, before it is tested.
#[derive(Clone)]
pub struct Candidate {
    pub set: DomainSet,
    /// The narrators whose sets intersect in `set`, ascending.
    pub parts: SmallVec<u32, MAX_CONTEXT>,
}

/// The entailments, with the synchronized ones merged (Lemma 1). Those that all domains have, or
/// fewer than two, are left out: no γ is defined for them, and they add nothing to a context.
pub struct Narrators {
    pub candidates: Vec<Candidate>,
    /// Each candidate's entailments, as ascending positions in the knowledge.
    pub entailments: Vec<Vec<usize>>,
}

impl Narrators {
    pub fn new(matrix: &Matrix) -> Self {
        let mut narrators = Narrators { candidates: Vec::new(), entailments: Vec::new() };
        let mut numbers = HashMap::new();
        for (position, entailment) in matrix.knowledge.entailments.iter().enumerate() {
            let members = entailment.domains.iter().filter_map(|&domain| matrix.number(domain));
            let set = DomainSet::new(matrix.domains(), members);
            if (2..matrix.domains()).contains(&set.len()) {
                let number = *numbers.entry(set).or_insert_with_key(|set| {
                    let number = narrators.candidates.len();
                    let parts = [number as u32].into();
                    narrators.candidates.push(Candidate { set: set.clone(), parts });
                    narrators.entailments.push(Vec::new());
                    number
                });
                narrators.entailments[number].push(position);
            }
        }
        narrators
    }
}

/// The sets of two or more domains that take several entailments to name.
pub struct Contexts {
    /// Shortest first.
    pub candidates: Vec<Candidate>,
    /// Whether these are all, up to the greatest size asked for.
    pub exhaustive: bool,
}

impl Contexts {
    /// Finds every pair, then larger contexts while the budget lasts. With `worth_extending`, only
    /// the contexts that it accepts grow further.
    pub fn search(
        narrators: &[Candidate],
        settings: &Settings,
        mut worth_extending: Option<&mut dyn FnMut(&DomainSet) -> bool>,
    ) -> Result<Self> {
        let mut seen: FxHashSet<_> = narrators.iter().map(|one| one.set.clone()).collect();
        let mut found = narrators.to_vec();
        let (mut budget, mut exhaustive) = (settings.budget, true);
        let mut queue = 0..;
        while let Some(parent) = queue.next().and_then(|next| found.get(next)).cloned() {
            let size = parent.parts.len();
            // A set of two domains has no smaller subset with a γ.
            if size == settings.max_context || parent.set.len() == 2 {
                continue;
            }
            // A set's earliest shortest name extends that of its prefix, unless that was pruned.
            let mut first = parent.parts[size - 1] as usize + 1;
            if size > 1 {
                if let Some(worth_extending) = &mut worth_extending {
                    if !worth_extending(&parent.set) {
                        exhaustive = false;
                        continue;
                    }
                    first = 0;
                }
                match budget.checked_sub(narrators.len() - first) {
                    Some(left) if found.len() + narrators.len() <= MAX_SETS => budget = left,
                    _ => {
                        exhaustive = false;
                        break;
                    }
                }
            }
            for narrator in &narrators[first..] {
                let set = parent.set.intersection(&narrator.set);
                if set.len() >= 2 && !seen.contains(&set) {
                    let mut parts = parent.parts.clone();
                    parts.push(narrator.parts[0]);
                    parts.sort_unstable();
                    seen.insert(set.clone());
                    found.push(Candidate { set, parts });
                }
            }
            if found.len() > MAX_SETS {
                let message = format!("pairs of entailments give over {MAX_SETS} sets of domains");
                return Err(Error::new(ErrorKind::Limit, message)
                    .help("keep fewer entailments, or look for no contexts: `max_context = 1`"));
            }
        }
        found.drain(..narrators.len());
        Ok(Contexts { candidates: found, exhaustive })
    }
}

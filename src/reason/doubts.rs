//! The classes that nominals may put under more than the closure says, each kept in a live world
//! where it has a member.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Reasoner;
use crate::datalog::{Changes, Facts, Live, Term, Worlds};
use crate::error::Result;
use crate::owl::iri::NOTHING;

/// Few ontologies have such a class, so the second dataflow starts only with the first of them.
#[derive(Default)]
pub struct Doubts(Option<Live>);

/// For each class, some of the classes over it.
#[derive(Default)]
pub struct Over(FxHashMap<Term, FxHashSet<Term>>);

impl Over {
    pub fn of(&self, class: Term) -> impl Iterator<Item = Term> {
        self.0.get(&class).into_iter().flatten().copied()
    }

    pub fn has(&self, [class, over]: [Term; 2]) -> bool {
        self.0.get(&class).is_some_and(|all| all.contains(&over))
    }

    pub fn update(&mut self, [added, removed]: &[Vec<[Term; 2]>; 2]) {
        for [class, over] in removed {
            let all = self.0.entry(*class).or_default();
            if all.remove(over) && all.is_empty() {
                self.0.remove(class);
            }
        }
        added.iter().for_each(|[class, over]| _ = self.0.entry(*class).or_default().insert(*over));
    }
}

impl Doubts {
    /// Takes in the change to the ontology's facts, and the classes that come into doubt and leave
    /// it. Gives the pairs that supposing a member adds, as they come and go; ⊥ is over a class that
    /// can have none. `whole` is asked for all the facts once.
    pub fn update(
        &mut self,
        reasoner: &Reasoner,
        mut input: Changes,
        doubtful: [Vec<Term>; 2],
        whole: impl FnOnce() -> Facts,
    ) -> Result<[Vec<[Term; 2]>; 2]> {
        let live = match &mut self.0 {
            Some(live) => live,
            None if doubtful[0].is_empty() => return Ok(Default::default()),
            None => {
                input = Changes { added: whole(), removed: Facts::default() };
                input.added.insert("on_demand", &[]);
                self.0.insert(Live::start(&reasoner.suppositions()?.plan_through(1)))
            }
        };
        for (facts, classes) in [&mut input.added, &mut input.removed].into_iter().zip(doubtful) {
            let mut assumed = Facts::default();
            for class in classes {
                facts.insert("asked", &[class]);
                assumed.insert("assumed", &[class, class]);
            }
            facts.merge(&Worlds::as_inputs(1, &assumed));
        }
        let Changes { added, removed } = live.commit(&input.added, &input.removed)?;
        let nothing = reasoner.class(NOTHING);
        Ok([added, removed].map(|closed| super::supposed(&closed, nothing).collect()))
    }
}

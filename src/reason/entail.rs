//! Whether axioms follow from an ontology.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{Closure, Reasoner};
use crate::error::Result;
use crate::owl::iri::NOTHING;
use crate::owl::{Axiom, Kind, LeftOut, Question};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Entailed,
    NotEntailed,
    /// Not derived, but something of the ontology or of the question was left out.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Answers {
    /// One for each axiom, in order.
    pub answers: Vec<Answer>,
    pub left_out: LeftOut,
}

impl Answers {
    /// The answer for all the axioms together.
    pub fn overall(&self) -> Answer {
        let worst =
            [Answer::NotEntailed, Answer::Unknown].into_iter().find(|a| self.answers.contains(a));
        worst.unwrap_or(Answer::Entailed)
    }
}

impl Reasoner<'_> {
    /// Tests the axioms in one run. Their blank nodes stand for some individuals, the same in all.
    pub fn entails(&self, axioms: &[Axiom]) -> Result<Answers> {
        let questions =
            axioms.iter().map(|axiom| Question::new(axiom, axioms, self.terms)).collect_vec();
        let mut input = self.on_demand();
        for question in questions.iter().flatten() {
            for (relation, _) in question.facts.tables() {
                question.facts.rows(relation).for_each(|row| input.insert(relation, row));
            }
        }
        let Closure { facts, left_out } = self.close(&input, &[], &["subsumer", "doubtful"])?;
        let nothing = self.class(NOTHING);
        let derived = |goal: [_; 2]| facts.contains("subsumer", &goal);
        let goals = questions.iter().flatten().flat_map(|question| &question.goals);
        let doubtful =
            goals.filter(|&&goal| !derived(goal) && facts.contains("doubtful", &goal[..1]));
        let doubtful = doubtful.map(|goal| goal[0]).unique().collect_vec();
        let supposed = FxHashSet::from_iter(self.suppose(&input, &doubtful)?);
        let reached = |&[subject, class]: &[_; 2]| {
            [[subject, class], [subject, nothing]]
                .iter()
                .any(|&goal| derived(goal) || supposed.contains(&goal))
        };
        let stated: FxHashSet<_> =
            self.ontology.axioms().iter().map(|stated| &stated.axiom).collect();
        let answer = |(axiom, question): (&Axiom, &Option<Question>)| match question {
            Some(question) if question.goals.iter().all(reached) => Answer::Entailed,
            _ if stated.contains(axiom) => Answer::Entailed,
            Some(question) if question.exact && left_out.is_empty() && self.can_refute(axiom) => {
                Answer::NotEntailed
            }
            _ => Answer::Unknown,
        };
        Ok(Answers { answers: axioms.iter().zip(&questions).map(answer).collect(), left_out })
    }

    /// Axioms between data properties are tested with a value that is nothing in particular. That
    /// misses what follows because a property can have just one value, or must have some.
    fn can_refute(&self, axiom: &Axiom) -> bool {
        use Kind::*;
        let facts = self.ontology.facts();
        let is_single = |row: &[_]| facts.with_prefix("datatype", &row[1..]).next().is_none();
        !matches!(axiom.kind, SubDataPropertyOf | EquivalentDataProperties | FunctionalDataProperty)
            || facts.len("told_datum") == 0 && !facts.rows("told_data_range").any(is_single)
    }
}

//! Worlds: what follows from a base plus each of many small additions, as one program.
//!
//! A relation `r` that worlds can change gets a twin `r@1(world, ...)`, which holds only the facts
//! that the base lacks. Worlds nest: `r@2(parent, world, ...)` holds what both of those lack. Each
//! join is rewritten to pair a world's facts with its own and with those of each ancestor, so facts
//! never cross between siblings.

use super::clause::{Clause, Clauses, Pattern, Relation, RelationId, Slot, Step};
use super::{Engine, Facts, Plan, Program, Siblings, Terms, plan};
use crate::error::{Error, Result};

/// A monotone program, rewritten for nested worlds.
#[derive(Clone, Debug)]
pub struct Worlds {
    clauses: Clauses,
    /// The level of each relation.
    levels: Vec<usize>,
    /// The plan of each level alone.
    plans: Vec<Plan>,
}

impl Worlds {
    /// `added` lists, for each level of nesting, the input relations that its worlds add to.
    pub fn new(program: &Program, terms: &Terms, added: &[&[&str]]) -> Result<Worlds> {
        let mut clauses = plan::checked(program, terms)?;
        for name in added.iter().copied().flatten() {
            if !clauses.relations.iter().any(|r| r.is_input && r.name == *name) {
                return Err(Error::input(format!(
                    "the rules must have the input relation `{name}`"
                )));
            }
        }
        clauses.prune();
        let anywhere = clauses.changed_by(&added.concat());
        if let Some((_, _, span)) =
            clauses.non_monotone_reads().find(|(_, read, _)| anywhere[*read])
        {
            return Err(span
                .error("this rule runs in worlds, but negates or aggregates a relation that they change")
                .help("move it to a later program, which reads the worlds' results"));
        }
        clauses.split(|_, read| anywhere.get(read) == Some(&true));

        let mut rewrite = Rewrite::new(&clauses);
        added.iter().for_each(|inputs| rewrite.add_level(&clauses, inputs));
        let Rewrite { mut clauses, levels, .. } = rewrite;
        clauses.prune();
        let mut worlds = Worlds { clauses, levels, plans: Vec::new() };
        worlds.plans = (0..=added.len()).map(|level| worlds.plan(level, level, terms)).collect();
        Ok(worlds)
    }

    /// `parent`, which is the result for the level above, with the facts of this level's worlds.
    /// The rows of `added` start with one world column for each level.
    pub fn close(
        &self,
        level: usize,
        parent: &Facts,
        added: &Facts,
        engine: Engine,
    ) -> Result<Facts> {
        let mut inputs = parent.clone();
        inputs.merge(&Worlds::as_inputs(level, added));
        let mut closed = parent.clone();
        closed.merge(&self.plans[level].run(&inputs, engine)?);
        Ok(closed)
    }

    /// One plan for the base and the worlds down to `level`, to keep them all [`Live`](super::Live).
    /// Its outputs are what [`Worlds::close`] gives, and its inputs what [`Worlds::as_inputs`] does.
    pub fn plan_through(&self, level: usize) -> Plan {
        self.plan(0, level, self.plans[0].terms())
    }

    /// The innermost level, planned to close many worlds that are much alike.
    pub fn siblings(&self) -> Siblings {
        let innermost = self.plans.len() - 1;
        Siblings::new(&self.clauses, |id| self.levels[id] == innermost, self.plans[0].terms())
    }

    /// What the worlds of `level` add, under the names that the rewritten program reads.
    pub fn as_inputs(level: usize, added: &Facts) -> Facts {
        let mut inputs = Facts::default();
        for (name, _) in added.tables() {
            let renamed = if level == 0 { name.to_owned() } else { input_name(name, level) };
            inputs.set(&renamed, added.table(name).expect("it was just listed").clone());
        }
        inputs
    }

    /// The inverse of [`Worlds::as_inputs`]: the relation and the level that an input is for.
    pub fn of_input(name: &str) -> (&str, usize) {
        let parts =
            name.rsplit_once('+').and_then(|(name, level)| Some((name, level.parse().ok()?)));
        parts.unwrap_or((name, 0))
    }

    fn plan(&self, first: usize, last: usize, terms: &Terms) -> Plan {
        Plan::of_levels(&self.clauses, &self.levels, first..=last, terms)
    }
}

pub(super) fn twin_name(relation: &str, level: usize) -> String {
    format!("{relation}@{level}")
}

pub(super) fn input_name(relation: &str, level: usize) -> String {
    format!("{relation}+{level}")
}

struct Rewrite {
    clauses: Clauses,
    levels: Vec<usize>,
    /// For each level and base relation, its twin, if worlds of that level can change it.
    twins: Vec<Vec<Option<RelationId>>>,
}

impl Rewrite {
    fn new(base: &Clauses) -> Self {
        let count = base.relations.len();
        Rewrite {
            clauses: base.clone(),
            levels: vec![0; count],
            twins: vec![(0..count).map(Some).collect()],
        }
    }

    fn add_level(&mut self, base: &Clauses, inputs: &[&str]) {
        let level = self.twins.len();
        let changed = base.changed_by(inputs);
        let twins = base.relations.iter().zip(changed).map(|(relation, changed)| {
            let name = twin_name(&relation.name, level);
            let twin =
                Relation { name, arity: relation.arity + level, is_input: false, ..*relation };
            changed.then(|| self.clauses.add(twin))
        });
        let twins = twins.collect();
        self.twins.push(twins);

        for (id, relation) in base.relations.iter().enumerate() {
            if relation.is_input && inputs.contains(&relation.name.as_str()) {
                let arity = relation.arity;
                let name = input_name(&relation.name, level);
                let input =
                    Relation { name, arity: arity + level, is_input: true, ..Relation::default() };
                let head =
                    Pattern { relation: id, slots: (0..arity).map(Slot::Variable).collect() };
                let mut given = self.at(level, &head, arity).expect("an added relation changes");
                given.relation = self.clauses.add(input);
                let copy = Clause { head, steps: Vec::new(), span: Default::default() };
                self.derive(&copy, vec![Step::Join(given)], arity);
            }
        }
        base.clauses.iter().for_each(|clause| self.rewrite(clause));
        self.levels.resize(self.clauses.relations.len(), level);
    }

    /// Adds each version of `clause` that reads a fact of the newest level. That fact comes first,
    /// so an ancestor's facts are only ever looked up, never scanned.
    fn rewrite(&mut self, clause: &Clause) {
        let level = self.twins.len() - 1;
        let worlds = clause.variable_count();
        let version = |at: usize, step: usize| match clause.steps.get(step) {
            Some(Step::Join(pattern)) => self.at(at, pattern, worlds).map(Step::Join),
            other => other.filter(|_| at == 0).cloned(),
        };
        let mut starts = Vec::new();
        if clause.steps.len() == 1 {
            starts.extend(version(level, 0).map(|only| vec![only]));
        }
        for other in 0..=level {
            starts.extend(version(level, 0).zip(version(other, 1)).map(|(a, b)| vec![a, b]));
        }
        for other in 0..level {
            starts.extend(version(level, 1).zip(version(other, 0)).map(|(a, b)| vec![a, b]));
        }
        for mut steps in starts {
            steps.extend(clause.steps.iter().skip(2).cloned());
            self.derive(clause, steps, worlds);
        }
    }

    /// Adds a clause that gives the newest level the head of `clause`, unless an ancestor has it.
    fn derive(&mut self, clause: &Clause, mut steps: Vec<Step>, worlds: usize) {
        let level = self.twins.len() - 1;
        // A repeated intermediate fact only repeats work, and that is rarer than the check.
        if !self.clauses.relations[clause.head.relation].is_intermediate {
            steps.extend(
                (0..level)
                    .filter_map(|above| self.at(above, &clause.head, worlds))
                    .map(Step::Absent),
            );
        }
        let head = self.at(level, &clause.head, worlds).expect("what reads a change can change");
        self.clauses.clauses.push(Clause { head, steps, span: clause.span.clone() });
    }

    /// `pattern` on its twin of `level`. The world variables are numbered from `worlds`.
    fn at(&self, level: usize, pattern: &Pattern, worlds: usize) -> Option<Pattern> {
        let slots =
            (worlds..worlds + level).map(Slot::Variable).chain(pattern.slots.iter().copied());
        Some(Pattern { relation: self.twins[level][pattern.relation]?, slots: slots.collect() })
    }
}

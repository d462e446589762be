//! The plan that both executors run: clauses in strata, with binary joins on recursive relations.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use petgraph::graph::DiGraph;

use super::clause::{Clause, Clauses, Reduction, Relation, RelationId};
use super::{Engine, Facts, Live, Program, Table, Terms, batch, lower};
use crate::error::{Error, Result};

/// A checked program, ready to run any number of times.
#[derive(Clone, Debug)]
pub struct Plan(pub(super) Arc<Strata>);

#[derive(Debug)]
pub(super) struct Strata {
    pub terms: Terms,
    pub relations: Vec<Relation>,
    /// Each reads only itself and the strata before it.
    pub strata: Vec<Stratum>,
    /// The facts that are written in the program, by relation.
    pub written: Vec<Arc<Table>>,
}

/// Relations that depend on each other. A clause reads them in its first two steps only.
#[derive(Debug, Default)]
pub(super) struct Stratum {
    pub relations: Vec<RelationId>,
    pub clauses: Vec<Clause>,
    pub reduction: Option<Reduction>,
    pub is_recursive: bool,
}

impl Plan {
    /// Checks and plans `program`. Its constants go into `terms`, as must those of its facts.
    pub fn new(program: &Program, terms: &Terms) -> Result<Plan> {
        Ok(Plan::of_clauses(checked(program, terms)?, terms))
    }

    /// Plans `program` for many runs that differ only in the inputs `varying`. The first plan does
    /// what they have in common, and gives the outputs that never vary. The second reads all that the
    /// first gives, with the `varying` inputs.
    pub fn in_two_stages(program: &Program, terms: &Terms, varying: &[&str]) -> Result<[Plan; 2]> {
        let mut clauses = checked(program, terms)?;
        clauses.prune();
        let levels: Vec<usize> = clauses.changed_by(varying).into_iter().map(usize::from).collect();
        Ok([0, 1].map(|level| Plan::of_levels(&clauses, &levels, level..=level, terms)))
    }

    /// The program's output relations, given its input relations.
    pub fn run(&self, facts: &Facts, engine: Engine) -> Result<Facts> {
        match engine {
            Engine::Batch => batch::run(&self.0, self.0.inputs(facts)?),
            Engine::Live => Ok(Live::start(self).commit(facts, &Facts::default())?.added),
        }
    }

    pub fn terms(&self) -> &Terms {
        &self.0.terms
    }

    /// The name and arity of each input relation that an output depends on.
    pub fn inputs(&self) -> impl Iterator<Item = (&str, usize)> {
        self.0.relations.iter().filter(|r| r.is_input).map(|r| (r.name.as_str(), r.arity))
    }

    /// The plan of the relations whose level is in `here`. Those of lower levels are its inputs, and
    /// whatever a higher level reads is among its outputs.
    pub(super) fn of_levels(
        whole: &Clauses,
        levels: &[usize],
        here: RangeInclusive<usize>,
        terms: &Terms,
    ) -> Plan {
        let mut clauses = whole.clone();
        for (reader, read) in whole.dependencies() {
            clauses.relations[read].is_output |= levels[reader] > *here.end();
        }
        clauses.retain(|relation| here.contains(&levels[relation]));
        for (relation, level) in clauses.relations.iter_mut().zip(levels) {
            relation.is_output &= here.contains(level);
            relation.is_input |= level < here.start();
        }
        Plan::of_clauses(clauses, terms)
    }

    pub(super) fn of_clauses(mut clauses: Clauses, terms: &Terms) -> Plan {
        clauses.prune();
        let (component, _) = components(&clauses);
        clauses.split(|head, read| component.get(read) == Some(&component[head]));
        let (component, count) = components(&clauses);

        let mut strata: Vec<Stratum> = (0..count).map(|_| Stratum::default()).collect();
        for (reader, read) in clauses.dependencies() {
            strata[component[reader]].is_recursive |= component[reader] == component[read];
        }
        let Clauses { relations, clauses, reductions, facts } = clauses;
        for (relation, &stratum) in component.iter().enumerate() {
            strata[stratum].relations.push(relation);
        }
        for clause in clauses {
            strata[component[clause.head.relation]].clauses.push(clause);
        }
        for reduction in reductions {
            let stratum = component[reduction.output];
            strata[stratum].reduction = Some(reduction);
        }
        let mut written: Vec<Table> = relations.iter().map(|r| Table::new(r.arity)).collect();
        for (relation, row) in facts {
            written[relation].push(&row);
        }
        strata.retain(|stratum| !stratum.clauses.is_empty() || stratum.reduction.is_some());
        let written = written.into_iter().map(Arc::new).collect();
        Plan(Arc::new(Strata { terms: terms.clone(), relations, strata, written }))
    }
}

impl Strata {
    /// The tables of `facts` that the program reads.
    pub fn inputs(&self, facts: &Facts) -> Result<Vec<(RelationId, Arc<Table>)>> {
        let inputs = self.relations.iter().enumerate().filter(|(_, relation)| relation.is_input);
        let given =
            inputs.filter_map(|(id, relation)| Some((id, relation, facts.table(&relation.name)?)));
        given
            .map(|(id, Relation { name, arity, .. }, table)| match table.arity() {
                given if given == *arity => Ok((id, table.clone())),
                given => Err(Error::input(format!(
                    "`{name}` is declared with {arity} columns, but its facts have {given}"
                ))),
            })
            .collect()
    }
}

/// The clauses of `program`, which must be stratified.
pub(super) fn checked(program: &Program, terms: &Terms) -> Result<Clauses> {
    let clauses = lower::lower(program, terms, None)?;
    let (component, _) = components(&clauses);
    let cycle = clauses
        .non_monotone_reads()
        .find(|(reader, read, _)| component[*reader] == component[*read]);
    if let Some((_, read, span)) = cycle {
        let relations = clauses.relations.iter().enumerate();
        let names: Vec<String> = relations
            .filter(|(id, relation)| component[*id] == component[read] && !relation.is_intermediate)
            .map(|(_, relation)| format!("`{}`", relation.name))
            .collect();
        return Err(span
            .error(
                "this rule negates or aggregates a relation that depends on the rule's own result",
            )
            .help(format!("the cycle runs through {}", names.join(", "))));
    }
    Ok(clauses)
}

/// The relations of `program` that depend on themselves.
pub(super) fn recursive_relations(program: &Program, terms: &Terms) -> Result<BTreeSet<String>> {
    let clauses = checked(program, terms)?;
    let (component, _) = components(&clauses);
    let cyclic =
        clauses.dependencies().filter(|(reader, read)| component[*reader] == component[*read]);
    Ok(cyclic.map(|(reader, _)| clauses.relations[reader].name.clone()).collect())
}

/// The strongly connected component of each relation, numbered after those that it reads.
fn components(clauses: &Clauses) -> (Vec<usize>, usize) {
    let mut graph = DiGraph::<(), (), usize>::default();
    clauses.relations.iter().for_each(|_| _ = graph.add_node(()));
    graph.extend_with_edges(clauses.dependencies());
    let found = petgraph::algo::kosaraju_scc(&graph);
    let mut component = vec![0; clauses.relations.len()];
    for (number, members) in found.iter().enumerate() {
        members.iter().for_each(|member| component[member.index()] = number);
    }
    (component, found.len())
}

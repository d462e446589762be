//! The rule engine, against a naive evaluator and on small programs with known results.

mod agreement;
mod errors;
mod language;
mod naive;
mod proofs;
mod random;

use std::collections::BTreeSet;

use surnia::datalog::{Engine, Facts, Plan, Program, Terms};

fn plan(text: &str) -> surnia::Result<Plan> {
    Plan::new(&Program::parse("test.dl", text)?, &Terms::new())
}

/// Each output fact as `relation(a, b)`.
fn listing(facts: &Facts, terms: &Terms) -> BTreeSet<String> {
    let rows = facts.tables().flat_map(|(name, table)| table.rows().map(move |row| (name, row)));
    rows.map(|(name, row)| {
        let values: Vec<_> = row.iter().map(|term| terms.show(*term)).collect();
        format!("{name}({})", values.join(", "))
    })
    .collect()
}

/// What a program with no inputs derives, which must be the same on both executors.
fn derived(text: &str) -> Result<String, String> {
    let plan = plan(text).map_err(|error| error.to_string())?;
    let [batch, live] = [Engine::Batch, Engine::Live].map(|engine| {
        let facts = plan.run(&Facts::default(), engine).map_err(|error| error.to_string())?;
        Ok(Vec::from_iter(listing(&facts, plan.terms())).join(" "))
    });
    assert_eq!(batch, live, "the executors differ on {text}");
    batch
}

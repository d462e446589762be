//! Every derived fact has a proof, whose steps hold and rest on earlier ones.

use rand::prelude::*;
use surnia::datalog::outline::Outline;
use surnia::datalog::{Engine, Facts, Plan, Program, Term, Terms, prove};

use crate::agreement::facts;
use crate::random::Random;

#[test]
fn facts_of_random_programs_are_proved_from_the_input() {
    let mut steps = 0;
    for seed in 0..60 {
        let mut random = Random::new(seed, false);
        let (program, terms) =
            (Program::parse("test.dl", &random.to_string()).unwrap(), Terms::new());
        assert!(!Outline::new(&program, &terms).unwrap().strata.is_empty());
        let input = facts(&random.facts(0, 14), &[]);
        let model = Plan::new(&program, &terms).unwrap().run(&input, Engine::Batch).unwrap();
        for (relation, table) in model.tables() {
            let row = table.rows().choose(&mut random.rng).unwrap();
            let proof = prove(&program, &terms, &input, &[(relation, row)], Engine::Batch).unwrap();
            let proof = proof.unwrap_or_else(|| panic!("{relation}{row:?}\n{random}"));
            assert_eq!(
                proof.last().map(|last| (&*last.relation, &last.row[..])),
                Some((relation, row))
            );
            for (at, step) in proof.iter().enumerate() {
                let source = if step.rule.is_some() { &model } else { &input };
                assert!(source.contains(&step.relation, &step.row), "{step:?}\n{random}");
                assert!(step.premises.iter().all(|&premise| premise < at));
            }
            steps += proof.len();
        }
    }
    assert!(steps > 600, "the proofs are too short to tell: {steps}");
}

#[test]
fn a_proof_divides_as_the_rule_does() {
    let program = Program::parse("test.dl", ".decl q(x: number) q(9 / 5).").unwrap();
    let goals = [("q", &[Term::index(1)][..])];
    let proof = prove(&program, &Terms::new(), &Facts::default(), &goals, Engine::Batch);
    assert_eq!(proof.unwrap().map(|steps| steps.len()), Some(1));
}

//! Batch, live, worlds and the naive evaluator all give the same facts.

use std::collections::BTreeSet;

use rand::prelude::*;
use rand::rngs::ChaCha8Rng;
use surnia::datalog::{Changes, Engine, Facts, Live, Program, Term, Terms, WorldSet, Worlds};

use crate::random::{Model, Random};
use crate::{naive, plan};

/// The facts of `model`, each after the columns `worlds`.
pub fn facts(model: &Model, worlds: &[usize]) -> Facts {
    let mut facts = Facts::default();
    for (relation, row) in model {
        let row = worlds.iter().copied().chain(row.iter().map(|x| *x as usize));
        facts.insert(&format!("r{relation}"), &Vec::from_iter(row.map(Term::index)));
    }
    facts
}

/// The facts of one world, or with no `worlds` of the base.
fn model(facts: &Facts, worlds: &[usize]) -> Model {
    let suffix = if worlds.is_empty() { String::new() } else { format!("@{}", worlds.len()) };
    let prefix = Vec::from_iter(worlds.iter().copied().map(Term::index));
    let of_relation = |relation| {
        let values = |row: &[Term]| {
            row[worlds.len()..].iter().map(|t| t.as_index().unwrap() as i64).collect()
        };
        Vec::from_iter(
            facts
                .with_prefix(&format!("r{relation}{suffix}"), &prefix)
                .map(|row| (relation, values(row))),
        )
    };
    (0..8).flat_map(of_relation).collect()
}

#[test]
fn batch_and_live_after_changes_equal_the_naive_evaluator() {
    let mut derived = 0;
    for seed in 0..160 {
        let mut random = Random::new(seed, false);
        let plan = plan(&random.to_string()).unwrap_or_else(|error| panic!("{error}\n{random}"));
        let mut live = Live::start(&plan);
        let (mut given, mut outputs) = (Model::new(), Facts::default());
        for commit in 0..5 {
            let added = &random.facts(0, if commit == 0 { 14 } else { 4 }) - &given;
            let removed: Model =
                given.iter().cloned().sample(&mut random.rng, 3).into_iter().collect();
            given = &(&given | &added) - &removed;
            let changes = live.commit(&facts(&added, &[]), &facts(&removed, &[])).unwrap();

            let expected = naive::evaluate(&random, &given);
            let batch = plan.run(&facts(&given, &[]), Engine::Batch).unwrap();
            assert_eq!(model(&batch, &[]), expected, "batch, seed {seed}\n{random}{given:?}");
            assert_eq!(changes, Changes::between(&outputs, &batch), "live, seed {seed}\n{random}");
            derived += expected.len() - given.len();
            outputs = batch;
        }
    }
    assert!(derived > 5_000, "the programs derive too little to tell: {derived}");
}

#[test]
fn a_world_equals_a_separate_run_and_holds_only_what_its_parent_lacks() {
    let mut in_worlds = 0;
    for seed in 0..120 {
        let mut random = Random::new(seed, true);
        let program = Program::parse("test.dl", &random.to_string()).unwrap();
        let worlds = Worlds::new(&program, &Terms::new(), &[&["r1", "r2"], &["r2"]]).unwrap();
        let engine = if seed % 6 == 0 { Engine::Live } else { Engine::Batch };

        // Siblings, and cousins with the same number, must not see each other.
        let paths: [&[usize]; 7] = [&[], &[0], &[1], &[0, 0], &[0, 1], &[1, 0], &[1, 1]];
        let additions =
            paths.map(|path| random.facts(path.len(), if path.is_empty() { 9 } else { 3 }));
        let mut closed = Facts::default();
        let mut all_inputs = Facts::default();
        for level in 0..3 {
            let mut added = Facts::default();
            for (path, addition) in paths.iter().zip(&additions).filter(|(p, _)| p.len() == level) {
                added.merge(&facts(addition, path));
            }
            closed = worlds.close(level, &closed, &added, engine).unwrap();
            all_inputs.merge(&Worlds::as_inputs(level, &added));
        }
        let at_once = worlds.plan_through(2).run(&all_inputs, engine).unwrap();

        let separate = |path: &[usize]| {
            let inherited = paths.iter().zip(&additions).filter(|(p, _)| path.starts_with(p));
            naive::evaluate(
                &random,
                &inherited.flat_map(|(_, addition)| addition.clone()).collect(),
            )
        };
        for path in paths {
            let parent = path.split_last().map_or(Model::new(), |(_, parent)| separate(parent));
            let expected = &separate(path) - &parent;
            assert_eq!(model(&closed, path), expected, "seed {seed}, world {path:?}\n{random}");
            assert_eq!(model(&at_once, path), expected, "seed {seed}, world {path:?}\n{random}");
            in_worlds += if path.is_empty() { 0 } else { expected.len() };
        }
    }
    assert!(in_worlds > 2_000, "the worlds add too little to tell: {in_worlds}");
}

#[test]
fn siblings_closed_together_equal_separate_runs() {
    let mut in_worlds = 0;
    for seed in 0..120 {
        let mut random = Random::new(seed, true);
        let program = Program::parse("test.dl", &random.to_string()).unwrap();
        let worlds = Worlds::new(&program, &Terms::new(), &[&["r1", "r2"], &["r2"]]).unwrap();
        let [base, parent, uncle] = [(0, 9), (1, 3), (1, 3)].map(|(at, n)| random.facts(at, n));
        let mut added = facts(&parent, &[1]);
        added.merge(&facts(&uncle, &[0]));
        let closed = worlds.close(0, &Facts::default(), &facts(&base, &[]), Engine::Batch).unwrap();
        let closed = worlds.close(1, &closed, &added, Engine::Batch).unwrap();
        let mut given = [0, 1, 2, 127, 128, 129, 300].map(|world| (world, &base | &parent));
        let inherited = naive::evaluate(&random, &given[0].1);

        let (siblings, ancestors) = (worlds.siblings(), [Term::index(1)]);
        let mut family = siblings.under(&closed, &ancestors);
        // Twice, since a sample's outcome is added to what has been closed.
        for _ in 0..2 {
            let more = given.each_ref().map(|_| random.facts(2, 3));
            given.iter_mut().zip(&more).for_each(|((_, all), more)| all.extend(more.clone()));
            let more = more.map(|more| facts(&more, &[]));
            let rows = given.iter().zip(&more);
            let in_world = |world: usize| move |row| (row, WorldSet::from_iter([world]));
            family.add(
                "r2",
                rows.flat_map(|((world, _), more)| more.rows("r2").map(in_world(*world))),
            );
            family.close().unwrap();
            for (world, given) in &given {
                let mut own = Facts::default();
                for name in program.outputs.iter().map(|name| &name.text) {
                    let rows = family.rows(name).filter(|(_, all)| all.contains(*world));
                    rows.for_each(|(row, _)| own.insert(name, row));
                }
                let expected = &naive::evaluate(&random, given) - &inherited;
                assert_eq!(model(&own, &[]), expected, "seed {seed}, world {world}\n{random}");
                in_worlds += expected.len();
            }
        }
    }
    assert!(in_worlds > 2_000, "the worlds add too little to tell: {in_worlds}");
}

/// So many different values that the worlds are cut into bands, halfway through.
#[test]
fn siblings_with_values_of_their_own_do_not_mix_them() {
    let text = ".decl given(x: number) .input given .decl value(x: number) .decl gap(d: number)
        value(x) :- given(x). value(x + 1) :- given(x).
        gap(y - x) :- value(x), value(y), x < y. .output gap";
    let (program, terms) = (Program::parse("test.dl", text).unwrap(), Terms::new());
    let worlds = Worlds::new(&program, &terms, &[&["given"]]).unwrap();
    let given =
        |world: usize| [world * 100, world * 100 + 10 + world % 7].map(|x| [Term::index(x)]);
    let siblings = worlds.siblings();
    let mut family = siblings.under(&Facts::default(), &[]);
    for part in [0..100, 100..700] {
        let rows = Vec::from_iter(part.flat_map(|world| given(world).map(|row| (row, world))));
        family.add("given", rows.iter().map(|(row, w)| (&row[..], WorldSet::from_iter([*w]))));
        family.close().unwrap();
    }
    for world in 0..700 {
        let gaps = family.rows("gap").filter(|(_, worlds)| worlds.contains(world));
        let expected = [1, 9 + world % 7, 10 + world % 7, 11 + world % 7].map(Term::index);
        assert_eq!(Vec::from_iter(gaps.map(|(row, _)| row[0])), expected, "world {world}");
    }
}

/// Large enough for threads, shards, several runs and hashed lookups.
#[test]
fn a_large_closure_equals_graph_search() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let edges = Vec::from_iter((0..1100).map(|_| [0, 1].map(|_| rng.random_range(0..900))));
    let mut expected = BTreeSet::new();
    let mut open = edges.clone();
    while let Some([from, to]) = open.pop() {
        if expected.insert([from, to]) {
            open.extend(edges.iter().filter(|edge| edge[0] == to).map(|edge| [from, edge[1]]));
        }
    }
    let mut input = Facts::default();
    edges.iter().for_each(|edge| input.insert("edge", &edge.map(Term::index)));
    let wide = "x, y, x, y, x, y, x, y, x, y";
    let wide_columns = Vec::from_iter((0..10).map(|column| format!("c{column}: any"))).join(", ");
    for step in [
        "path(x, z) :- path(x, y), edge(y, z).".to_owned(),
        "path(x, z) :- edge(x, y), path(y, z).".to_owned(),
        "path(x, z) :- path(x, y), step(y, z). step(y, z) :- path(y, z), edge(y, z).".to_owned(),
        format!("wide({wide}) :- path(x, y). path(x, z) :- wide({wide}), edge(y, z)."),
    ] {
        let declarations =
            format!(".decl edge, path, step(x: any, y: any) .decl wide({wide_columns})");
        let plan = plan(&format!(
            "{declarations} .input edge .output path path(x, y) :- edge(x, y). {step}"
        ));
        let paths = plan.unwrap().run(&input, Engine::Batch).unwrap();
        let found = paths.rows("path").map(|row| [0, 1].map(|at| row[at].as_index().unwrap()));
        assert!(found.eq(expected.iter().copied()), "{step}");
    }
    assert!(expected.len() > 30_000);
}

/// Runs long enough to be merged in place, with dense and sparse groups, and with repeats.
#[test]
fn large_unions_and_differences_equal_those_of_sets() {
    let plan = plan(
        ".decl a, b, either, only(x: number, y: number) .input a, b .output either, only
         either(x, y) :- a(x, y) ; b(x, y) ; either(y, x). only(x, y) :- a(x, y), !b(x, y).",
    )
    .unwrap();
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    for (xs, ys, counts) in [(300, 300, [40_000, 30_000]), (50, 90_000, [30_000, 40])] {
        let mut input = Facts::default();
        let [a, b] = [("a", counts[0]), ("b", counts[1])].map(|(name, count)| {
            let row = |_| [xs, ys].map(|end| plan.terms().integer(rng.random_range(-9..end)));
            let rows = Vec::from_iter((0..count).map(row));
            rows.iter().for_each(|row| input.insert(name, row));
            BTreeSet::from_iter(rows)
        });
        let output = plan.run(&input, Engine::Batch).unwrap();
        let either = BTreeSet::from_iter(a.union(&b).flat_map(|&[x, y]| [[x, y], [y, x]]));
        assert!(output.rows("either").eq(either.iter().map(|row| &row[..])));
        assert!(output.rows("only").eq(a.difference(&b).map(|row| &row[..])));
        let without = input.table("a").unwrap().without(input.table("b").unwrap());
        assert!(without.rows().eq(output.rows("only")));
    }
}

#[test]
fn latest_equals_sorting_each_group() {
    let plan = plan(
        ".decl event(key: number, at: number, id: number) .decl ask(key: number, now: number)
         .decl got(key: number, now: number, rank: number, id: number)
         .input event, ask .output got
         got(k, t, r, id) :- ask(k, t), r = latest 2 by (at, id) : { event(k, at, id), at < t, id != t, at >= t - 6 }.",
    )
    .unwrap();
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let mut live = Live::start(&plan);
    let (mut before, mut outputs) = (Facts::default(), Facts::default());
    for _ in 0..20 {
        // Negative times sort after positive ones as terms, but not as values.
        let mut row =
            |_| [rng.random_range(0..3), rng.random_range(-10..10), rng.random_range(0..5)];
        let [events, asks] = [25, 8].map(|count| BTreeSet::from_iter((0..count).map(&mut row)));
        let (mut input, mut expected) = (Facts::default(), Facts::default());
        let term = |n: i64| plan.terms().integer(n);
        events.iter().for_each(|event| input.insert("event", &event.map(term)));
        for [key, now] in BTreeSet::from_iter(asks.iter().map(|ask| [ask[0], ask[1]])) {
            input.insert("ask", &[key, now].map(term));
            let fits = |e: &&[i64; 3]| e[0] == key && (now - 6..now).contains(&e[1]) && e[2] != now;
            for (rank, event) in (1..=2).zip(events.iter().rev().filter(fits)) {
                expected.insert("got", &[key, now, rank, event[2]].map(term));
            }
        }
        assert_eq!(plan.run(&input, Engine::Batch).unwrap(), expected);
        outputs.apply(&live.commit(&input, &before).unwrap());
        assert_eq!(outputs, expected);
        before = input;
    }
}

/// Few changes to large groups, so that most requests are not answered again.
#[test]
fn latest_under_small_changes_equals_a_fresh_run() {
    let plan = plan(
        ".decl event(key: number, at: any, id: number) .decl ask, walk(key: number, now: number)
         .decl upto, before, odd(key: number, now: number, rank: number, id: number)
         .decl top(key: number, rank: number, id: number)
         .input event, ask .output upto, before, odd, top, walk
         upto(k, t, r, id) :- ask(k, t), r = latest 3 by (at, id) : { event(k, at, id), at <= t }.
         before(k, t, r, id) :- ask(k, t), r = latest 1 by (at, id) : { event(k, at, id), at < t }.
         odd(k, t, r, id) :- ask(k, t), r = latest 2 by (at, id) : { event(k, at, id), at < t, id != t % 3 }.
         top(k, r, id) :- ask(k, _), r = latest 2 by (at, id) : { event(k, at, id) }.
         walk(k, t) :- ask(k, t), t % 8 = 0.
         walk(k, at) :- walk(k, t), r = latest 1 by (at) : { event(k, at, 0), at < t }.",
    )
    .unwrap();
    let (mut rng, terms) = (ChaCha8Rng::seed_from_u64(3), plan.terms());
    let mut live = Live::start(&plan);
    let (mut input, mut outputs, mut refused) = (Facts::default(), Facts::default(), 0);
    for _ in 0..400 {
        let mut toggled = Facts::default();
        for _ in 0..rng.random_range(1..4) {
            let mut row = [0..2, -12..12, 0..3].map(|range| terms.integer(rng.random_range(range)));
            match rng.random_range(0..40) {
                0..10 => toggled.insert("ask", &row[..2]),
                10 if input.len("ask") > 10 => {
                    row[1] = terms.text("soon");
                    toggled.insert("event", &row);
                }
                _ => toggled.insert("event", &row),
            }
        }
        let added = toggled.without(&input);
        let changes = Changes { removed: toggled.without(&added), added };
        let mut next = input.clone();
        next.apply(&changes);
        match (live.commit(&changes.added, &changes.removed), plan.run(&next, Engine::Batch)) {
            (Ok(changes), Ok(fresh)) => {
                assert_eq!(changes, Changes::between(&outputs, &fresh));
                (input, outputs) = (next, fresh);
            }
            (Err(_), Err(_)) => refused += 1,
            (live, fresh) => panic!("live {live:?}, but fresh {fresh:?}"),
        }
    }
    assert!(refused > 5 && outputs.len("upto") > 30, "{refused}");
}

/// Keys that swell to hundreds of values and empty again, under a recursion whose rounds shift.
#[test]
fn hubs_that_come_and_go_equal_a_fresh_run() {
    let plan = plan(
        ".decl edge, far(x: number, y: number) .decl reach, lone(x: number)
         .input edge .output reach, far, lone
         reach(0). reach(y) :- reach(x), edge(x, y).
         far(x, z) :- edge(x, y), edge(y, z).
         lone(y) :- edge(_, y), !reach(y).",
    )
    .unwrap();
    let (mut rng, terms) = (ChaCha8Rng::seed_from_u64(5), plan.terms());
    let mut live = Live::start(&plan);
    let (mut input, mut outputs, mut most) = (Facts::default(), Facts::default(), 0);
    for commit in 0..120 {
        let mut next = Facts::default();
        let kept = if commit % 30 < 20 { 0.98 } else { 0.5 };
        input
            .rows("edge")
            .filter(|_| rng.random_bool(kept))
            .for_each(|row| next.insert("edge", row));
        for _ in 0..if commit % 30 < 20 { 100 } else { 0 } {
            let from = if rng.random_bool(0.8) { 3 } else { 600 };
            next.insert("edge", &[from, 600].map(|end| terms.integer(rng.random_range(0..end))));
        }
        let (changes, fresh) =
            (Changes::between(&input, &next), plan.run(&next, Engine::Batch).unwrap());
        let found = live.commit(&changes.added, &changes.removed).unwrap();
        assert_eq!(found, Changes::between(&outputs, &fresh), "commit {commit}");
        most = most.max(next.with_prefix("edge", &[terms.integer(0)]).count());
        (input, outputs) = (next, fresh);
    }
    assert!(most > 256, "{most}");
}

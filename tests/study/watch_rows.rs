//! Changes to a study's rows and to its own axioms.

use std::collections::BTreeSet;

use itertools::Itertools;
use rand::prelude::*;
use surnia::progress::Progress;
use surnia::project::transfer::{Keep, Options, Study};
use surnia::project::watch::{Cause, Storage, Watch, WatchedStudy};
use surnia::transfer::evidence;

use crate::running::Running;
use crate::shops::{SHOPS, Shops, closures, knowledge_base, triple};
use crate::watch::{apply, toggle, watched};

#[test]
fn after_each_commit_the_explanation_equals_a_fresh_run() {
    let (shops, fresh) = (Shops::new(), Shops::new());
    let read = |name| std::fs::read_to_string(shops.file(name)).unwrap();
    let (table, ontology) = (read("tables/orders.csv"), read("shops.ofn"));
    let (header, body) = table.split_once('\n').unwrap();
    let mut rows: BTreeSet<_> = body.lines().map(|row| format!("orders({row})")).collect();
    let mut rng = rand::rngs::ChaCha8Rng::seed_from_u64(5);
    // Among the new rows are new couriers, and a shop too small to train on.
    let new =
        (0..40).map(|n| format!("orders(n{n},s{},{},c{},{n},{})", n % 7, n * 3, n % 8, n % 11));
    let row_pool = rows.iter().step_by(18).cloned().chain(new).collect_vec();
    // A whole shop comes and goes.
    let shop = rows.iter().filter(|row| row.contains(",s5,") && !row_pool.contains(row));
    let shop = shop.cloned().collect_vec();
    let triple_pool = [triple("hill", "in", "bay"), triple("store1", "code", "\"s1\"")];
    // The first is the ontology's own, and a feature rests on it.
    let heavy = ontology.lines().find(|line| line.ends_with(":Heavy)")).unwrap();
    let axiom_pool = [heavy.to_owned(), "TransitiveObjectProperty(:within)".to_owned()];
    let (mut triples, mut axioms) = (knowledge_base(), BTreeSet::from(axiom_pool.clone()));

    let options = Options { state: Keep::In(shops.file("state")), ..Options::default() };
    let open = WatchedStudy::opener(shops.file("shops.toml"), options.clone());
    let (mut watch, _) = Watch::start(&Storage::default(), Progress::default(), open).unwrap();
    let pin = |folder| {
        let mut files = std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
        files.find(|path| path.is_file()).unwrap()
    };
    let (mut seen, mut domains) = (BTreeSet::new(), BTreeSet::new());
    for commit in 0..24 {
        let lines = toggle(&mut rows, &row_pool, 1 + commit % 5, &mut rng)
            + &toggle(&mut rows, &shop, if commit % 8 == 3 { shop.len() } else { 0 }, &mut rng)
            + &toggle(&mut triples, &triple_pool, commit % 2, &mut rng)
            + &toggle(&mut axioms, &axiom_pool, usize::from(commit % 3 == 2), &mut rng);
        assert_eq!(watch.commit(&lines).unwrap()[0].error, None, "{lines}");
        watch.catch_up().unwrap();

        let body = rows.iter().map(|row| &row["orders(".len()..row.len() - 1]).join("\n");
        fresh.write("tables/orders.csv", &format!("{header}\n{body}\n"));
        let gone = axiom_pool.iter().filter(|axiom| !axioms.contains(*axiom));
        let declared = ontology.replace("\n)", "\nDeclaration(DataProperty(:weight))\n)");
        fresh.write("shops.ofn", &gone.fold(declared, |text, axiom| text.replace(axiom, "")));
        fresh.write_triples(&triples);
        // The same pinned inputs, under the name that the edited ontology gives them.
        let state = tempfile::tempdir().unwrap();
        let options = Options { state: Keep::In(state.path().into()), ..Options::default() };
        let open = || Study::open(&fresh.file("shops.toml"), options.clone()).unwrap();
        open();
        std::fs::copy(pin(shops.file("state")), pin(state.path().into())).unwrap();
        let (study, live) = (open(), watch.watched());

        assert_eq!(closures(live.study()), closures(&study), "commit {commit}: {lines}");
        assert!(live.study().data() == study.data(), "commit {commit}: {lines}");
        let scores = study.train().unwrap().scores();
        let evidence = evidence::find(&study.knowledge(), &scores, &study.settings.evidence);
        assert_eq!(live.evidence().claims, evidence.unwrap().claims, "commit {commit}: {lines}");
        seen.insert(scores.to_csv());
        domains.insert(study.data().len());
    }
    assert!(seen.len() > 20 && domains.len() == 2, "{} {domains:?}", seen.len());
}

#[test]
fn a_new_sample_trains_only_its_domain_s_row_and_column() {
    let shops = Shops::new();
    let options = Options { state: Keep::Nothing, ..Options::default() };
    let open = WatchedStudy::opener(shops.file("shops.toml"), options);
    let (mut watch, _) = Watch::start(&Storage::default(), Progress::default(), open).unwrap();
    let external = watch.commit("+ ClassAssertion(:Fast :c1)").unwrap().remove(0);
    assert!(external.changes.fti_behind.is_empty() && watch.catch_up().unwrap().is_none());

    let row = "+ orders(id: new, shop: s2, day: 100, courier: c2, weight: 3, wait: 9)";
    let step = watch.commit(row).unwrap().remove(0);
    assert_eq!(step.changes.fti_behind, ["s2"]);
    assert!(step.to_string().contains("FTI is behind for s2"), "{step}");
    let known = shops.orders.iter().filter(|order| order.shop == 2 && order.wait.is_some());
    assert_eq!(step.changes.update.samples_closed, known.count() + 1);
    let step = watch.catch_up().unwrap().unwrap();
    assert_eq!((step.cause, step.changes.trained), (Cause::Training, 2 * (SHOPS - 1)));
    assert!(step.changes.fti_behind.is_empty());
}

#[test]
fn a_bad_row_is_refused_with_its_whole_commit() {
    let shops = Shops::new();
    let mut study = watched(&shops);
    let (before, data) = (closures(&study), study.data().to_vec());
    let first = format!("- orders(id: o1)\n+ {}\n", triple("hill", "a", "Shore"));
    for (line, cause) in [
        ("+ order(id: x)", "test:3: there is no table `order` (did you mean `orders`?)"),
        ("+ orders(x, s1)", "test:3: `orders` has 6 columns, not 2"),
        ("+ orders(id: x, wieght: 3)", "did you mean `weight`?"),
        ("+ orders(id: x, weight: heavy)", "`heavy` is no number, but `weight` is"),
        ("+ orders(id: x, ID: y)", "`id` is given twice"),
        ("+ orders(id: x, s1)", "name the column of every cell, or of none"),
        ("+ orders(id: \"x)", "test:3: expected an axiom, `table(cell, ...)`"),
        ("- orders(id: o1)", "test:3: the table has no such row"),
        ("- orders(shop: s2)", "120 rows have these cells"),
        ("+ orders(id: o2, shop: s1, day: 3)", "two samples have the id o2"),
    ] {
        let error = apply(&mut study, &format!("{first}{line}")).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert!(closures(&study) == before && study.data() == data, "{line}");
    }
    assert_eq!(apply(&mut study, &first).unwrap().domains_changed, ["s0"]);
}

#[test]
fn an_edited_table_is_followed_and_the_page_with_it() {
    let shops = Shops::new();
    let mut running = Running::start(shops.folder(), "shops.toml --html page.html");
    let page = || std::fs::read_to_string(shops.file("page.html")).unwrap();
    running.step();
    let first = page();
    running.send("- orders(id: o0)\n- orders(id: o1)\ncommit\n");
    assert_eq!(running.step()["fti_behind"][0], "s0");
    assert_eq!(running.step()["cause"], "training");
    assert_ne!(page(), first);

    // The commit stays in force over the new file, so only the file's own change is trained.
    let table = std::fs::read_to_string(shops.file("tables/orders.csv")).unwrap();
    shops.write("tables/orders.csv", &(table + "new,s3,100,c0,3,9\n"));
    let step = running.step();
    assert_eq!(step["files"][0], "tables/orders.csv", "{step}");
    assert_eq!(step["trained"], 2 * (SHOPS - 1));
}

//! Watched explanations and queries, against fresh runs on files that say the same.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;
use rand::prelude::*;
use rand::rngs::ChaCha8Rng;
use serde_json::{Value, json};
use surnia::classifier::Border;
use surnia::datalog::Engine;
use surnia::progress::Progress;
use surnia::project::classifier::{Settings, Sources, explain};
use surnia::project::watch::{Storage, Watch, WatchedClassifier, WatchedQuery};
use surnia::report::classifier::json;
use surnia::rules::Rules;

use crate::support::{Folder, NAMESPACE};

const NAMES: [&str; 3] = ["Buyer Big Small Loyal Shop", "at has", "size"];
const MAPPING: &str = "Buyer(b), at(b, s) :- buyer(b, s).
    Shop(s), size(s, n) :- shop(s, n). Big(s) :- shop(s, n), n > 5.
    Small(s) :- shop(s, _), !buyer(\"b0\", s).";
const AXIOMS: [&str; 5] = [
    "SubClassOf(ObjectSomeValuesFrom(:at :Big) :Loyal)",
    "SubClassOf(:Big ObjectSomeValuesFrom(:has :Loyal))",
    "InverseObjectProperties(:at :has)",
    "ClassAssertion(:Big :s1)",
    "ObjectPropertyRange(:at :Small)",
];

/// The lines that hold, of all that could.
struct World {
    held: BTreeSet<String>,
    pool: Vec<String>,
    has_tables: bool,
    rng: ChaCha8Rng,
}

impl World {
    fn new(has_tables: bool, seed: u64) -> World {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let buyers = (0..9).cartesian_product(0..4).map(|(b, s)| match has_tables {
            true => format!("buyer(b{b},s{s})"),
            false => format!("ObjectPropertyAssertion(:at :b{b} :s{s})"),
        });
        let shops = (0..4).cartesian_product([3, 8]).map(|(s, n)| match (has_tables, n) {
            (true, _) => format!("shop(s{s},{n})"),
            (false, 3) => format!("ClassAssertion(:Small :s{s})"),
            (false, _) => format!("DataPropertyAssertion(:size :s{s} \"{s}\"^^xsd:integer)"),
        });
        let labels = (2..9).map(|b| format!("labels(b{b},{})", b % 2));
        let mut pool =
            buyers.chain(shops).chain(labels).chain(AXIOMS.map(String::from)).collect_vec();
        // These stay, so that there is always an example of each label.
        let fixed = [pool.remove(5), pool.remove(0), "labels(b0,0)".into(), "labels(b1,1)".into()];
        let held = pool.iter().filter(|_| rng.random_bool(0.4)).cloned().chain(fixed).collect();
        World { held, pool, has_tables, rng }
    }

    fn commit(&mut self, with_labels: bool) -> String {
        let pool = self.pool.iter().filter(|line| with_labels || !line.starts_with("labels"));
        let count = self.rng.random_range(1..4);
        let toggle = |line: &String| match self.held.remove(line) {
            true => format!("- {line}\n"),
            false => format!("+ {}\n", self.held.replace(line.clone()).as_ref().unwrap_or(line)),
        };
        pool.sample(&mut self.rng, count).into_iter().map(toggle).collect()
    }

    fn write(&self, folder: &Folder) -> Sources {
        for (table, file, header) in [
            ("buyer(", "data/buyer.csv", "id,shop"),
            ("shop(", "data/shop.csv", "id,size"),
            ("labels(", "labels.csv", "id,label"),
        ] {
            let rows =
                self.held.iter().filter_map(|line| line.strip_prefix(table)?.strip_suffix(')'));
            folder.write(file, [header].into_iter().chain(rows).join("\n"));
        }
        let mut axioms = self.held.iter().filter(|line| line.starts_with(char::is_uppercase));
        folder.ontology(NAMES, &axioms.join("\n")).write("m.dl", MAPPING);
        Sources {
            ontology: vec![folder.path("o.ofn")],
            data: self.has_tables.then(|| folder.path("data")),
            mapping: self.has_tables.then(|| folder.path("m.dl")).into_iter().collect(),
            ..Sources::default()
        }
    }
}

#[test]
fn after_each_commit_the_explanation_equals_a_fresh_run() {
    let cases = [
        (true, Border::Keys, None),
        (true, Border::Shared, None),
        (true, Border::Keys, Some(0)),
        (false, Border::Forward, None),
    ];
    for (seed, (has_tables, border, max_border_facts)) in (0..).zip(cases) {
        let (mut world, folder, fresh) =
            (World::new(has_tables, seed), Folder::new(), Folder::new());
        let settings = |folder: &Folder| Settings {
            labels: Some(folder.path("labels.csv")),
            border: Some(border),
            max_border_facts,
            max_atoms: Some(3),
            max_nodes: Some(2000),
            ..Settings::default()
        };
        let (rules, quiet) = (Rules::default(), Progress::default());
        let open = WatchedClassifier::opener(
            None,
            world.write(&folder),
            settings(&folder),
            rules.clone(),
            quiet,
        );
        let (mut watch, _) = Watch::start(&Storage::default(), quiet, open).unwrap();
        let mut queries = BTreeSet::new();
        for commit in 0..40 {
            let lines = world.commit(true);
            assert_eq!(watch.commit(&lines).unwrap()[0].error, None, "{lines}");
            let expected =
                explain(&world.write(&fresh), settings(&fresh), &rules, Engine::Batch, quiet);
            let [live, expected] = [watch.watched().explanation(), &expected.unwrap()].map(|one| {
                let mut result: Value = serde_json::from_str(&json(one, false)).unwrap();
                // These name places, which for a change are in the commit.
                result["warnings"] = one.warnings.len().into();
                result["left_out"] = one.left_out.causes().map(|cause| json!(cause)).collect();
                result
            });
            assert_eq!(live, expected, "seed {seed}, commit {commit}: {lines}");
            queries.insert(live["query"].to_string());
        }
        assert!(queries.len() > 3, "{queries:?}");
    }
}

#[test]
fn after_each_commit_the_answers_equal_a_fresh_run() {
    let text = "SELECT ?b ?s { { ?b :at ?s . ?s :has [ a :Loyal ] } UNION { ?s :has ?b } }";
    for has_tables in [true, false] {
        let (mut world, folder, fresh) = (World::new(has_tables, 7), Folder::new(), Folder::new());
        let (rules, quiet) = (Rules::default(), Progress::default());
        let (path, sources) = (folder.write("q.rq", text).path("q.rq"), world.write(&folder));
        let open = WatchedQuery::opener(path, None, sources, rules.clone(), quiet);
        let (mut watch, start) = Watch::start(&Storage::default(), quiet, open).unwrap();
        let (mut rows, mut sizes) = (BTreeSet::from_iter(start.changes.added), BTreeSet::new());
        for commit in 0..80 {
            let lines = world.commit(false);
            let step = watch.commit(&lines).unwrap().remove(0);
            assert!(step.changes.removed.iter().all(|row| rows.remove(row)), "{lines}");
            assert!(step.changes.added.into_iter().all(|row| rows.insert(row)), "{lines}");
            let knowledge = world.write(&fresh).load(false, &rules, Engine::Batch).unwrap();
            let expected = knowledge.answer(Path::new("q.rq"), text).unwrap();
            assert_eq!(rows, BTreeSet::from_iter(expected.rows), "commit {commit}: {lines}");
            assert_eq!(watch.watched().answers().complete, expected.complete, "{lines}");
            sizes.insert(rows.len());
        }
        assert!(sizes.len() > 5, "{sizes:?}");
    }
}

fn shops() -> Folder {
    let folder = Folder::new();
    folder
        .ontology(NAMES, "DisjointClasses(:Buyer :Shop)")
        .write("m.dl", "Buyer(b), at(b, s) :- buyer(b, s). Shop(s) :- shop(s, _). Big(s) :- shop(s, n), n > 5.")
        .write("data/buyer.csv", "id,shop\nb0,s0\nb1,s1\nb2,s1\nb3,s0\n")
        .write("data/shop.csv", "id,size\ns0,3\ns1,8\n")
        .write("labels.csv", "id,label\nb0,0\nb1,1\nb2,1\nb3,0\n")
        .write(
            "p.toml",
            "ontology = 'o.ofn'\ndata = 'data'\nmapping = 'm.dl'\n[classifier]\nlabels = 'labels.csv'",
        );
    folder
}

fn steps(folder: &Folder, line: &str, commits: &[&str]) -> Vec<Value> {
    folder.write("c.txt", commits.join("\ncommit\n"));
    let (code, out, errors) = folder.run(&format!("watch --json --changes c.txt {line}"), &[]);
    assert_eq!(code, 0, "{errors}");
    out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_commit_says_how_the_query_changed_and_a_bad_one_changes_nothing() {
    let folder = shops();
    let commits = [
        "+ SubClassOf(:Small :Loyal)",
        "+ buyer(b4, s1)\n+ positive(b4)",
        "- labels(b0, 0)\n+ buyer(s0, s1)",
        "- shop(id: s1)\n+ positive(b0)",
        "- negative(b1)",
        "+ ClassAssertion(:Loyal :b1)\n+ ClassAssertion(:Loyal :b4)\n- positive(b2)\n+ labels(label: no, id: b2)",
    ];
    let all = steps(&folder, "p.toml --html page.html", &commits);
    assert_eq!((&all[0]["added"][0], &all[0]["tp"]), (&all[0]["query"], &json!(2)));
    assert_eq!((&all[1]["searched"], &all[1]["added"]), (&json!(false), &json!([])));
    assert_eq!(
        (&all[2]["matched"], &all[2]["tp"]),
        (&json!([format!("{NAMESPACE}b4")]), &json!(3))
    );
    for (step, cause) in
        all[3..].iter().zip(["inconsistent", "already labelled negative", "no such label"])
    {
        assert!(step["error"].as_str().unwrap().contains(cause), "{step}");
    }
    assert_eq!((&all[6]["added"], &all[6]["removed"]), (&json!(["Loyal(x)"]), &all[0]["added"]));
    assert_eq!([&all[6]["tp"], &all[6]["tn"]], [2, 3]);
    assert!(std::fs::read_to_string(folder.path("page.html")).unwrap().contains("Loyal(x)"));

    let resumed = steps(&folder, "p.toml", &[]);
    assert_eq!((&resumed[0]["resumed"], &resumed[0]["query"]), (&json!(6), &json!("Loyal(x)")));
    folder.write("c.txt", commits.join("\ncommit\n"));
    let text = folder.run("watch p.toml --no-state --changes c.txt", &[]).1;
    assert!(
        text.contains("A new best query: Loyal(x)") && text.contains("No longer matched (1): b2"),
        "{text}"
    );
}

#[test]
fn a_query_is_watched_from_the_command_line() {
    let folder = shops();
    folder
        .write("q.rq", "SELECT ?b { ?b :at [ a :Big ] }")
        .write("ask.rq", "ASK { :b0 :at [ a :Big ] }");
    let commits = ["- shop(s0, 3)\n+ shop(s0, 9)\n- buyer(b1, s1)", "+ positive(b1)"];
    let all = steps(&folder, "o.ofn --data data --mapping m.dl --sparql q.rq", &commits);
    let rows =
        |names: &[&str]| json!(names.iter().map(|b| [format!("<{NAMESPACE}{b}>")]).collect_vec());
    assert_eq!((&all[1]["added"], &all[1]["removed"]), (&rows(&["b0", "b3"]), &rows(&["b1"])));
    assert!(all[2]["error"].as_str().unwrap().contains("no table `positive`"), "{}", all[2]);
    let all = steps(&folder, "p.toml --sparql ask.rq", &commits);
    assert_eq!((&all[0]["added"], &all[1]["added"]), (&json!([]), &json!([[]])));
}

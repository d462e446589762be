//! `surnia query`: certain answers over the whole database.

use std::collections::BTreeMap;

use itertools::Itertools;
use surnia::datalog::Engine;

use crate::oracle::{Atom, Axiom, Model};
use crate::random::{Case, INDIVIDUALS};
use crate::support::{Folder, NAMESPACE};

#[test]
fn certain_answers_equal_a_plain_chase() {
    let mut answered = 0;
    for seed in 2000..2120 {
        let mut case = Case::new(seed);
        let model = Model::chase(&case.rows.iter().copied().collect(), &case.rows, &case.axioms);
        let knowledge =
            case.folder.knowledge(if seed % 10 == 0 { Engine::Live } else { Engine::Batch });
        for arity in [1, 1, 1, 2, 2] {
            let atoms = case.query(arity);
            let triples = atoms.iter().map(|atom| match atom {
                Atom::Link(x, role, y) => format!("?v{x} :r{role} ?v{y} ."),
                Atom::Class(x, class) => format!("?v{x} a :C{class} ."),
                _ => unreachable!(),
            });
            let things =
                (0..arity).map(|x| format!("?v{x} a <http://www.w3.org/2002/07/owl#Thing> ."));
            let selected = (0..arity).map(|x| format!("?v{x}")).join(" ");
            let text = format!("SELECT {selected} {{ {} }}", triples.chain(things).join(" "));
            let tuples = (0..arity).map(|_| 0..INDIVIDUALS).multi_cartesian_product();
            let expected = tuples
                .filter(|tuple| {
                    model.matches(
                        &atoms,
                        &mut BTreeMap::from_iter(tuple.iter().copied().enumerate()),
                    )
                })
                .map(|tuple| tuple.iter().map(|x| format!("<{NAMESPACE}i{x}>")).collect_vec())
                .collect_vec();
            let answers = knowledge.answer("q.rq".as_ref(), &text).unwrap();
            assert_eq!(answers.rows, expected, "seed {seed}: {text}");
            let has_filler =
                case.axioms.iter().any(|a| matches!(a, Axiom::SomeOnLeft(_, Some(_), _)));
            assert!(answers.complete || has_filler, "seed {seed}");
            answered += usize::from(!expected.is_empty());
        }
    }
    assert!(answered > 150, "{answered}");
}

/// The exit code, and the output without the namespace.
fn ask(axioms: &str, query: &str) -> (i32, String) {
    let folder = Folder::new();
    folder.ontology(["A B C", "r s", "age"], axioms).write("q.rq", query);
    let (code, output, errors) = folder.run("query o.ofn --sparql q.rq", &[]);
    (code, if code == 2 { errors } else { output.replace(NAMESPACE, "") })
}

#[test]
fn a_witness_satisfies_a_query_but_is_no_answer() {
    let axioms =
        "SubClassOf(:A ObjectSomeValuesFrom(:r :B)) SubClassOf(:B ObjectSomeValuesFrom(:s :C))
                  ClassAssertion(:A :a) ObjectPropertyAssertion(:r :b _:blank)";
    assert_eq!(ask(axioms, "SELECT ?x { ?x :r ?y }"), (0, "?x\n<a>\n<b>\n".into()));
    assert_eq!(ask(axioms, "SELECT ?x { ?x :r/:s [ a :C ] }"), (0, "?x\n<a>\n".into()));
    assert_eq!(ask(axioms, "SELECT * { ?x :r ?y }"), (0, "?x\t?y\n".into()));
    assert_eq!(ask(axioms, "ASK { ?z a :C }"), (0, "true\n".into()));
    assert_eq!(ask(axioms, "ASK { ?z :s ?z }"), (1, "false\n".into()));
}

#[test]
fn unions_and_filters_select_values() {
    let axioms = r#"DataPropertyAssertion(:age :a "30"^^xsd:integer) DataPropertyAssertion(:age :b "7.5"^^xsd:decimal)
                    DataPropertyAssertion(:age :c "old") ClassAssertion(:A :c)"#;
    let query =
        "SELECT ?x ?v { { ?x :age ?v FILTER(?v > -1 && ?v < 18) } UNION { ?x a :A ; :age ?v } }";
    assert_eq!(ask(axioms, query), (0, "?x\t?v\n<b>\t7.5\n<c>\t\"old\"\n".into()));
}

#[test]
fn the_axioms_of_owl_2_ql_are_used_in_full() {
    let link = "ObjectPropertyAssertion(:r :a :b)";
    for axiom in
        ["InverseObjectProperties(:r :s)", "SymmetricObjectProperty(:s) SubObjectPropertyOf(:r :s)"]
    {
        let axioms = format!("{axiom} {link} ObjectPropertyDomain(:s :B)");
        assert_eq!(ask(&axioms, "ASK { :b :s :a ; a :B }").0, 0);
        assert_eq!(ask(&axioms, "ASK { :b :r :a }").0, 1);
    }
    for clash in [
        "AsymmetricObjectProperty(:r) ObjectPropertyAssertion(:r :b :a)",
        "DisjointObjectProperties(:r ObjectInverseOf(:s)) ObjectPropertyAssertion(:s :b :a)",
        "DisjointObjectProperties(:s :t) SubObjectPropertyOf(:u :s) SubObjectPropertyOf(:u :t)
         ClassAssertion(ObjectSomeValuesFrom(ObjectInverseOf(:u) :A) :a)",
    ] {
        assert_eq!(ask(&format!("{link} {clash}"), "ASK {}"), (1, String::new()), "{clash}");
    }
}

#[test]
fn a_mixture_of_profiles_is_sound_and_never_says_no() {
    let axioms = "InverseObjectProperties(:r :s) SubClassOf(ObjectSomeValuesFrom(:s :A) :B)
                  ObjectPropertyAssertion(:r :a :b) ClassAssertion(:A :a)";
    assert_eq!(ask(axioms, "SELECT ?x { ?x a :B }"), (0, "?x\n<b>\n".into()));
    assert_eq!(ask(axioms, "ASK { :a a :B }"), (3, "unknown\n".into()));
    let hidden = "SubClassOf(:A ObjectSomeValuesFrom(ObjectInverseOf(:r) ObjectUnionOf(:B :C)))";
    assert_eq!(ask(hidden, "ASK { :a a :B }").0, 3);
}

#[test]
fn what_is_no_conjunctive_query_is_refused() {
    for (query, part) in [
        ("SELECT ?x {\n ?x a }".to_owned(), "q.rq:2"),
        ("SELECT ?x { ?x a :A OPTIONAL { ?x :r ?y } }".to_owned(), "OPTIONAL"),
        ("SELECT ?x { { ?x a :A } UNION { ?y a :B } }".to_owned(), "each disjunct"),
        (format!("ASK {}", "{".repeat(100_000)), "brackets"),
    ] {
        let (code, errors) = ask("", &query);
        assert!(code == 2 && errors.contains(part), "{errors}");
    }
}

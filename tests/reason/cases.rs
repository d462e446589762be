//! Small ontologies with known answers.

use surnia::datalog::{Engine, Facts, Live, Plan};
use surnia::error::ErrorKind;
use surnia::reason::{Answer, Extent, Reasoner};
use surnia::rules::Rules;

use crate::{ask, lines, ontology, set};

/// The axioms entail each of `yes` and, with nothing left out, none of `no`.
#[track_caller]
fn holds(axioms: &str, yes: &[&str], no: &[&str]) {
    let ontology = ontology(axioms);
    for axiom in yes {
        assert_eq!(ask(&ontology, axiom), Answer::Entailed, "{axiom}");
        crate::proofs::check(&ontology, axiom);
    }
    for axiom in no {
        assert_eq!(ask(&ontology, axiom), Answer::NotEntailed, "{axiom}");
    }
}

#[track_caller]
fn contradicts(axioms: &str) {
    let verdict = Reasoner::new(&ontology(axioms)).check();
    assert_eq!(verdict.unwrap_err().kind(), ErrorKind::Inconsistent);
}

/// Figure 1 of Chen et al., "Knowledge-based Transfer Learning Explanation", without assertion 23.
#[test]
fn the_departure_of_the_transfer_paper_is_delayed() {
    let figure = "
        EquivalentClasses(:Dep :Departure)
        SubClassOf(ObjectIntersectionOf(:Dep ObjectHasValue(:hasDelMin :Pos)) :DelayedDep)
        SubClassOf(ObjectIntersectionOf(:Dep ObjectHasValue(:hasDelMin :Neg)) :OnTimeDep)
        SubObjectPropertyOf(ObjectPropertyChain(:hasCarrier :hasCarHub) :hasDepHub)
        SubObjectPropertyOf(ObjectPropertyChain(:hasNebApt :hasRecDep) :hasRecNebDep)
        SubClassOf(ObjectIntersectionOf(:Dep ObjectHasValue(:hasOri :CA) ObjectHasValue(:hasDes :CA))
                   ObjectHasValue(:withIn :CA))
        SubClassOf(ObjectSomeValuesFrom(:withIn owl:Thing) :InStateDep)
        ClassAssertion(:Airport :LAX) ObjectPropertyAssertion(:locatedIn :LAX :CA)
        ClassAssertion(:Carrier :DL) ClassAssertion(:Departure :d)
        ObjectPropertyAssertion(:hasDelMin :d :Pos) ObjectPropertyAssertion(:hasWea :d :wea)
        ObjectPropertyAssertion(:hasOri :d :LAX) ObjectPropertyAssertion(:hasCarrier :d :DL)
        ClassAssertion(:Airport :JFK) ObjectPropertyAssertion(:hasDes :d :JFK)
        SameIndividual(:LAX :ori) SameIndividual(:DL :car)
        ObjectPropertyAssertion(:hasRecDep :d :d1) ObjectPropertyAssertion(:hasCarrier :d1 :MU)
        ObjectPropertyAssertion(:hasRecDep :d :d2) ObjectPropertyAssertion(:hasCarrier :d2 :AA)
        ClassAssertion(:HeavySnow :wea)";
    let paper = ontology(figure);
    let types = set([
        "DL Carrier",
        "JFK Airport",
        "LAX Airport",
        "car Carrier",
        "d DelayedDep",
        "d Dep",
        "d Departure",
        "ori Airport",
        "wea HeavySnow",
    ]);
    for engine in [Engine::Batch, Engine::Live] {
        let reasoner = Reasoner::new(&paper).with_engine(engine);
        assert_eq!(lines(&paper, &reasoner.realize(Extent::All).unwrap()), types);
        let related = lines(&paper, &reasoner.relations().unwrap());
        assert!(related.is_superset(&set([
            "ori locatedIn CA",
            "d hasOri ori",
            "d hasCarrier car"
        ])));
        assert_eq!(related.len(), 13);
    }
    let more = "ObjectPropertyAssertion(:hasCarHub :car :ATL)
        ObjectPropertyAssertion(:hasOri :d :CA) ObjectPropertyAssertion(:hasDes :d :CA)";
    let extended = ontology(&format!("{figure} {more}"));
    let related = lines(&extended, &Reasoner::new(&extended).relations().unwrap());
    assert!(related.is_superset(&set(["d hasDepHub ATL", "d withIn CA"])));
    assert_eq!(ask(&extended, "ClassAssertion(:InStateDep :d)"), Answer::Entailed);
}

/// Starts a live run, adds (`+`) or removes each axiom, and gives the size of `relation` after each.
fn sizes(start: &str, relation: &str, changes: &[(char, &str)]) -> Vec<usize> {
    let ontology = ontology(start);
    let program = Rules::default().program(&["el.dl", "taxonomy.dl"]).unwrap();
    let mut live = Live::start(&Plan::new(&program, ontology.terms()).unwrap());
    let none = Facts::default();
    let mut size = live.commit(ontology.facts(), &none).unwrap().added.len(relation);
    let apply = |&(sign, axiom): &(char, &str)| {
        let facts = ontology.parse_axiom(axiom).unwrap().facts(ontology.terms()).0;
        let changes =
            if sign == '+' { live.commit(&facts, &none) } else { live.commit(&none, &facts) }
                .unwrap();
        size = size + changes.added.len(relation) - changes.removed.len(relation);
        size
    };
    changes.iter().map(apply).collect()
}

#[test]
fn a_definition_holds_just_while_it_is_present() {
    let definition = "EquivalentClasses(:X ObjectIntersectionOf(:B :C))";
    let changes = [('+', definition), ('-', definition), ('+', definition)];
    assert_eq!(sizes("SubClassOf(:A :B) SubClassOf(:A :C)", "subclass", &changes), [5, 2, 5]);
}

#[test]
fn a_cycle_does_not_support_itself() {
    let changes = ['+', '-'].map(|sign| (sign, "ClassAssertion(:A :a)"));
    assert_eq!(sizes("SubClassOf(:A :B) SubClassOf(:B :A)", "instance", &changes), [2, 0]);
}

#[test]
fn literals_are_compared_by_value() {
    let defined = |a: &str, b: &str| {
        format!(
            "EquivalentClasses(:A DataHasValue(:d {a})) EquivalentClasses(:B DataHasValue(:d {b}))"
        )
    };
    let same = ["EquivalentClasses(:A :B)"];
    for (a, b) in [
        (r#""1"^^xsd:integer"#, r#""01"^^xsd:integer"#),
        (r#""1"^^xsd:integer"#, r#""+1.00"^^xsd:decimal"#),
        (r#""0.50"^^xsd:decimal"#, r#""1/2"^^owl:rational"#),
        (r#""x""#, r#""x@"^^rdf:PlainLiteral"#),
        (r#""x"@EN"#, r#""x@en"^^rdf:PlainLiteral"#),
        (r#""true"^^xsd:boolean"#, r#""1"^^xsd:boolean"#),
        (
            r#""2020-01-01T00:00:00.0Z"^^xsd:dateTime"#,
            r#""2020-01-01T00:00:00+00:00"^^xsd:dateTimeStamp"#,
        ),
    ] {
        holds(&defined(a, b), &same, &[]);
    }
    holds(&defined(r#""1"^^xsd:integer"#, r#""1""#), &[], &same);
    holds(&defined(r#""x"@en"#, r#""x""#), &[], &same);
    let nearly = defined(r#""0.1"^^xsd:decimal"#, r#""0.10000000000000000001"^^xsd:decimal"#);
    assert_eq!(ask(&ontology(&nearly), same[0]), Answer::Unknown);
}

#[test]
fn facets_classify_asserted_values() {
    let ontology = ontology(
        r#"SubClassOf(DataSomeValuesFrom(:delay DatatypeRestriction(xsd:integer xsd:minExclusive "15"^^xsd:integer)) :Late)
        SubClassOf(DataSomeValuesFrom(:delay DatatypeRestriction(xsd:double
            xsd:minInclusive "15"^^xsd:double xsd:maxExclusive "15.5"^^xsd:double)) :Close)
        SubDataPropertyOf(:wait :delay)
        DataPropertyAssertion(:delay :a "15"^^xsd:integer) DataPropertyAssertion(:wait :b "16"^^xsd:integer)
        DataPropertyAssertion(:delay :c "15.5"^^xsd:decimal) DataPropertyAssertion(:delay :d "20")
        DataPropertyAssertion(:delay :e "15.25"^^xsd:decimal)"#,
    );
    let types = Reasoner::new(&ontology).realize(Extent::All).unwrap();
    assert_eq!(lines(&ontology, &types), set(["a Close", "b Late", "e Close"]));
    assert!(types.left_out.is_empty());
}

#[test]
fn values_must_fit_ranges_and_functional_properties() {
    contradicts(
        r#"DataPropertyRange(:p xsd:integer) DataPropertyAssertion(:p :a "1.5"^^xsd:decimal)"#,
    );
    contradicts(r#"DataPropertyRange(:p xsd:string) DataPropertyAssertion(:p :a "x"@en)"#);
    contradicts(
        r#"FunctionalDataProperty(:p) SameIndividual(:a :b) DataPropertyAssertion(:p :a "x") DataPropertyAssertion(:p :b "y")"#,
    );
    holds(
        "DataPropertyRange(:p xsd:nonNegativeInteger) SubClassOf(:A DataSomeValuesFrom(:p xsd:decimal))
         SubClassOf(DataSomeValuesFrom(:p xsd:integer) :B) SubClassOf(:C DataSomeValuesFrom(:p xsd:string))",
        &["SubClassOf(:A :B)", "SubClassOf(:C owl:Nothing)", "DataPropertyRange(:p owl:real)"],
        &["SubClassOf(:A owl:Nothing)", "DataPropertyRange(:p xsd:string)"],
    );
}

#[test]
fn the_top_property_reaches_everything() {
    let axiom = "SubClassOf(ObjectSomeValuesFrom(owl:topObjectProperty :A) :B)";
    holds(&format!("{axiom} ClassAssertion(:A :a)"), &["SubClassOf(owl:Thing :B)"], &[]);
    holds(
        &format!("{axiom} SubClassOf(:C ObjectSomeValuesFrom(:r :A))"),
        &["SubClassOf(:C :B)"],
        &["SubClassOf(:D :B)"],
    );
}

#[test]
fn a_blank_node_counts_but_is_no_answer() {
    let ontology = ontology(
        "ObjectPropertyAssertion(:r :a _:x) ClassAssertion(:A _:x) SubClassOf(ObjectSomeValuesFrom(:r :A) :B)",
    );
    let reasoner = Reasoner::new(&ontology);
    assert_eq!(lines(&ontology, &reasoner.realize(Extent::All).unwrap()), set(["a B"]));
    assert_eq!(reasoner.relations().unwrap().triples.len(), 0);
}

#[test]
fn a_class_and_an_individual_may_share_a_name() {
    holds(
        "ClassAssertion(:Species :Eagle) SubClassOf(:Eagle :Bird) ClassAssertion(:Eagle :harry)",
        &["ClassAssertion(:Bird :harry)"],
        &["ClassAssertion(:Species :harry)", "ClassAssertion(:Bird :Eagle)"],
    );
}

#[test]
fn an_ontology_with_no_individuals_can_be_inconsistent() {
    let ontology = ontology(
        "SubClassOf(owl:Thing :A)\nSubClassOf(owl:Thing :B)\nSubClassOf(:A :C)\nDisjointClasses(:A :B)",
    );
    let reason = Reasoner::new(&ontology).classify(Extent::All).unwrap_err();
    assert_eq!(reason.kind(), ErrorKind::Inconsistent);
    assert_eq!(
        reason.message().lines().skip(1).collect::<Vec<_>>(),
        [
            "SubClassOf(owl:Thing :A)  (test.ofn:3)",
            "SubClassOf(owl:Thing :B)  (test.ofn:4)",
            "DisjointClasses(:A :B)  (test.ofn:6)"
        ]
    );
}

#[test]
fn a_range_narrows_the_successor_and_not_its_class() {
    holds(
        "SubClassOf(:A ObjectSomeValuesFrom(:r :B)) SubObjectPropertyOf(:r :s) ObjectPropertyRange(:s :C) DisjointClasses(:B :C)",
        &["SubClassOf(:A owl:Nothing)"],
        &["SubClassOf(:B owl:Nothing)"],
    );
}

#[test]
fn a_range_that_a_chain_does_not_keep_is_applied_or_reported() {
    let chain = "SubObjectPropertyOf(ObjectPropertyChain(:r :s) :t) ObjectPropertyRange(:t :C)";
    let asserted = "ObjectPropertyAssertion(:r :a :b) ObjectPropertyAssertion(:s :b :c)";
    holds(&format!("{chain} {asserted}"), &["ClassAssertion(:C :c)"], &["ClassAssertion(:C :b)"]);
    let unnamed = ontology(&format!(
        "{chain} SubClassOf(:A ObjectSomeValuesFrom(:r ObjectSomeValuesFrom(:s :B)))"
    ));
    assert_eq!(Reasoner::new(&unnamed).classify(Extent::All).unwrap().left_out.count(), 1);
}

#[test]
fn a_conjunct_outside_el_does_not_lose_its_axiom() {
    let ontology = ontology(
        "SubClassOf(:C ObjectIntersectionOf(ObjectSomeValuesFrom(:r :D) ObjectAllValuesFrom(:r :D)))
         SubClassOf(ObjectSomeValuesFrom(:r :D) :E)",
    );
    assert_eq!(ask(&ontology, "SubClassOf(:C :E)"), Answer::Entailed);
    assert_eq!(ask(&ontology, "SubClassOf(:E :C)"), Answer::Unknown);
    assert_eq!(ontology.left_out().causes().collect::<Vec<_>>(), [("ObjectAllValuesFrom", 1)]);
}

#[test]
fn nominals_are_complete() {
    let axioms = "SubClassOf(:A ObjectSomeValuesFrom(:r ObjectIntersectionOf(:B ObjectOneOf(:o))))
        SubClassOf(:A ObjectHasValue(:s :o)) SubClassOf(ObjectSomeValuesFrom(:s :B) :B)";
    holds(axioms, &["SubClassOf(:A :B)"], &["ClassAssertion(:B :o)"]);
    let ontology = ontology(axioms);
    assert_eq!(
        lines(&ontology, &Reasoner::new(&ontology).classify(Extent::All).unwrap()),
        set(["A B"])
    );
}

#[test]
fn keys_make_named_individuals_equal() {
    holds(
        r#"HasKey(:A (:r) (:p)) ClassAssertion(:A :a) ClassAssertion(:A :b) ClassAssertion(:A :c)
        ObjectPropertyAssertion(:r :a :x) ObjectPropertyAssertion(:r :b :y) SameIndividual(:x :y)
        ObjectPropertyAssertion(:r :c :x) ObjectPropertyAssertion(:r :d :x)
        DataPropertyAssertion(:p :a "1") DataPropertyAssertion(:p :b "1")
        DataPropertyAssertion(:p :c "2") DataPropertyAssertion(:p :d "1")"#,
        &["SameIndividual(:a :b)"],
        &["SameIndividual(:a :c)", "SameIndividual(:a :d)"],
    );
}

#[test]
fn only_a_true_loop_is_a_self_restriction() {
    holds(
        "SubClassOf(ObjectHasSelf(:r) :B) SubClassOf(:A ObjectSomeValuesFrom(:r :A)) ReflexiveObjectProperty(:s)
         ObjectPropertyAssertion(:r :a :b) SameIndividual(:a :b) ObjectPropertyAssertion(:r :c :d)",
        &["ClassAssertion(:B :a)", "ObjectPropertyAssertion(:s :c :c)"],
        &["SubClassOf(:A :B)", "ClassAssertion(:B :c)"],
    );
}

#[test]
fn chains_compose_in_either_grouping() {
    holds(
        "SubObjectPropertyOf(ObjectPropertyChain(:a :b) :s) SubObjectPropertyOf(ObjectPropertyChain(:r :s :r) :t)
         TransitiveObjectProperty(:b)",
        &["SubObjectPropertyOf(ObjectPropertyChain(:r :a :b :b :r) :t)"],
        &["SubObjectPropertyOf(ObjectPropertyChain(:r :a :a :b :r) :t)"],
    );
}

#[test]
fn very_wide_and_very_long_inputs_are_explained() {
    let names: Vec<_> = (0..2000).map(|n| format!(":C{n}")).collect();
    let chain: Vec<_> =
        names.windows(2).map(|pair| format!("SubClassOf({})", pair.join(" "))).collect();
    let ontology = ontology(&format!(
        "{} SubClassOf(ObjectIntersectionOf({}) :All)",
        chain.join(" "),
        names.join(" ")
    ));
    let why = Reasoner::new(&ontology)
        .why(&ontology.parse_axiom("SubClassOf(:C0 :All)").unwrap())
        .unwrap()
        .unwrap();
    assert_eq!((why.justification.len(), why.minimal), (2000, false));
    assert_eq!(ask(&ontology, "SubClassOf(:C1 :All)"), Answer::NotEntailed);
}

#[test]
fn root_causes_come_before_what_follows_from_them() {
    let ontology = ontology(
        "SubClassOf(:A ObjectSomeValuesFrom(:r :Z)) SubClassOf(:B :A) SubClassOf(:Z :C) SubClassOf(:Z :D) DisjointClasses(:C :D)",
    );
    let (roots, derived, _) = Reasoner::new(&ontology).why_unsatisfiable().unwrap();
    let roots: Vec<_> =
        roots.iter().map(|why| ontology.describe(why.conclusion.as_ref().unwrap())).collect();
    assert_eq!(roots, ["SubClassOf(:Z owl:Nothing)"]);
    assert_eq!(derived.iter().map(|&class| ontology.show(class)).collect::<Vec<_>>(), [":A", ":B"]);
}

//! From tables to assertions.

use surnia::source::{EntityColumns, MappingOptions, PredicateKind};

use crate::support::{School, assert_says};

fn school() -> School {
    School::new(&[
        ("STUD", "Name,Room No\nAnn,1\nBo B,NA\nCy,2\n"),
        ("enr", "who,course,mark\nAnn,Math,9\nAnn,Art,9\nBo B,Math,NA\nNA,Art,3\n"),
        ("rooms", "no,kind\n1,lab\nNA,shed\n"),
        ("broken", "a,b\n1\n"),
    ])
}

#[test]
fn columns_are_found_by_position_or_name_in_any_case() {
    let expected = [":Ann :Student", ":Bo%20B :Student"];
    assert_eq!(school().map(r#"Student(x) :- enr(x, "Math", _)."#), expected);
    assert_eq!(school().map(r#":Student(x) :- ENR(Course: "Math", who: x)."#), expected);
    assert_eq!(school().map(r#"Student(x) :- stud(x, room_no: "2")."#), [":Cy :Student"]);
}

#[test]
fn a_missing_value_drops_the_row_or_only_its_heads() {
    let rule = "Student(x), sitsIn(x, <room:{r}>) :- stud(x, r).";
    let all = [":Ann :Student", ":Ann :sitsIn room/1", ":Cy :Student", ":Cy :sitsIn room/2"];
    assert_eq!(school().map(rule), all);
    let optional = school().map(&rule.replace("x, r)", "x, r?)"));
    assert_eq!(optional, [all[0], all[1], ":Bo%20B :Student", all[2], all[3]]);
}

#[test]
fn missing_values_never_join() {
    for r in ["r", "r?"] {
        let rule = format!("Student(x) :- stud(x, {r}), rooms(no: r).");
        assert_eq!(school().map(&rule), [":Ann :Student"]);
    }
}

#[test]
fn negation_and_aggregates_treat_missing_values_as_sql_does() {
    let idle = |body: &str| school().map(&format!("Idle(x) :- {body}."));
    assert_eq!(idle("stud(name: x), !enr(who: x)"), [":Cy :Idle"]);
    assert_eq!(idle("stud(name: x), !enr(who: x, mark: m)"), [":Bo%20B :Idle", ":Cy :Idle"]);
    assert_eq!(idle("stud(x, r?), !rooms(no: r)"), [":Bo%20B :Idle", ":Cy :Idle"]);
    let of = |total: &str| school().map(&format!("courses(x, n) :- stud(name: x), n = {total}."));
    assert_eq!(
        of("count : { enr(who: x) }"),
        [":Ann :courses 2", ":Bo%20B :courses 1", ":Cy :courses 0"]
    );
    assert_eq!(
        of("sum m : { enr(who: x, mark: m) }"),
        [":Ann :courses 18", ":Bo%20B :courses 0", ":Cy :courses 0"]
    );
}

#[test]
fn plain_integers_from_two_tables_are_refused() {
    assert_eq!(school().map("Room(r) :- rooms(no: r)."), [":1 :Room"]);
    let fault = school().fault("Room(r) :- rooms(no: r).\nh(m) :- enr(mark: m).\nIdle(m) :- h(m).");
    assert_says(&fault, &["m.dl:3:", "`rooms.no`", "`enr.mark`", "`<:enr{m}>`"]);
    let mended = school().map("Room(r) :- rooms(no: r). Idle(<:enr{m}>) :- enr(mark: m).");
    assert_eq!(mended, [":1 :Room", ":enr3 :Idle", ":enr9 :Idle"]);
}

#[test]
fn only_what_is_named_is_loaded_and_rows_can_be_traced() {
    let rules = "seat(x, r) :- stud(x, r), enr(who: x).\nsitsIn(x, <room:{r}>) :- seat(x, r).";
    let (mapping, tables) = school().load(rules, &MappingOptions::default()).unwrap();
    let loaded: Vec<_> = mapping.tables.iter().map(|t| (&*t.name, &t.loaded[..])).collect();
    assert_eq!(loaded, [("STUD", &[0, 1][..]), ("enr", &[0])]);
    assert_eq!(mapping.row_atoms.iter().map(Vec::len).collect::<Vec<_>>(), [2, 0]);
    assert!(tables.place(1, 2).to_string().ends_with("enr.csv:4"));
    let entity = |table, column, pattern: &str| EntityColumns {
        table,
        columns: vec![column],
        pattern: format!("http://ex.org/{pattern}"),
    };
    assert_eq!(
        mapping.entities,
        [entity(0, 0, "#{}"), entity(0, 1, "room/{}"), entity(1, 0, "#{}")]
    );

    let options = MappingOptions { all_columns: true, ..Default::default() };
    assert_eq!(school().load(rules, &options).unwrap().0.tables[1].loaded, [0, 1, 2]);
}

#[test]
fn mistakes_get_a_place_and_a_suggestion() {
    for (rules, parts) in [
        ("Studnet(x) :- stud(x, _).", ["m.dl:1:1", "did you mean `Student`"]),
        (":Studnet(x) :- stud(x, _).", ["no class or property", "did you mean `Student`"]),
        ("Student(x) :- stdu(x, _).", ["m.dl:1:15", "did you mean `STUD`"]),
        ("Student(x) :- stud(nmae: x).", ["m.dl:1:20", "did you mean `Name`"]),
        ("Student(x) :- stud(x).", ["has 2 columns", "Name, Room No"]),
        ("Student(x) :- stud(x, name: x).", ["`Name`", "twice"]),
        ("Student(x, r) :- stud(x, r).", ["a class", "not 2"]),
        ("Idle(x) :- Student(x).", ["no table `Student`", "not the ontology"]),
        ("ex:Student(x) :- stud(x, _).", ["`ex:`", "not declared"]),
        ("has_type(x, :Idle) :- stud(x, _).", ["`has_type`", "reserved"]),
        ("h(x), h(<:a{x}>) :- stud(x, _). Idle(x) :- h(x).", ["`x`", "an IRI in one place"]),
        ("Student(x) :- broken(x, _).", ["broken.csv:2", "1 cells"]),
    ] {
        assert_says(&school().fault(rules), &parts);
    }
}

#[test]
fn a_single_atom_becomes_a_pattern() {
    let school = school();
    let (names, iri) = (school.names(), |name| school.terms.iri(&format!("http://ex.org/#{name}")));
    let mark = names.atom("mark(d, _)").unwrap();
    assert_eq!(mark.kind, PredicateKind::Value);
    assert!(mark.matches(&[iri("d"), iri("mark"), school.terms.integer(3)]));
    assert!(!mark.matches(&[iri("e"), iri("mark"), school.terms.integer(3)]));
    assert_eq!(names.atom("Idle(:d)").unwrap().arguments, [Some(iri("d"))]);
    assert_says(&names.atom("Idel(d)").unwrap_err().to_string(), &["did you mean `Idle`"]);
    assert_says(&names.atom("Idle(d").unwrap_err().to_string(), &["`Idle(d`"]);
}

//! Alignments and constraints.

use surnia::datalog::{Facts, Program, Term};
use surnia::source::{Alignment, Constraints};

use crate::support::{School, assert_says};

fn parse(rules: &str) -> Program {
    Program::parse("kb.dl", &format!(".prefix kb: <urn:kb:>\n{rules}")).unwrap()
}

#[test]
fn an_alignment_reads_triples_and_skips_those_of_the_wrong_sort() {
    let school = School::new(&[]);
    let rules =
        "Student(x) :- kb:Pupil(x). Student(x), sitsIn(x, y), mark(x, y) :- <urn:kb:at>(x, y).";
    let alignment = Alignment::compile(&parse(rules), &school.names()).unwrap();
    assert_eq!(Vec::from_iter(&alignment.classes), ["urn:kb:Pupil"]);
    assert_eq!(Vec::from_iter(&alignment.properties), ["urn:kb:at"]);

    let (mut facts, iri) = (Facts::default(), |iri| school.terms.iri(iri));
    facts.insert("triple", &["a:a", oxrdf::vocab::rdf::TYPE.as_str(), "urn:kb:Pupil"].map(iri));
    facts.insert("triple", &["a:b", "urn:kb:at", "a:lab"].map(iri));
    facts.insert("triple", &[iri("a:c"), iri("urn:kb:at"), school.terms.text("home")]);
    assert_eq!(
        school.show(&school.run(&alignment.program, &facts)),
        ["a:a :Student", "a:b :Student", "a:b :sitsIn a:lab", "a:c :Student", "a:c :mark home"]
    );
    let fault = Alignment::compile(&parse("Student(x) :- Pupil(x)."), &school.names()).unwrap_err();
    assert_says(&fault.to_string(), &["kb.dl:2:15", "prefix"]);
}

#[test]
fn constraints_hold_in_each_world_apart() {
    let school = School::new(&[]);
    let rules = r#"
        reject("both") :- Student(x), Room(x).
        marked(x) :- mark(x, _).
        reject("unmarked") :- candidate(x), !marked(x)."#;
    let names = school.names();
    let constraints = Constraints::compile(&parse(rules), &names).unwrap();
    let (mut facts, x) = (Facts::default(), names.individual("x").unwrap());
    let [student, room, mark] = ["Student", "Room", "mark"].map(|p| names.predicate(p).unwrap().1);
    assert_eq!(constraints.predicates, [student, room, mark]);
    for (world, class) in [(1, student), (1, room), (2, student), (3, room)] {
        facts.insert("candidate", &[Term::index(world), x]);
        facts.insert("instance", &[Term::index(world), x, class]);
    }
    facts.insert("valued", &[Term::index(2), x, mark, Term::index(7)]);
    let rejected = school.show(&school.run(&constraints.program, &facts));
    assert_eq!(rejected, ["1 both", "1 unmarked", "3 unmarked"]);

    let fault = Constraints::compile(&parse("Idle(x) :- Room(x)."), &names).unwrap_err();
    assert_says(&fault.to_string(), &["kb.dl:2:1", "reject("]);
}

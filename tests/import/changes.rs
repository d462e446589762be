//! An import that follows changes equals one made afresh.

use std::collections::BTreeSet;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use surnia::datalog::{Engine, Term, Terms};

use crate::support::{BY_KEY, BY_NAME, NO_SONG, Study};

type Words = [&'static str; 3];

fn random_triple(rng: &mut impl RngExt) -> Words {
    let entities = [":a", ":b", ":c", ":d"];
    let properties: [(_, &[_]); 6] = [
        (":code", &["'LAX'", "'ORD'", "'7'"]),
        (":name", &["'LA International Airport'", "'Chicago Ohare'", "'Zug'"]),
        ("a", &[":Airport", ":Song", ":Person"]),
        (":twin", &entities),
        (":part", &entities),
        (":unread", &entities),
    ];
    let (property, objects) = properties.choose(rng).unwrap();
    [entities.choose(rng).unwrap(), property, objects.choose(rng).unwrap()]
}

fn terms_of(triples: &[Words], terms: &Terms) -> Vec<[Term; 3]> {
    let term = |word: &str| match word.strip_prefix(':') {
        Some(local) => terms.iri(&format!("kb://{local}")),
        None if word == "a" => terms.iri(oxrdf::vocab::rdf::TYPE.as_str()),
        None => terms.text(word.trim_matches('\'')),
    };
    triples.iter().map(|triple| triple.map(term)).collect()
}

/// The fresh import has a negation that never fires, which makes it check one individual at a time.
#[test]
fn random_changes_give_what_a_fresh_import_does() {
    let constraints = format!(r#"{NO_SONG} reject("mutual") :- twin(x, y), twin(y, x)."#);
    let mut rng = rand::rngs::ChaCha8Rng::seed_from_u64(1);
    let mut outcomes = BTreeSet::new();
    for (engine, settings) in
        [(Engine::Live, BY_KEY), (Engine::Live, BY_NAME), (Engine::Batch, BY_KEY)]
    {
        let study = Study { engine, constraints: constraints.clone(), ..Study::new() };
        let constraints = format!(r#"{constraints} reject("never") :- Song(x), !Song(x)."#);
        let fresh = Study { terms: study.terms.clone(), constraints, ..Study::new() };
        let (mut importer, mut held) = (study.import(settings, "").unwrap(), BTreeSet::new());
        for _ in 0..40 {
            let added: Vec<_> = (0..3).map(|_| random_triple(&mut rng)).collect();
            let mut removed: Vec<_> =
                held.iter().copied().filter(|_| rng.random_bool(0.2)).collect();
            removed.push(random_triple(&mut rng));
            held.retain(|triple| !removed.contains(triple));
            held.extend(&added);
            let turtle: String =
                held.iter().map(|words: &Words| words.join(" ") + " .\n").collect();
            let [added, removed] = [added, removed].map(|triples| terms_of(&triples, &study.terms));
            let changed = importer.change(&added, &removed).unwrap();
            assert_eq!(changed, fresh.import(settings, &turtle).unwrap().imported(), "{turtle}");
            outcomes.extend(changed.decisions.iter().map(|d| format!("{:?}", d.outcome)));
        }
    }
    assert_eq!(outcomes.len(), 3);
}

#[test]
fn a_change_on_which_a_rule_fails_is_undone() {
    let constraints = r#"reject("too far north") :- hasLat(_, v), v > 90."#.into();
    let study = Study { engine: Engine::Live, constraints, ..Study::new() };
    let mut importer = study.import(BY_KEY, ":a :code 'LAX' .").unwrap();
    assert!(importer.change(&terms_of(&[[":a", ":lat", "'north'"]], &study.terms), &[]).is_err());
    let changed = importer.change(&terms_of(&[[":a", ":in", ":b"]], &study.terms), &[]).unwrap();
    assert_eq!(study.facts(changed, "LAX"), ["LAX locatedIn :b"]);
}

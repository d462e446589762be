//! Which candidate is taken, and what comes with it.

use crate::support::{BY_KEY, BY_NAME, Study};

const SONG: &str = r#":song a :Song; :name "L.A. International Airport"; :lat 1; :in :Nashville ."#;
const AIRPORT: &str = r#":lax :name "Los Angeles International Airport"; :lat 38.94 ."#;

/// Examples 6 and 7 of the transfer paper.
#[test]
fn the_song_is_rejected_and_the_airport_imported() {
    let (mut study, kb) = (Study::new(), format!("{SONG} {AIRPORT}"));
    assert_eq!(
        study.decide(BY_NAME, &kb)[0],
        "LAX is :lax; :song is rejected: a location is not a song, given Song(LAX)"
    );
    assert_eq!(
        study.facts(study.import(BY_NAME, &kb).unwrap().imported(), "LAX"),
        ["LAX hasLat 38.94"]
    );
    study.constraints.clear();
    assert_eq!(study.decide(BY_NAME, &kb)[0], "LAX is :song");
}

#[test]
fn the_ontology_rejects_too() {
    let kb = r#":ord a :Person; :code "ORD"; :lat 3 ."#;
    assert_eq!(
        Study::new().decide(BY_KEY, kb)[1],
        "ORD has no match; :ord is rejected: it contradicts the ontology, given Person(ORD)"
    );
}

#[test]
fn names_and_classes_rank_the_entities_that_share_a_key() {
    let kb = r#":a :code "ORD"; :name "Chicago Air Base" . :b :code "ORD"; :name "O'Hare Intl" .
        :c :code "7" . :d :code 7; a :Airport . :e :code "LAX"; :name "Zug" ."#;
    assert_eq!(
        Study::new().decide(BY_KEY, kb),
        ["LAX has no match; :e is rejected: its name is too different", "ORD is :b", "X7 is :d"]
    );
}

#[test]
fn a_tie_is_reported_until_a_pin_or_a_rejection_settles_it() {
    let (study, kb) = (Study::new(), r#":a :code "7" . :b :code "7" . :c :code "LAX" ."#);
    assert_eq!(study.decide(BY_KEY, kb)[2], "X7 could be :a or :b: pin one");
    assert!(study.decide(BY_KEY, &format!("{kb} :a a :Song ."))[2].starts_with("X7 is :b;"));
    assert_eq!(
        study.decide(&format!("{BY_KEY}\npins = {{ X7 = 'kb:b', LAX = '' }}"), kb),
        ["LAX has no match (pinned)", "ORD has no match", "X7 is :b (pinned)"]
    );
}

#[test]
fn a_candidate_is_checked_with_what_was_accepted_before() {
    let kb = r#":lax :code "LAX"; :twin :ord . :ord :code "ORD"; :twin :lax ."#;
    let mut study = Study::new();
    study.constraints = r#"reject("mutual") :- twin(x, y), twin(y, x)."#.into();
    assert_eq!(
        study.decide(BY_KEY, kb)[..2],
        ["LAX is :lax", "ORD has no match; :ord is rejected: mutual, given twin(ORD, LAX)"]
    );
    assert_eq!(
        study.decide(BY_KEY, r#":one :code "LAX", "ORD" ."#)[1],
        "ORD has no match; :one is rejected: it is matched with LAX already"
    );
}

#[test]
fn a_constraint_may_demand_a_fact_of_the_candidate() {
    let mut study = Study::new();
    study.constraints = r#"reject("nowhere") :- candidate(x), !locatedIn(x, _)."#.into();
    let decisions = study.decide(BY_KEY, r#":a :code "LAX" . :b :code "ORD"; :in :Chicago ."#);
    assert_eq!(decisions[..2], ["LAX has no match; :a is rejected: nowhere", "ORD is :b"]);
}

#[test]
fn followed_properties_lead_beyond_the_entity() {
    let kb = r#":lax :code "LAX"; :in :LA, [ :part :Mars ]; :twin :ord . :ord :code "ORD"; :in :Chicago .
        :LA :part :CA; :twin :Berlin; :lat 34 . :CA :part :US . :US :part :CA . :Berlin :lat 52 ."#;
    let study = Study::new();
    assert_eq!(
        study.facts(study.import(BY_KEY, kb).unwrap().imported(), "LAX"),
        [
            ":CA partOf :US",
            ":LA hasLat 34",
            ":LA partOf :CA",
            ":US partOf :CA",
            "LAX locatedIn :LA",
            "LAX twin ORD"
        ]
    );
}

#[test]
fn faulty_settings_name_their_cause() {
    let mut study = Study::new();
    let fault =
        |study: &Study, settings: &str| study.import(settings, "").err().unwrap().to_string();
    for (settings, cause) in [
        (BY_KEY.replace("Airport", "Airprot"), "did you mean `Airport`"),
        (BY_KEY.replace("\"code\"", "\"twin\""), "a data property is needed"),
        (BY_KEY.replace("kb:code", "bk:code"), "`bk:` is not declared"),
        (format!("{BY_KEY}\npins = {{ LXA = 'kb:a' }}"), "`LXA` is pinned"),
        ("match = [{ class = 'Airport' }]".into(), "a `key` or a `name`"),
        (String::new(), "no `match`"),
    ] {
        assert!(fault(&study, &settings).contains(cause), "{}", fault(&study, &settings));
    }
    study.constraints = r#"reject("no airports") :- Airport(_)."#.into();
    assert!(fault(&study, BY_KEY).contains("before any import: no airports"));
}

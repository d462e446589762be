//! A domain's closure, against the same closure worked out directly from the orders.

use std::collections::BTreeSet;

use itertools::Itertools;
use surnia::datalog::{Engine, Terms};
use surnia::owl::Ontology;
use surnia::project::transfer::Options;
use surnia::reason::{Answer, Reasoner};
use surnia::transfer::evidence::Origin;

use crate::edit;
use crate::shops::{DAYS, Order, SHOPS, Shops, closures};

fn entailments(Order { shop, courier, weight, .. }: &Order) -> Vec<String> {
    let mut all = vec![format!("sentBy(order, c{courier})"), format!("Courier(c{courier})")];
    all.extend((*weight >= 10).then(|| "Heavy(order)".to_owned()));
    for name in ["shop".to_owned(), format!("s{shop}")] {
        all.extend([format!("Shop({name})"), format!("soldBy(order, {name})")]);
        all.extend(match shop {
            0..3 => vec![
                format!("within({name}, port)"),
                format!("within({name}, bay)"),
                format!("Coastal({name})"),
            ],
            _ => vec![format!("within({name}, hill)")],
        });
    }
    if *shop < 3 {
        all.extend(
            ["within(port, bay)", "Coastal(port)", "Coast(bay)", "FromCoast(order)"]
                .map(str::to_owned),
        );
    }
    all
}

fn expected(shops: &Shops, min_support: f64) -> BTreeSet<String> {
    let of_shop = |shop| {
        let known = shops.orders.iter().filter(|order| order.shop == shop && order.wait.is_some());
        let least = min_support * known.clone().count() as f64;
        let frequent = known
            .flat_map(entailments)
            .counts()
            .into_iter()
            .filter(move |(_, n)| *n as f64 >= least);
        frequent.map(move |(entailment, _)| format!("s{shop}\t{entailment}"))
    };
    (0..SHOPS).flat_map(of_shop).collect()
}

#[test]
fn a_closure_has_what_half_of_the_samples_entail_or_with_paper_what_any_does() {
    let shops = Shops::new();
    for (paper, engine) in
        [false, true].into_iter().cartesian_product([Engine::Batch, Engine::Live])
    {
        let study = shops.open(Options { paper, engine, ..Options::default() });
        assert_eq!(
            closures(&study),
            expected(&shops, if paper { 0.0 } else { 0.5 }),
            "{paper} {engine:?}"
        );
    }
}

#[test]
fn a_sample_s_label_equals_a_separate_run_on_its_ontology() {
    let study = Shops::new().open(Options::default());
    let data = &study.data()[4];
    for (position, (_, label)) in data.train.iter().enumerate().take(20) {
        let text = study.sample_ontology(&data.name, position).unwrap();
        let ontology = Ontology::parse("sample", &text, &Terms::new()).unwrap();
        let late =
            "ClassAssertion(<https://example.org/shops#Late> <https://example.org/shops#order>)";
        let answers =
            Reasoner::new(&ontology).entails(&[ontology.parse_axiom(late).unwrap()]).unwrap();
        assert_eq!(answers.overall() == Answer::Entailed, label, "{text}");
    }
}

#[test]
fn an_entailment_is_asserted_inferred_or_imported() {
    let knowledge = Shops::new().open(Options::default()).knowledge();
    let origin =
        |text: &str| knowledge.entailments.iter().find(|g| g.text == text).unwrap().origin.unwrap();
    assert_eq!(["sentBy(order, c1)", "Courier(c1)"].map(origin), [Origin::Asserted; 2]);
    assert_eq!(["Heavy(order)", "Shop(shop)"].map(origin), [Origin::Inferred; 2]);
    assert_eq!(["within(shop, bay)", "FromCoast(order)"].map(origin), [Origin::Imported; 2]);
}

#[test]
fn labels_come_from_the_outcome_and_no_input_does() {
    let shops = Shops::new();
    let study = shops.open(Options::default());
    let summary = study.summary();
    for (shop, data) in study.data().iter().enumerate() {
        let waits = shops.orders[shop * DAYS..][..DAYS].iter().map(|order| order.wait);
        let labels = data.train.iter().chain(data.test.iter()).map(|(_, label)| label);
        assert!(labels.eq(waits.clone().flatten().map(|wait| wait > 5)));
        assert_eq!(data.train.len(), waits.clone().take(80).flatten().count());
        assert_eq!(summary.domains[shop].unknown, waits.filter(Option::is_none).count());
    }
    let couriers = (0..5).map(|courier| format!("sentBy(order, c{courier})"));
    let inputs = ["Heavy(order)".to_owned()]
        .into_iter()
        .chain(couriers)
        .chain(["weight(order, _)".to_owned()]);
    assert_eq!(summary.inputs, inputs.collect_vec());
}

#[test]
fn a_domain_with_too_few_cases_is_dropped_and_named() {
    let shops = Shops::new();
    edit(shops.file("shops.toml"), "min_cases = 3", "min_cases = 14");
    let is_short = |shop: &usize| {
        let orders = &shops.orders[shop * DAYS..][..DAYS];
        let cases = |part: &[Order], late| {
            part.iter().filter(|o| o.wait.is_some_and(|wait| (wait > 5) == late)).count()
        };
        [&orders[..80], &orders[80..]]
            .iter()
            .any(|part| cases(part, true).min(cases(part, false)) < 14)
    };
    let short = (0..SHOPS).filter(is_short).map(|shop| format!("s{shop}")).collect_vec();
    let summary = shops.open(Options::default()).summary();
    assert_eq!(summary.dropped.into_iter().map(|domain| domain.name).collect_vec(), short);
    assert!(!short.is_empty() && summary.domains.len() == SHOPS - short.len());
}

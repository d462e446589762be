//! `explain transfer` and `check`, as a user runs them.

use std::fs;

use crate::shops::Shops;
use crate::{edit, surnia};

const EXPLAIN: &str = "explain transfer shops.toml --json --top 0";

#[test]
fn the_result_is_the_same_on_any_threads_and_engine_and_from_stored_state() {
    let shops = Shops::new();
    let run = |more: &str| surnia(shops.folder(), &format!("{EXPLAIN} {more}"), "").json();
    let first = run("--threads 1");
    for more in ["--threads 1", "--threads 3 --no-state", "--engine live --no-state"] {
        assert_eq!(run(more), first, "{more}");
    }
    assert_ne!(run("--seed 1")["factors"], first["factors"]);
    assert_eq!(first["complete"], true);
    assert!(first["narrators"][0]["gamma"].is_number() && first["contexts"].is_array());
}

#[test]
fn exported_files_give_the_same_evidence() {
    let shops = Shops::new();
    let study = surnia(shops.folder(), &format!("{EXPLAIN} --export out"), "").json();
    let own = "explain transfer --entailments out/entailments.tsv --scores out/scores.csv --json";
    let own = surnia(shops.folder(), own, "").json();
    for factor in 0..3 {
        let gamma = |of: &serde_json::Value| of["factors"][factor]["gamma"].as_f64().unwrap();
        assert!((gamma(&study) - gamma(&own)).abs() < 1e-9);
    }
}

#[test]
fn a_project_s_own_rules_are_used_compared_proved_and_timed() {
    let shops = Shops::new();
    let run = |line: &str| surnia(shops.folder(), line, "");
    assert!(
        run("why shops.toml --fact subsumer(_,Coastal)").success().contains("existential_left")
    );
    let bench = run("bench shops.toml --threads 1 --updates 2 --json").json();
    assert!(bench["runs"][0]["facts"].as_u64() > Some(1_000));
    assert_eq!(
        [&bench["runs"][1]["facts"], &bench["runs"][1]["updates"]],
        [&bench["runs"][0]["facts"], &2.into()]
    );

    edit(
        shops.file("shops.toml"),
        "[prefixes]",
        "[rules]\nwithout = ['existential_left']\n[prefixes]",
    );
    assert!(!run(EXPLAIN).success().contains("FromCoast(order)"));
    let diff = run("rules diff shops.toml --top 0 --json").json();
    for removed in [&diff["relations"][0]["removed"], &diff["evidence"]["removed"]] {
        assert!(removed.to_string().contains("FromCoast(order)"), "{diff}");
    }
}

#[test]
fn editing_a_copy_of_the_rules_changes_the_explanation() {
    let shops = Shops::new();
    surnia(shops.folder(), "rules export mine", "").success();
    let narrators = || {
        surnia(shops.folder(), &format!("{EXPLAIN} --rules mine"), "").json()["narrators"]
            .to_string()
    };
    assert!(narrators().contains("FromCoast(order)"));
    edit(shops.file("mine/el.dl"), "subsumer(x, e) :- link(x, r, y), propagates(y, r, e).", "");
    let edited = narrators();
    assert!(!edited.contains("FromCoast(order)") && edited.contains("within(shop, bay)"));
    surnia(shops.folder(), "rules export mine", "").refused(&["el.dl", "would overwrite"]);
}

#[test]
fn inputs_stay_pinned_when_the_data_change_and_format_1_opens() {
    let shops = Shops::new();
    let inputs = |more: &str| {
        surnia(shops.folder(), &format!("{EXPLAIN}{more}"), "").json()["inputs"].to_string()
    };
    let first = inputs("");
    edit(shops.file("tables/orders.csv"), ",c4,", ",c9,");
    assert_eq!(inputs(""), first);
    assert_eq!(inputs(" --repin"), first.replace("c4", "c9"));

    let mut files = fs::read_dir(shops.file(".surnia")).unwrap().map(|entry| entry.unwrap().path());
    let pin = files.find(|path| path.is_file()).unwrap();
    fs::write(&pin, include_str!("inputs-format-1.json")).unwrap();
    assert_eq!(inputs(""), r#"["Heavy(order)","sentBy(order, c0)","weight(order, _)"]"#);
    edit(&pin, r#""format": 1"#, r#""format": 2"#);
    surnia(shops.folder(), EXPLAIN, "").refused(&["later release"]);
}

#[test]
fn an_axiom_that_is_left_out_is_named() {
    let shops = Shops::new();
    edit(
        shops.file("shops.ofn"),
        "TransitiveObjectProperty",
        "SubClassOf(:Shop ObjectAllValuesFrom(:within :Coast))\nTransitiveObjectProperty",
    );
    for more in ["", " --target s1", " --source s0 --target s1", " --sweep"] {
        let result = surnia(shops.folder(), &format!("{EXPLAIN}{more}"), "").json();
        assert_eq!(
            (&result["complete"], &result["left_out"][0]["count"]),
            (&false.into(), &1.into())
        );
    }
    assert!(
        surnia(shops.folder(), "explain transfer shops.toml", "")
            .success()
            .contains("ObjectAllValuesFrom")
    );
    let check = surnia(shops.folder(), "check shops.toml", "");
    assert!(check.code == Some(3) && check.out.contains("ObjectAllValuesFrom"), "{}", check.out);
}

#[test]
fn bad_input_gets_its_file_line_and_cause_and_no_output() {
    for (file, from, to, expected) in [
        ("shops.toml", "time =", "tmie =", &["shops.toml:11", "did you mean `time`"][..]),
        ("shops.toml", "\"day\"", "\"dya\"", &["shops.toml:11", "no column `dya`"]),
        ("shops.toml", "Late(order)", "Lat(order)", &["shops.toml:12", "did you mean `Late`"]),
        ("shops.toml", "Late(order)", "Late(ordr)", &["shops.toml:10", "0 of its"]),
        ("shops.toml", "wait(order, _)", "wait(ordr, _)", &["shops.toml:9", "no known outcome"]),
        ("shops.toml", "= 80", "= \"soon\"", &["shops.toml:14", "must be a date"]),
        ("shops.toml", "= 80", "= 800", &["shops.toml:10", "0 test samples"]),
        ("shops.toml", "min_cases = 3", "min_cases = 0", &["shops.toml:15", "1 or more"]),
        ("shops.toml", "seeds = 1", "seeds = 0", &["shops.toml:16", "seeds"]),
        ("shops.toml", "kb.nt", "none.nt", &["none.nt"]),
        ("shops.toml", "[transfer]", "[transfer", &["shops.toml:8"]),
        ("shops.ofn", "Property(:within)", "Property(:within :x)", &["shops.ofn:10"]),
        ("shops.dl", "courier: c).", "curier: c).", &["shops.dl:3", "did you mean `courier`"]),
        ("tables/orders.csv", "o5,s0,", "o5,s0,,", &["orders.csv:7"]),
        ("tables/orders.csv", "o5,s0,", "o4,s0,", &["shops.toml:9", "two samples have the id o4"]),
        ("kb.nt", "Shore> .", "Shore> <x> <y>", &["kb.nt:1"]),
        ("kb.dl", "kb:in(x, y)", "kb:in(x, z)", &["kb.dl:2", "`y`"]),
    ] {
        let shops = Shops::new();
        edit(shops.file(file), from, to);
        surnia(shops.folder(), "explain transfer shops.toml --export out", "").refused(expected);
        assert!(!shops.file("out").exists());
    }
}

#[test]
fn check_traces_a_sample_to_its_rows_and_finds_rows_from_the_future() {
    let shops = Shops::new();
    edit(shops.file("shops.toml"), "[transfer]", "[transfer]\ndates = { orders = \"day\" }");
    let mapping = fs::read_to_string(shops.file("shops.dl")).unwrap();
    let check = |rule: &str| {
        let ontology = "Declaration(DataProperty(:code))";
        edit(
            shops.file("shops.ofn"),
            ontology,
            &format!("{ontology} Declaration(DataProperty(:load))"),
        );
        shops.write(
            "shops.dl",
            &format!("{mapping}seen(s, t, w) :- orders(shop: s, day: t, weight: w).\n{rule}"),
        );
        surnia(shops.folder(), "check shops.toml --json", "").json()
    };

    let past = check(
        "load(:order, w) :- sample(_, s, now), _ = latest 2 by (t) : { seen(s, t, w), t < now }.",
    );
    assert_eq!(past["later_rows"].to_string(), "[]");
    let id: usize = past["sample"]["id"].as_str().unwrap()[1..].parse().unwrap();
    let lines = (id..=id + 2).map(|line| format!("tables/orders.csv:{line}"));
    assert_eq!(past["sample"]["rows"], lines.collect::<serde_json::Value>());
    assert_eq!(
        past["sample"]["outcome"][0],
        format!("wait(order, {})", shops.orders[id].wait.unwrap())
    );
    assert!(past["imported"].to_string().contains("within(port, bay)"));

    let week = check(
        "load(:order, x) :- sample(_, s, now), x = mean w : { seen(s, t, w), t <= now + 7 }.",
    );
    let later = &week["later_rows"][0];
    // Every order but each shop's first is read before its day.
    assert_eq!((&later["rows"], &later["by"]), (&(shops.orders.len() - 6).into(), &7.0.into()));
}

#[test]
fn sources_are_ranked_for_a_target_that_was_not_trained_on() {
    let shops = Shops::new();
    edit(shops.file("shops.toml"), "min_cases = 3", "min_cases = 3, largest = 5");
    let ranking =
        surnia(shops.folder(), "explain transfer shops.toml --target s5 --json", "").json();
    assert_eq!(ranking["sources"].as_array().unwrap().len(), 5, "{ranking}");
    surnia(shops.folder(), "explain transfer shops.toml --target s55", "")
        .refused(&["did you mean `s5`"]);
}

#[test]
fn stricter_root_settings_select_fewer_entailments() {
    let sweep =
        surnia(Shops::new().folder(), "explain transfer shops.toml --sweep --json", "").json();
    let rows = sweep["rows"].as_array().unwrap();
    let roles: Vec<f64> =
        rows.iter().map(|row| row["role_entailments"].as_f64().unwrap()).collect();
    // Each shop's orders are sold under its two names, and sent by five couriers.
    assert_eq!(roles[0], 7.0);
    assert!(roles[..6].is_sorted_by(|a, b| a >= b) && roles[6] < roles[0], "{roles:?}");
}

/// Hiding one assertion is no use if another one gives the target too.
#[test]
fn a_target_that_follows_without_the_outcome_is_refused() {
    let shops = Shops::new();
    edit(shops.file("shops.toml"), "Late(order)", "Heavy(order)");
    surnia(shops.folder(), EXPLAIN, "").refused(&["shops.toml:13", "without its outcome"]);
}

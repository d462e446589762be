//! Files as people save them give the clean file's result, or a message that names the cause.

use itertools::Itertools;
use regex::Regex;

use crate::pages::own_scores;
use crate::{Folder, HOSTILE, assert_has};

#[test]
fn every_kind_of_file_may_have_a_mark_and_any_line_ending() {
    let folder = Folder::with_examples();
    own_scores(&folder, 6);
    let line = "explain transfer --entailments e.tsv --scores s.csv";
    let untitled = folder.run(line).success();
    folder.write("e.tsv", format!("Facts\n\nDomain\tEntailment\n# ours\n{}", folder.read("e.tsv")));
    assert_eq!(folder.run(line).success(), untitled);
    folder.write("yes.txt", "# yes\nA10\nB80\n").write("no.txt", "E25\n");
    folder
        .write("q.rq", "# all\nSELECT ?x {\n?x a :ScientificStudent }\n")
        .write("edge.facts", "a\tb\n  \nb\tc\n");
    folder.write("p.dl", "// ends\n.decl edge(a: symbol, b: symbol)\n.input edge\n.output edge\n");
    for (line, files) in [
        (
            "explain classifier classifier.toml",
            "classifier.toml labels.csv students.dl students.ofn tables/ENR.csv",
        ),
        (
            "explain classifier classifier.toml --positive yes.txt --negative no.txt",
            "yes.txt no.txt",
        ),
        ("explain transfer --entailments e.tsv --scores s.csv", "e.tsv s.csv"),
        ("query classifier.toml --sparql q.rq", "q.rq"),
        ("rules run p.dl -D -", "p.dl edge.facts"),
    ] {
        let clean = folder.run(line).success();
        let texts = files.split(' ').map(|name| (name, folder.read(name))).collect_vec();
        let savers: [fn(&str) -> Vec<u8>; 4] = [
            |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
            |text| text.replace('\n', "\r").into(),
            |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            |text| text.trim_end().into(),
        ];
        for (number, save) in savers.iter().enumerate() {
            texts.iter().for_each(|(name, text)| _ = folder.write(name, save(text)));
            assert_eq!(folder.run(line).success(), clean, "{line}, saved in way {number}");
        }
        for (name, text) in &texts {
            let unmarked = text.encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
            folder.write(name, unmarked).run(line).refused(&[name, "UTF-8"]);
            folder.write(name, b"PK\x03\x04\x14\0\xff").run(line).refused(&[name, "workbook"]);
            folder.write(name, text);
        }
    }
}

#[test]
fn labels_have_many_spellings() {
    let folder = Folder::with_examples();
    let run = |yes: [&str; 2], no: &str, flags: &str| {
        let [one, other] = yes;
        folder.write(
            "labels.csv",
            format!("Who;Label\nA10;{one}\nB80;{one}\nC12;{other}\nD50;{other}\nE25;{no}\n"),
        );
        folder.run(&format!("explain classifier classifier.toml --json {flags}"))
    };
    let clean = run(["1", "1"], "0", "").json();
    for (yes, no, flags) in [
        (["+1", "1"], "-1", ""),
        (["1,0", "1"], "0,0", ""),
        (["TRUE", "true"], "False", ""),
        (["Yes", "y"], "NO", ""),
        (["Good", "GOOD"], "bad", "--positive-label good"),
        (["2.0", "2"], "1", "--positive-label 2.0"),
    ] {
        assert_eq!(run(yes, no, flags).json(), clean, "{yes:?}");
    }
    folder.write("labels.csv", "label,who\n1,A10\n1,B80\n1,C12\n1,D50\n0,E25\n");
    assert_eq!(
        folder.run("explain classifier classifier.toml --json --template :{who}").json(),
        clean
    );
    run(["1", "NA"], "0", "").refused(&["labels.csv:4", "missing"]);
    run(["1", "0,7"], "0", "").refused(&["labels.csv:4", "neither yes nor no"]);
}

#[test]
fn a_date_is_read_if_it_can_mean_only_one_day() {
    let folder = Folder::new();
    folder.write("o.ofn", "Prefix(:=<urn:x:>) Declaration(DataProperty(:at))");
    folder.write("m.dl", "at(x, time(t)) :- days(x, t).").write("q.rq", "SELECT ?t { ?x :at ?t }");
    let run = |date: &str, csv: &str| {
        folder.write(
            "p.toml",
            format!("data = 't'\nontology = 'o.ofn'\nmapping = 'm.dl'\n[csv]\n{csv}"),
        );
        folder
            .write("t/days.csv", format!("id,date\na,\"{date}\"\n"))
            .run("query p.toml --sparql q.rq")
    };
    let (midnight, afternoon) = ("1706832000", "1706886300");
    for (date, csv, seconds) in [
        ("2024-02-02", "", midnight),
        ("2024/02/02", "", midnight),
        ("2.2.2024", "", midnight),
        ("2 Feb 2024", "", midnight),
        ("02-FEB-2024", "", midnight),
        ("February 2, 2024", "", midnight),
        ("2024-02-02 15:05", "", afternoon),
        ("2024/2/2 15:05:00", "", afternoon),
        ("Feb 2, 2024 3:05 PM", "", afternoon),
        ("2024-02-02T16:05:00+01:00", "", afternoon),
        ("1/2/2024", "dates = '%d/%m/%Y'", "1706745600"),
        ("1/2/2024", "dates = '%m/%d/%Y'", "1704153600"),
        ("2/2/24 15:05", "dates = '%m/%d/%y %H:%M'", afternoon),
    ] {
        assert_has(&run(date, csv).success(), &[seconds]);
    }
    for date in ["1/2/2024", "13/02/2024", "2.2.24", "02-Feb-24", "45324", "2024-02-30"] {
        run(date, "").refused(&[date, "`dates`"]);
    }
}

#[test]
fn a_slip_in_any_key_of_a_project_gets_a_suggestion() {
    let folder = Folder::with_examples();
    let tables = "[csv]\ndecimal = '.'\n[classifier]\nradius = 1\n[rules]\nwithout = []\n\
                  [transfer.roots]\nsigma = 1.0\n[transfer.evidence]\nalpha = 0.1\n\
                  [transfer.features]\nmax_rows = 9\n[transfer.domains]\nlargest = 3\n";
    let project = folder.read("cafes/transfer.toml") + tables;
    let keys = Regex::new(r"(?m)(?:^\[?|[{,.] ?)([a-z_]{4,})(?: +=|\])").unwrap();
    let keys = keys.captures_iter(&project).map(|found| found.get(1).unwrap());
    let keys = keys.filter(|key| key.as_str() != "gazetteer").collect_vec();
    assert!(keys.len() > 35, "{keys:?}");
    for key in keys {
        let mut slipped = project.clone();
        slipped.insert(key.end(), 'x');
        let line = format!("p.toml:{}:", project[..key.end()].lines().count());
        // Even a command that has no use for that table.
        let run = folder.write("p.toml", slipped).run("query p.toml --sparql p.toml");
        run.refused(&[&line, &format!("did you mean `{}`?", key.as_str())]);
    }
    folder.write("p.toml", "[prefixes]\nex = 'urn:x:'\ndata = 'tables'\n");
    folder.run("check p.toml").refused(&["p.toml:3", "above the first table"]);
}

#[test]
fn exported_names_are_no_formulas_and_read_back() {
    let folder = Folder::with_examples();
    for (name, formula) in
        [("Bell,", HOSTILE.split('<').next().unwrap()), ("Fig,", "@x"), ("Ivy,", "'-x")]
    {
        for table in ["cafes/tables/cafes.csv", "cafes/tables/days.csv"] {
            folder.edit(table, name, &format!("{formula},"));
        }
    }
    let trained = folder.run("explain transfer cafes/transfer.toml --json --export out").json();
    for line in (folder.read("out/scores.csv") + &folder.read("out/entailments.tsv")).lines() {
        assert!(
            line.split([',', '\t']).all(|cell| !cell.starts_with(['=', '@', '+', '-'])),
            "{line}"
        );
    }
    let line = "explain transfer --entailments out/entailments.tsv --scores out/scores.csv --json";
    let names = |found: &serde_json::Value| {
        let narrators = &found["narrators"].as_array().unwrap()[..2];
        let domains = narrators.iter().flat_map(|one| one["domains"].as_array().unwrap());
        domains.map(|name| name.as_str().unwrap().to_owned()).sorted().collect_vec()
    };
    assert_eq!(names(&folder.run(line).json()), names(&trained));
    assert_eq!(names(&trained)[..3], ["'-x", "=1+1", "@x"]);
}

#[test]
fn a_tables_text_stays_text_in_sql_and_sparql() {
    let folder = Folder::new();
    let value = r#"x" . } DROP ALL; '); DROP TABLE t; --\"#;
    let (table, column) = ("a\"; --", "b\"); DROP TABLE t; --");
    let quoted = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
    let database = rusqlite::Connection::open(folder.path("d.db")).unwrap();
    let (table, column) = (quoted(table), quoted(column));
    database
        .execute(&format!("CREATE TABLE {table} (id TEXT PRIMARY KEY, {column} TEXT)"), [])
        .unwrap();
    let rows = format!("INSERT INTO {table} VALUES ('p', ?1), ('q', ?1), ('r', 'y'), ('s', 'z')");
    database.execute(&rows, [value]).unwrap();

    folder.run("init mine --data d.db").success();
    folder.write("mine/labels.csv", "id,label\np,1\nq,1\nr,0\ns,0\n");
    let found = folder.run("explain classifier mine/classifier.toml --json").json();
    assert_eq!([&found["tp"], &found["fp"]], [2, 0]);
    folder.write("q.rq", found["sparql"].as_str().unwrap());
    let answers = folder.run("query mine/classifier.toml --sparql q.rq --json").json();
    assert_eq!(answers["rows"].as_array().unwrap().len(), 2, "{answers}");
}

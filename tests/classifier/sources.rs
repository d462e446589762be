//! SQLite, PostgreSQL, R2RML and drafted mappings.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use oxrdf::dataset::CanonicalizationAlgorithm;
use oxrdf::{Dataset, Term};
use oxrdfio::{RdfFormat, RdfParser};
use surnia::source::Csv;

use crate::support::{Folder, NAMESPACE, counts, repository};

const SHOP: &str = "
    CREATE TABLE shop (code TEXT PRIMARY KEY, size INTEGER);
    CREATE TABLE buyer (name TEXT, id INTEGER PRIMARY KEY, shop TEXT REFERENCES shop);
    INSERT INTO shop VALUES ('n', 10), ('s', 99), ('w', NULL);
    INSERT INTO buyer VALUES ('Ann Lee', 1, 'n'), ('Bo', 2, 's'), ('Cy', 3, 's'), ('Di', 4, NULL);";

const SHOP_R2RML: &str = r#"
@prefix rr: <http://www.w3.org/ns/r2rml#> . @prefix : <https://example.org/t#> .
:Buyers rr:logicalTable [ rr:tableName "buyer" ] ;
    rr:subjectMap [ rr:template "https://example.org/t#b{id}" ; rr:class :Buyer ] ;
    rr:predicateObjectMap [ rr:predicate :at ; rr:objectMap [
        rr:parentTriplesMap :Shops ; rr:joinCondition [ rr:child "shop" ; rr:parent "code" ] ] ] .
:Shops rr:logicalTable [ rr:sqlQuery "SELECT code, size * 2 AS area FROM shop" ] ;
    rr:subjectMap [ rr:template "https://example.org/t#{code}" ] ;
    rr:predicateObjectMap [ rr:predicate :area ; rr:objectMap [ rr:column "area" ] ] .
"#;

fn shop() -> Folder {
    let folder = Folder::new();
    rusqlite::Connection::open(folder.path("shop.db")).unwrap().execute_batch(SHOP).unwrap();
    folder
        .ontology(["Buyer Big", "at", "area"], "")
        .write("data/shop.csv", "code,size\nn,10\ns,99\nw,\n")
        .write("data/buyer.csv", "name,id,shop\nAnn Lee,1,n\nBo,2,s\nCy,3,s\nDi,4,\n")
        .write("labels.csv", "buyer,label\nb1,0\nb2,1\nb3,1\nb4,0\n")
        .write("m.ttl", SHOP_R2RML);
    folder
}

fn over(data: &str, mapping: &str) -> String {
    format!("--ontology o.ofn --labels labels.csv --data {data} --mapping {mapping}")
}

#[test]
fn r2rml_joins_and_views_work_on_sqlite_and_csv() {
    let folder = shop();
    let query = ["--query", "at(x, y), area(y, v), v > 100", "--why", "b2"];
    for data in ["shop.db", "data"] {
        let result = folder.explain(&over(data, "m.ttl"), &query);
        assert_eq!(counts(&result), [2, 0, 0, 2]);
        assert_eq!(result["why"][0]["rows"].as_array().unwrap().len(), 2);
        assert_eq!(folder.explain(&(over(data, "m.ttl") + " --radius 0"), &query)["tp"], 0);
        let quads =
            folder.run(&format!("map --data {data} --mapping m.ttl"), &[]).1.replace(NAMESPACE, "");
        assert_eq!(quads.lines().count(), 9, "{quads}");
        assert!(
            quads.contains("<b1> <at> <n> .\n") && quads.contains("<s> <area> \"198\"^^"),
            "{quads}"
        );
    }
}

#[test]
fn a_declared_key_joins_rows_that_share_no_individual() {
    let folder = shop();
    folder.write("m.dl", "Buyer(<:b{i}>) :- buyer(id: i). Big(<:b{i}>) :- buyer(id: i, shop: s), shop(s, n), n > 50.");
    for border in ["keys", "forward"] {
        let tp = |data| {
            folder.explain(&over(data, "m.dl"), &["--border", border, "--query", "Big(x)"])["tp"]
                .clone()
        };
        assert_eq!([tp("shop.db"), tp("data")], [2, 0]);
    }
}

#[test]
fn a_view_cannot_change_the_database() {
    let folder = shop();
    let before = std::fs::read(folder.path("shop.db")).unwrap();
    for sql in [
        "DELETE FROM shop RETURNING code, size AS area",
        "SELECT 1 AS code, 2 AS area; DROP TABLE buyer",
    ] {
        folder.write("m.ttl", SHOP_R2RML.replace("SELECT code, size * 2 AS area FROM shop", sql));
        folder.refuses(&over("shop.db", "m.ttl"), &[], 2, &["m.ttl:7", "Shops"]);
    }
    assert_eq!(std::fs::read(folder.path("shop.db")).unwrap(), before);
    folder.refuses(&over("o.ofn", "m.ttl"), &[], 2, &["o.ofn", "SQLite"]);
}

#[test]
fn init_writes_a_working_example_and_overwrites_nothing() {
    let folder = Folder::new();
    assert_eq!(folder.run("init new", &[]).0, 0);
    assert_eq!(folder.explain("new/classifier.toml", &[])["query"], "ScientificStudent(x)");
    assert!(
        folder.run("check new/classifier.toml", &[]).1.starts_with("Consistent. 4 positive and 1")
    );
    assert_eq!(folder.run("init new", &[]).0, 2);
}

#[test]
fn init_drafts_links_and_absences_from_keys() {
    let folder = shop();
    folder.write("data/buyer.csv", "id,name,shop\n1,Ann Lee,n\n2,Bo,s\n3,Cy,s\n4,Di,\n");
    for data in ["shop.db", "data"] {
        assert_eq!(folder.run(&format!("init from-{data} --data {data}"), &[]).0, 0);
        let project = format!("from-{data}/classifier.toml --labels shops.csv");
        folder.write("shops.csv", "code,label\nw,1\nn,0\ns,0\n");
        assert_eq!(folder.explain(&project, &[])["query"], "ShopWithNoBuyer(x)");
        assert_eq!(
            counts(&folder.explain(&project, &["--query", "buyerShop(y, x)"])),
            [0, 2, 1, 0]
        );
    }
}

/// A new database on the server that `SURNIA_TEST_POSTGRES` names, such as
/// `postgres://user@127.0.0.1:5432`. Returns its URL too.
fn postgres(name: &str) -> (postgres::Client, String) {
    let server =
        std::env::var("SURNIA_TEST_POSTGRES").expect("SURNIA_TEST_POSTGRES names a server");
    let connect = |url: &str| postgres::Client::connect(url, postgres::NoTls).unwrap();
    let mut admin = connect(&format!("{server}/postgres"));
    admin.batch_execute(&format!("DROP DATABASE IF EXISTS surnia_{name}")).unwrap();
    admin.batch_execute(&format!("CREATE DATABASE surnia_{name}")).unwrap();
    let url = format!("{server}/surnia_{name}");
    (connect(&url), url)
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_is_read_only_and_gives_its_keys() {
    let (folder, (mut client, url)) = (shop(), postgres("shop"));
    client.batch_execute(SHOP).unwrap();
    assert_eq!(folder.run("init new --data", &[&url]).0, 0);
    assert!(std::fs::read_to_string(folder.path("new/mapping.dl")).unwrap().contains("buyerShop("));
    for sql in ["DELETE FROM buyer RETURNING name AS code, id AS area", "COMMIT; DELETE FROM buyer"]
    {
        folder.write("m.ttl", SHOP_R2RML.replace("SELECT code, size * 2 AS area FROM shop", sql));
        folder.refuses(&over(&url, "m.ttl"), &[], 2, &["Shops"]);
    }
    assert_eq!(client.query("SELECT * FROM buyer", &[]).unwrap().len(), 4);
    let (code, _, errors) =
        folder.run("init other --data", &[&(url.replace('@', ":hush@") + "_absent")]);
    assert!(code == 2 && !errors.contains("hush"), "{errors}");
}

fn dataset(quads: &str) -> Dataset {
    let mut dataset: Dataset =
        RdfParser::from_format(RdfFormat::NQuads).for_slice(quads).map(Result::unwrap).collect();
    dataset.canonicalize(CanonicalizationAlgorithm::Unstable);
    dataset
}

#[test]
#[ignore = "needs the corpus and PostgreSQL"]
fn the_w3c_r2rml_cases_pass_on_postgres() {
    let suite = repository("../shared/corpus/suites/r2rml");
    let mut manifest: BTreeMap<String, BTreeMap<String, String>> = BTreeMap::new();
    surnia::owl::read_triples(&suite.join("manifest.ttl"), |triple| {
        let local = |iri: String| surnia::owl::local_name(iri.trim_end_matches('>')).to_owned();
        let value = match &triple.object {
            Term::Literal(literal) => literal.value().to_owned(),
            other => local(other.to_string()),
        };
        manifest
            .entry(local(triple.subject.to_string()))
            .or_default()
            .insert(local(triple.predicate.to_string()), value);
        Ok(())
    })
    .unwrap();
    let (folder, (mut client, url)) = (Folder::new(), postgres("r2rml"));
    let read = |path: &Path| std::fs::read_to_string(path).unwrap();
    let cases =
        manifest.iter().filter(|(_, case)| case.contains_key("mappingDocument")).collect_vec();
    let failures = cases.iter().filter_map(|(name, case)| {
        let scripts = ["-postgresql", ""]
            .map(|own| suite.join(format!("databases/{}{own}.sql", case["database"])));
        client.batch_execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public").unwrap();
        client
            .batch_execute(&read(scripts.iter().find(|script| script.exists()).unwrap()))
            .unwrap();
        let mapping = suite.join(name).join(&case["mappingDocument"]);
        let (code, output, errors) =
            folder.run("map --data", &[&url, "--mapping", mapping.to_str().unwrap()]);
        let passes = match case["hasExpectedOutput"].as_str() {
            "true" => {
                code == 0
                    && dataset(&output) == dataset(&read(&suite.join(name).join(&case["output"])))
            }
            _ => code == 2 && output.is_empty(),
        };
        (!passes).then(|| format!("{name}: {errors}{output}"))
    });
    assert_eq!(failures.collect_vec().join("\n"), "");
    assert_eq!(cases.len(), 62);
}

#[test]
#[ignore = "needs the corpus and PostgreSQL"]
fn hepatitis_has_one_explanation_from_all_three_kinds_of_source() {
    let tables = repository("../shared/corpus/relational/hepatitis");
    let mut script = String::new();
    for table in ["patient", "biopsy", "duration", "screening"] {
        let csv = Csv::read(&tables.join(format!("{table}.csv"))).unwrap();
        let declare = |column: &String| match column.as_str() {
            own if own == format!("{table}_id") => format!("{own} TEXT PRIMARY KEY"),
            "patient_id" => "patient_id TEXT REFERENCES patient".to_owned(),
            "sex" => "sex TEXT".to_owned(),
            level => format!("{level} INTEGER"),
        };
        script +=
            &format!("CREATE TABLE {table} ({});", csv.header().iter().map(declare).join(", "));
        csv.for_each_row(|_, cells| {
            script += &format!("INSERT INTO {table} VALUES ('{}');", cells.join("', '"));
            Ok(())
        })
        .unwrap();
    }
    let (folder, (mut client, url)) = (Folder::new(), postgres("hepatitis"));
    client.batch_execute(&script).unwrap();
    rusqlite::Connection::open(folder.path("h.db"))
        .unwrap()
        .execute_batch(&format!("BEGIN; {script} COMMIT"))
        .unwrap();
    let (labels, tables) = (tables.join("labels.csv"), tables.to_str().unwrap());
    assert_eq!(folder.run("init --skip labels --data", &[tables]).0, 0);
    let explain = |data| {
        folder.explain(
            "classifier.toml --max-nodes 200000",
            &["--labels", labels.to_str().unwrap(), "--data", data],
        )
    };
    let from_csv = explain(tables);
    assert!(from_csv["balanced_accuracy"].as_f64().unwrap() > 0.7, "{from_csv}");
    assert_eq!([explain("h.db"), explain(&url)], [from_csv.clone(), from_csv]);
}

//! The files of `--entailments` and `--scores`.

use std::path::Path;

use surnia::Result;
use surnia::transfer::evidence::{Knowledge, Scores};

use crate::studies::*;

fn read<T>(text: &str, reader: impl Fn(&Path) -> Result<T>) -> Result<T> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    reader(file.path())
}

fn read_scores(text: &str) -> Result<Scores> {
    read(text, |path| Scores::read(path, &knowledge(3, []), [1.0, 1.0]))
}

#[test]
fn exported_files_read_back_exactly() {
    let texts = ["a", "name(d, \"x, y\")", "\"quoted all over\""];
    let mut written = knowledge(3, texts.iter().zip(1..).map(|(text, n)| entailment(text, 0..n)));
    for (domain, name) in written.domains.iter_mut().zip(["007", "7", "a \"b\", c"]) {
        domain.name = name.into();
    }
    let knowledge = read(&written.to_tsv(), Knowledge::read).unwrap();
    assert_eq!((knowledge.to_tsv(), &knowledge.domains), (written.to_tsv(), &written.domains));

    let names = written.domains.into_iter().map(|domain| domain.name).collect();
    let random = &mut random(0);
    let scores = Scores::from_fn(names, |s, t| (s + t != 1).then(|| noise(random) * 1e-7));
    let again = read(&scores.to_csv(), |path| Scores::read(path, &knowledge, [1.0, 1.0]));
    assert_eq!(again.unwrap(), scores);
}

#[test]
fn entailments_read_the_same_however_they_were_saved() {
    let clean = read("a\tp(x, \"1\")\nb\tp(x, \"1\")\nb\tq\n", Knowledge::read).unwrap();
    let saved = "\u{feff}Domain\tEntailment\r\n\r\nb\tq\t\r\n\"b\"\t\"p(x, \"\"1\"\")\"\r\n a \tp(x, \"1\")\r\nb\tq";
    assert_eq!(read(saved, Knowledge::read).unwrap(), clean);
}

#[test]
fn both_forms_of_scores_give_fti() {
    let direct = read_scores("source,target,fti\nd00,d01,-0.0625\nd01,d00,\nd02,d02,9\n").unwrap();
    assert_eq!((direct.get(0, 1), direct.get(1, 0), direct.get(2, 2)), (Some(-0.0625), None, None));
    let measured =
        "Target;Source;soft;hard;local;note\nd01;d00;0,875;0,5;0,75;x\nd00;d01;1;NA;1;\n";
    assert_eq!(read_scores(measured).unwrap(), direct);
}

#[test]
fn faults_are_reported_with_their_line() {
    let entailments = |text| read(text, Knowledge::read).unwrap_err();
    let scores =
        |rows| read_scores(&format!("source,target,fti\nd00,d01,0.50\n{rows}")).unwrap_err();
    for (error, line, cause) in [
        (entailments("a\tp\n\nb p\n"), Some(3), "no tab"),
        (entailments("a\tp\tq\n"), Some(1), "3 cells"),
        (entailments("\tp\n"), Some(1), "empty cell"),
        (entailments("\n"), None, "no entailments"),
        (scores("d00,d2,1\n"), Some(3), "no domain named `d2`"),
        (scores("d00,d02,high\n"), Some(3), "`high`"),
        (scores("d00,d02,inf\n"), Some(3), "`inf`"),
        (scores("d00,d02,1e200\n"), Some(3), "not a score"),
        (scores("d00,d01,0.4\n"), Some(3), "already on line 2"),
        (read_scores("source,target,local,hard\nd00,d01,1,1\n").unwrap_err(), Some(1), "soft"),
        (read_scores("source,target,fti\n").unwrap_err(), None, "no score"),
    ] {
        assert_eq!(error.place().unwrap().line, line, "{error}");
        assert!(error.message().contains(cause), "{error}");
    }
}

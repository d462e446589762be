//! CSV files as people save them.

use std::io::Write;

use surnia::Result;
use surnia::datalog::{Terms, Value};
use surnia::source::{Csv, Spelling};

use crate::support::assert_says;

struct Read {
    /// One line for each column: its name, and its values with texts in quotes.
    columns: Vec<String>,
    lines: Vec<u32>,
    notes: Vec<String>,
}

fn read_with(bytes: impl AsRef<[u8]>, spelling: &Spelling) -> Result<Read> {
    let (file, terms) = (tempfile::NamedTempFile::new().unwrap(), Terms::new());
    std::fs::write(&file, bytes).unwrap();
    let csv = Csv::read(file.path())?;
    let read = csv.columns(&Vec::from_iter(0..csv.header().len()), spelling, &terms)?;
    let show = |&term| match terms.value(term) {
        Value::Missing => " _".to_owned(),
        Value::Text(text) => format!(" {text:?}"),
        _ => format!(" {}", terms.show(term)),
    };
    let columns = (csv.header().iter().zip(&read.values))
        .map(|(name, values)| format!("{name}:{}", values.iter().map(show).collect::<String>()));
    Ok(Read { columns: columns.collect(), lines: read.lines, notes: read.notes })
}

fn read(bytes: impl AsRef<[u8]>) -> Read {
    read_with(bytes, &Spelling::default()).unwrap()
}

fn fault(bytes: impl AsRef<[u8]>) -> String {
    read_with(bytes, &Spelling::default()).err().expect("a fault").to_string()
}

const CLEAN: &str = "id,name,size\n7,Ann,1.5\n8,\"Bo, Jr\",1200\n9,Cy,\n";

#[test]
fn every_way_of_saving_gives_the_clean_table() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(CLEAN.as_bytes()).unwrap();
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n,,\n"),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace("Cy,", "Cy,NULL"),
        CLEAN.replace("Cy,", " Cy , ?"),
        CLEAN.replace("1200", "\"1,200\""),
        CLEAN.replace("1200", "1.2e3").replace("7,", "7.0,"),
        CLEAN.replace("9,", "id,name,size\n9,"),
        CLEAN.replace("size\n", "size\n--,----,-\n"),
        format!("Sizes\n{CLEAN}"),
        format!("Sizes,,\n,,\n{CLEAN}"),
        format!("Sizes, 2024\n\n# by us, for you\n{CLEAN}"),
        "sep=;\nid;name;size\n7;Ann;1,5\n8;Bo, Jr;1.200\n9;Cy;\n".to_owned(),
        "id\tname\tsize\n7\tAnn\t1.5\n8\tBo, Jr\t1200\n9\tCy\tNA".to_owned(),
    ];
    let expected = ["id: 7 8 9", r#"name: "Ann" "Bo, Jr" "Cy""#, "size: 1.5 1200 _"];
    for bytes in texts.map(String::into_bytes).into_iter().chain([gzip.finish().unwrap(), utf16]) {
        assert_eq!(read(&bytes).columns, expected, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn codes_stay_text_and_keys_stay_integers() {
    let text =
        "key,zip,faa,wind,long\n7,007,04G,1e3,12345678901234567890\nNA,7,1E3,2,1\n8,70,369,,2\n";
    let expected = [
        "key: 7 _ 8",
        r#"zip: "007" 7 70"#,
        r#"faa: "04G" "1E3" 369"#,
        "wind: 1000 2 _",
        r#"long: "12345678901234567890" 1 2"#,
    ];
    assert_eq!(read(text).columns, expected);
}

#[test]
fn one_column_is_not_split_at_its_cells() {
    assert_eq!(read("size\n1.5\n2\n").columns, ["size: 1.5 2"]);
    assert_eq!(read("name\n\"a;b\"\nc\n").columns, [r#"name: "a;b" "c""#]);
}

#[test]
fn the_spellings_of_missing_values_can_be_set() {
    let text = "country,pet\nNA,none\n-99,cat\n";
    assert_eq!(read(text).columns, ["country: _ -99", r#"pet: "none" "cat""#]);
    let spelling = Spelling { missing: Some(vec!["-99".into()]), ..Spelling::default() };
    assert_eq!(read_with(text, &spelling).unwrap().columns[0], r#"country: "NA" _"#);
}

#[test]
fn an_ambiguous_number_is_not_guessed() {
    let text = "a;b\nx;1.234\ny;12\n";
    assert_says(&fault(text), &[":2:", "`1.234`", "`b`", "decimal"]);
    for (decimal, expected) in [('.', "b: 1.234 12"), (',', "b: 1234 12")] {
        let spelling = Spelling { decimal: Some(decimal), ..Spelling::default() };
        assert_eq!(read_with(text, &spelling).unwrap().columns[1], expected);
    }
    assert_eq!(read("a;b\n0,5;1.234\n").columns[1], "b: 1234");
}

#[test]
fn a_stray_cell_among_numbers_is_noted() {
    assert_says(&read("a,b\nx,1.5\ny,2\nz,tbd\n").notes[0], &[":4:", "`tbd`", "`b`"]);
    assert_says(&read("a,b\nx,$1.50\ny,$2\n").notes[0], &[":2:", "`$1.50`"]);
    assert_says(&read("a,b\nx,1.5-\ny,2-\n").notes[0], &[":2:", "`1.5-`"]);
    assert!(read(CLEAN).notes.is_empty());
}

#[test]
fn two_spellings_of_a_category_are_noted() {
    for other in ["CAFÉ", "cafe\u{301}", "café.", "ｃａｆé"] {
        let notes = read(format!("a,b\n1,café\n2, café\n3,{other}\n")).notes;
        assert_says(&notes[0], &[":4:", other, "`café`", "`b`"]);
    }
    assert_eq!(read("a,b\nx,1.5\ny,#DIV/0!\n").columns[1], "b: 1.5 _");
}

#[test]
fn rows_know_their_lines() {
    let text = "Title\n\na,b\n1,\"two\nlines\"\n\n\n2,x\n";
    for newline in ["\n", "\r\n", "\r"] {
        assert_eq!(read(text.replace('\n', newline)).lines, [4, 8]);
    }
}

#[test]
fn faults_name_the_line_and_the_cause() {
    assert_says(&fault("a,b\n1,2\n3\n4,5\n"), &[":3:", "1 cells", "has 2"]);
    assert_says(&fault("a,b\nx,y,z\nu,v,w\n"), &[":2:", "3 cells"]);
    assert_says(&fault("a,b\n1,\"open\n2,x\n"), &[":2:", "quote"]);
    assert_says(&fault("a,b\nx,1\ny,2\nTotal,3\n"), &[":4:", "total"]);
    assert_says(&fault("1,2\n3,4\n"), &[":1:", "header"]);
    assert_says(&fault("\n\n"), &["empty"]);
    assert_says(&fault(b"a,b\n1,caf\xe9\n"), &[":2:", "UTF-8"]);
}

//! `surnia rules run` and `rules check`.

use std::fs;

use crate::surnia;

const PROGRAM: &str = ".decl edge(x: symbol, y: symbol, cost: number) .input edge
.decl path(x: symbol, y: symbol) .decl total(n: number) .output path, total
path(x, y) :- edge(x, y, _) ; path(x, z), edge(z, y, _).
total(n) :- n = sum c : { edge(_, _, c) }.
";

#[test]
fn facts_files_in_and_csv_files_out() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, file) = (folder.path(), |name: &str| folder.path().join(name));
    fs::write(file("p.dl"), PROGRAM).unwrap();
    fs::write(file("edge.facts"), "\u{feff}b\tc\t10\r\n007\tb\t-3\r\n\r\n").unwrap();
    for engine in ["batch", "live"] {
        surnia(folder, &format!("rules run p.dl -D {engine} --engine {engine}"), "").success();
        let read = |name| fs::read_to_string(file(&format!("{engine}/{name}.csv"))).unwrap();
        assert_eq!(["path", "total"].map(read), ["007\tb\n007\tc\nb\tc\n", "7\n"]);
    }
    assert_eq!(surnia(folder, "rules run p.dl --json", "").json()["total"].to_string(), "[[7]]");

    let csv = PROGRAM
        .replace(".input edge", r#".input edge(filename="e.csv", delimiter=",", headers=true)"#);
    let more = r#".printsize path .output total(IO=stdout) .output path(filename="p.txt", delimiter=" > ")"#;
    fs::write(file("q.dl"), csv + more).unwrap();
    fs::write(file("e.csv"), "from,to,cost\nb,a,4\n").unwrap();
    assert_eq!(surnia(folder, "rules run q.dl -D forms", "").success(), "# total\n4\npath\t1\n");
    assert_eq!(fs::read_to_string(file("forms/p.txt")).unwrap(), "b > a\n");

    fs::write(file("edge.facts"), "a\tb\t1\nb\tc\tten\n").unwrap();
    surnia(folder, "rules run p.dl -D out", "")
        .refused(&["edge.facts:2", "`cost` must be a whole number"]);
    assert!(!file("out").exists());
    fs::write(file("p.dl"), PROGRAM.replace("path(x, z)", "pth(x, z)")).unwrap();
    surnia(folder, "rules check p.dl", "").refused(&["p.dl:3:31", "did you mean `path`"]);
}

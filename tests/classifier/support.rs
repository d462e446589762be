//! A folder of input files, and the command run in it.

use std::path::{Path, PathBuf};

use assert_cmd::Command;
use serde_json::Value;
use surnia::classifier::Knowledge;
use surnia::datalog::Engine;
use surnia::project::classifier::Sources;
use surnia::rules::Rules;

pub const NAMESPACE: &str = "https://example.org/t#";

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Folder(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
        self
    }

    /// Writes `o.ofn`, with these classes, object properties and data properties declared.
    pub fn ontology(&self, names: [&str; 3], axioms: &str) -> &Self {
        let kinds = ["Class", "ObjectProperty", "DataProperty"].into_iter().zip(names);
        let declarations: String = kinds
            .flat_map(|(kind, names)| {
                names.split_whitespace().map(move |name| format!("Declaration({kind}(:{name}))\n"))
            })
            .collect();
        self.write(
            "o.ofn",
            format!("Prefix(:=<{NAMESPACE}>)\nOntology(\n{declarations}{axioms}\n)\n"),
        )
    }

    /// `o.ofn`, with `m.dl` over the tables in `data`.
    pub fn knowledge(&self, engine: Engine) -> Knowledge {
        let sources = Sources {
            ontology: vec![self.path("o.ofn")],
            data: Some(self.path("data")),
            mapping: vec![self.path("m.dl")],
            ..Sources::default()
        };
        sources.load(true, &Rules::default(), engine).unwrap()
    }

    /// Runs `surnia` with the words of `line` and then `more`. Returns its code, output and errors.
    pub fn run(&self, line: &str, more: &[&str]) -> (i32, String, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_surnia"));
        command.current_dir(self.0.path()).args(line.split_whitespace()).args(more);
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }

    pub fn explain(&self, line: &str, more: &[&str]) -> Value {
        let (code, output, errors) = self.run(&format!("explain classifier --json {line}"), more);
        assert_eq!(code, 0, "{errors}");
        serde_json::from_str(&output).unwrap()
    }

    /// Checks that `explain classifier` prints no result, and fails with a message holding `parts`.
    pub fn refuses(&self, line: &str, more: &[&str], expected: i32, parts: &[&str]) {
        let (code, output, errors) = self.run(&format!("explain classifier {line}"), more);
        assert_eq!((code, output.as_str()), (expected, ""), "{errors}");
        assert!(parts.iter().all(|part| errors.contains(part)), "{parts:?} in {errors}");
    }
}

pub fn counts(result: &Value) -> [u64; 4] {
    ["tp", "fp", "fn", "tn"].map(|key| result[key].as_u64().unwrap())
}

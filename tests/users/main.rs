//! The product as a new user meets it: pages, examples, the manual, and files of every kind.

mod browser;
mod fuzz;
mod layout;
mod limits;
mod pages;
mod process;
mod reference;
mod saved;
mod tutorials;

use std::path::{Path, PathBuf};

use surnia::project::starter::Starter;

/// Text that would act if it were taken for markup, a script or a formula.
const HOSTILE: &str =
    "=1+1</script></title><img src=//127.0.0.1:9/x onerror=window.hacked=1>'&amp;";

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

struct Folder(tempfile::TempDir);

struct Run {
    code: Option<i32>,
    out: String,
    err: String,
}

impl Folder {
    fn new() -> Self {
        Folder(tempfile::tempdir().unwrap())
    }

    /// With the files of `surnia init`.
    fn with_examples() -> Self {
        let folder = Folder::new();
        Starter::example().write(folder.0.path()).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    /// Replaces text in a file, which must have it.
    #[track_caller]
    fn edit(&self, name: &str, from: &str, to: &str) -> &Self {
        let text = self.read(name);
        assert!(text.contains(from), "{name} lacks {from}");
        self.write(name, text.replace(from, to))
    }

    /// The command, with the words of `line` as its arguments.
    fn command(&self, line: &str) -> std::process::Command {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_surnia"));
        command.current_dir(&self.0).args(words(line));
        command
    }

    fn run(&self, line: &str) -> Run {
        let output = self.command(line).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        Run { code: output.status.code(), out, err }
    }
}

/// Splits at spaces, except within single quotes.
fn words(line: &str) -> Vec<&str> {
    let parts = line.split('\'').zip([false, true].into_iter().cycle());
    let split =
        |(part, quoted)| if quoted { vec![part] } else { str::split_whitespace(part).collect() };
    parts.flat_map(split).collect()
}

impl Run {
    #[track_caller]
    fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{}", self.err);
        self.out
    }

    #[track_caller]
    fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.success()).unwrap()
    }

    /// Checks that it was refused as bad input, with no result and these words in the message.
    #[track_caller]
    fn refused(self, words: &[&str]) {
        assert_eq!((self.code, self.out.as_str()), (Some(2), ""), "{words:?}: {}", self.err);
        assert_has(&self.err, words);
    }
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

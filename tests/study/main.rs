//! Transfer studies from end to end: closures, features, state, `watch`, and the commands.

mod closures;
mod cluster;
mod commands;
mod flights;
mod idle_memory;
mod rule_commands;
mod rule_edits;
mod rule_lab;
mod rule_limits;
mod running;
mod shops;
mod watch;
mod watch_ontology;
mod watch_rows;
mod watch_sources;
mod watch_state;

use std::path::Path;

struct Run {
    code: Option<i32>,
    out: String,
    err: String,
}

/// Runs the command in `folder`. Its arguments are the words of `line`.
fn surnia(folder: &Path, line: &str, input: &str) -> Run {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_surnia"));
    let output =
        command.current_dir(folder).args(line.split(' ')).write_stdin(input).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { code: output.status.code(), out, err }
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
        assert!(words.iter().all(|word| self.err.contains(word)), "{words:?}: {}", self.err);
    }
}

/// Replaces text in a file, which must have it.
#[track_caller]
fn edit(path: impl AsRef<Path>, from: &str, to: &str) {
    let text = std::fs::read_to_string(&path).unwrap();
    assert!(text.contains(from), "{} lacks {from}", path.as_ref().display());
    std::fs::write(path, text.replace(from, to)).unwrap();
}

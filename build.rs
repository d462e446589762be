//! Embeds every file of `rules/` in the binary.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=rules");
    let mut entries = Vec::new();
    for file in fs::read_dir("rules")? {
        let name = file?.file_name().to_string_lossy().into_owned();
        if name.ends_with(".dl") {
            let text =
                format!(r#"include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/rules/{name}"))"#);
            entries.push(format!("({name:?}, {text})"));
        }
    }
    entries.sort();
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&out).join("rules.rs"), format!("&[{}]", entries.join(", ")))
}

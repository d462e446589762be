//! The entities that an XML file declares. Ontologies use them to shorten IRIs.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use crate::error::{Error, Place, Result};

pub const DECLARATION: &str = "<!ENTITY";

/// The most bytes that one entity may stand for.
const MAX_ENTITY: usize = 4096;
/// How many times its own size a file's entities may come to, once they pass a million bytes.
const MAX_GROWTH: usize = 20;

/// The offset, name and value of each declaration, found as loosely as the RDF/XML parser does.
pub fn declarations(text: &str) -> impl Iterator<Item = (usize, &str, &str)> {
    static ENTITY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"<!ENTITY\s*%?\s*([^ \t\n\r\x0c]+)\s+(?:"([^"]*)"|'([^']*)')"#)
            .expect("the pattern is valid")
    });
    ENTITY.captures_iter(text).map(|found| {
        let (_, [name, value]) = found.extract();
        (found.get_match().start(), name, value)
    })
}

/// Refuses a text whose entities would expand beyond the limits, without expanding any.
pub fn check(path: &Path, text: &str) -> Result<()> {
    let mut sizes = FxHashMap::<&str, usize>::default();
    let expansion = |text: &str, sizes: &FxHashMap<&str, usize>| -> usize {
        let names = text.split('&').skip(1).filter_map(|rest| Some(rest.split_once(';')?.0));
        names.filter_map(|name| sizes.get(name)).sum()
    };
    for (offset, name, value) in declarations(text) {
        let size = value.len() + expansion(value, &sizes);
        if size > MAX_ENTITY {
            let message = format!("an entity expands beyond the limit of {MAX_ENTITY} bytes");
            return Err(Error::input(message).at(Place::at(path, text, offset)));
        }
        sizes.entry(name).and_modify(|known| *known = size.max(*known)).or_insert(size);
    }
    if !sizes.is_empty() && expansion(text, &sizes) > (MAX_GROWTH * text.len()).max(1_000_000) {
        let message =
            format!("the entities expand beyond the limit of {MAX_GROWTH} times the file");
        return Err(Error::io(path, message));
    }
    Ok(())
}

/// Puts entity values in double quotes, which is all that the RDF/XML parser accepts.
pub fn requote(text: &mut String) {
    static SINGLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)(<!ENTITY\s+[\w.:-]+\s+)'((?u:[^'"])*)'"#).expect("the pattern is valid")
    });
    if let Some(end) =
        ["<?", "<!"].iter().any(|tag| text.starts_with(tag)).then(|| text.find("]>")).flatten()
    {
        let prolog = SINGLE.replace_all(&text[..end], r#"$1"$2""#).into_owned();
        text.replace_range(..end, &prolog);
    }
}

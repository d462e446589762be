//! R2RML mappings, compiled to the same rules over tables as other mappings are.
//!
//! Each logical table gets one more column for each term map that reads it, filled as its rows are
//! loaded. The rules then only have to pair those columns up, and join tables.

mod compile;
mod generate;
mod read;

use std::path::Path;

use itertools::Itertools;

use self::generate::Form;
use self::read::{RR, TriplesMap};
use super::{Mapping, Tables};
use crate::datalog::{Engine, Plan, Term, Terms};
use crate::error::Result;
use crate::owl::Prefixes;
use crate::source::database::Database;

#[derive(Clone, Debug, Default)]
pub struct R2rml {
    maps: Vec<TriplesMap>,
    pub prefixes: Prefixes,
}

impl R2rml {
    /// Whether a mapping file is R2RML, not rules.
    pub fn is_in(path: &Path) -> Result<bool> {
        Ok(path.extension().is_none_or(|ending| ending != "dl")
            && crate::files::read_text(path)?.contains(RR))
    }

    pub fn read(paths: &[impl AsRef<Path>]) -> Result<R2rml> {
        let mut all = R2rml::default();
        for path in paths {
            let (maps, prefixes) = read::read(path.as_ref(), all.maps.len())?;
            all.maps.extend(maps);
            all.prefixes.extend(prefixes);
        }
        Ok(all)
    }

    /// Compiles the mapping and loads its tables. All graphs are taken together.
    pub fn load(&self, database: &Database, terms: &Terms) -> Result<(Mapping, Tables)> {
        self.compile(database, terms, Form::Plain)
    }

    /// The whole output dataset, as the lines of an N-Quads file in order.
    pub fn quads(&self, database: &Database, engine: Engine) -> Result<Vec<String>> {
        let terms = Terms::new();
        let (mapping, tables) = self.compile(database, &terms, Form::Written)?;
        let default = terms.text(&format!("<{RR}defaultGraph>"));
        let line = |quad: &[Term]| {
            let parts = &quad[..if quad[3] == default { 3 } else { 4 }];
            format!("{} .", parts.iter().map(|&part| terms.show(part)).join(" "))
        };
        Ok(Plan::new(&mapping.program, &terms)?
            .run(&tables.facts, engine)?
            .rows("quad")
            .map(line)
            .sorted()
            .collect())
    }
}

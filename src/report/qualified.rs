//! A result, with the account of what was left out of the ontology behind it.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::transfer::words::bullet;
use crate::owl::LeftOut;

#[derive(Serialize)]
pub struct Qualified<T> {
    #[serde(flatten)]
    result: T,
    complete: bool,
    left_out: LeftOut,
}

impl<T> Qualified<T> {
    pub fn new(result: T, left_out: LeftOut) -> Self {
        Qualified { result, complete: left_out.is_empty(), left_out }
    }
}

impl<T: Display> Display for Qualified<T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.result.fmt(f)?;
        if self.complete { Ok(()) } else { bullet(f, self.left_out.to_string()) }
    }
}

//! The account of what is left out, as axioms come and go.

use std::collections::BTreeMap;

use crate::owl::LeftOut;

pub struct Account {
    /// What the files held that became no axiom.
    unread: LeftOut,
    /// For each cause, how many cases there are, and how many of them read like each text.
    causes: BTreeMap<String, (usize, BTreeMap<String, usize>)>,
}

impl Account {
    pub fn new(unread: LeftOut) -> Account {
        Account { unread, causes: BTreeMap::new() }
    }

    /// Adds a case, or takes back one that was added.
    pub fn note(&mut self, is_added: bool, cause: &str, case: String) {
        let change = |count: &mut usize| {
            *count = if is_added { *count + 1 } else { *count - 1 };
            *count == 0
        };
        let (total, cases) = self.causes.entry(cause.to_owned()).or_default();
        if change(cases.entry(case.clone()).or_default()) {
            cases.remove(&case);
        }
        change(total);
    }

    pub fn left_out(&self) -> LeftOut {
        let mut left_out = self.unread.clone();
        for (cause, (count, cases)) in &self.causes {
            if let Some((first, _)) = cases.first_key_value() {
                left_out.add_cases(cause, *count, || (first.clone(), None));
            }
        }
        left_out
    }
}

//! What each rule file is given and must give back, and the check of an edited file against that.

use itertools::Itertools;

use super::{BUILT_IN, Rules};
use crate::datalog::ast::{Declaration, Name, Span};
use crate::datalog::{Plan, Program, Terms};
use crate::error::{Error, Place, Result};

/// The relations that are read from a file though they are not among its `.output` lines.
const ALSO_READ: [(&str, &[&str]); 2] =
    [("el.dl", &["subsumer", "subrole"]), ("taxonomy.dl", &["universal", "hangs"])];

/// The files that a file is loaded after, if any.
fn loaded_after(name: &str) -> &'static [&'static str] {
    match name {
        "canonical.dl" | "completeness.dl" | "samples.dl" | "taxonomy.dl" | "types.dl" => {
            &["el.dl"]
        }
        "ql.dl" | "reach.dl" => &["el.dl", "canonical.dl"],
        "trees.dl" => &["el.dl", "taxonomy.dl"],
        _ => &[],
    }
}

/// What a project's alignment declares for `import.dl`.
const ALIGNMENT: &str = ".decl triple, has_link, has_value(x: any, p: any, y: any)
    .decl has_type(x: any, c: any)";

/// The relations that pass between one built-in file and the code around it.
#[derive(Clone, Debug)]
pub struct Contract {
    pub file: &'static str,
    pub given: Vec<Declaration>,
    pub produced: Vec<Declaration>,
    outputs: Vec<Name>,
}

impl Contract {
    pub fn all() -> Result<Vec<Contract>> {
        BUILT_IN.iter().map(|(file, _)| Contract::of(file)).collect()
    }

    fn of(file: &'static str) -> Result<Contract> {
        let Program { declarations, inputs, outputs, .. } = Rules::default().program(&[file])?;
        let also = ALSO_READ.iter().filter(|(name, _)| *name == file).flat_map(|(_, also)| *also);
        let also = also.map(|name| Name::new(*name, &Span::default())).collect_vec();
        let declared = |names: &[Name]| {
            let is_named = |d: &&Declaration| names.iter().any(|name| name.text == d.name.text);
            declarations.iter().filter(is_named).cloned().collect()
        };
        let produced = declared(&[&outputs[..], &also].concat());
        Ok(Contract { file, given: declared(&inputs), produced, outputs })
    }
}

impl Rules {
    /// Looks for faults in every file, each with the files that it is loaded after. Gives the number
    /// of rules.
    pub fn check(&self) -> Result<usize> {
        let mut count = 0;
        for (name, _) in BUILT_IN {
            let mut program = self.program(&[loaded_after(name), &[name]].concat())?;
            if *name == "import.dl" {
                program.extend(Program::parse("the alignment", ALIGNMENT)?);
            }
            Plan::new(&program, &Terms::new())?;
            count += self.program(&[name])?.written().count();
        }
        Ok(count)
    }

    /// A broken contract would otherwise give empty or wrong answers, with no sign of why.
    pub(super) fn check_contract(&self, name: &'static str) -> Result<()> {
        let Contract { given, produced, outputs, .. } = Contract::of(name)?;
        let mut program = Program::default();
        let files = self.files.iter().filter(|file| file.name == name).collect_vec();
        for file in &files {
            program.extend(file.parse()?);
        }
        let lacks = |what: String| {
            Error::input(format!("{name} must have `{what}`"))
                .at(Place::file(&files[0].path))
                .help("`surnia rules contract` lists what each file is given and must produce")
        };
        for wanted in given.iter().chain(&produced) {
            let found = program.declarations.iter().find(|d| d.name.text == wanted.name.text);
            let found = found.ok_or_else(|| lacks(format!(".decl {wanted}")))?;
            let agree = |(found, wanted): (&(_, _), &(_, _))| {
                found.1 == wanted.1 || found.1 == crate::datalog::ast::Type::Any
            };
            if found.columns.len() != wanted.columns.len()
                || !found.columns.iter().zip(&wanted.columns).all(agree)
            {
                return Err(found
                    .name
                    .span
                    .error(format!("{name} must declare this as `{wanted}`")));
            }
        }
        let given = given.into_iter().map(|declaration| declaration.name).collect_vec();
        let has = |names: &[Name], name: &Name| names.iter().any(|other| other.text == name.text);
        for (directive, wanted, found) in
            [("input", &given, &program.inputs), ("output", &outputs, &program.outputs)]
        {
            if let Some(missing) = wanted.iter().find(|name| !has(found, name)) {
                return Err(lacks(format!(".{directive} {}", missing.text)));
            }
        }
        match program.inputs.iter().find(|input| !has(&given, input)) {
            Some(Name { text, span }) => Err(span
                .error(format!("nothing gives {name} the input `{text}`, so it would be empty"))
                .help("write its facts in the file")
                .suggest(text, given.iter().map(|name| &name.text))),
            None => Ok(()),
        }
    }
}

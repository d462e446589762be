//! The one error type: a cause, the place in the user's file, and what to do about it.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job gave no result. The command turns each kind into an exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The knowledge contradicts itself, so every answer would be trivially true.
    Inconsistent,
    /// A file, an option or a rule is wrong.
    BadInput,
    /// A stated limit was reached before there was an answer.
    Limit,
    /// A process of the cluster, or a thread, is gone. No later commit can succeed.
    Lost,
}

/// Hides a database's password, since its address may be mistaken for a path or quoted from a file.
fn without_password(text: &str) -> Cow<'_, str> {
    static PASSWORD: LazyLock<regex::Regex> = LazyLock::new(|| {
        let in_url = r"((?:postg|pg|[a-z]*sql)[^\s:]*:/+[^\s:/@]*:).*(@)";
        regex::Regex::new(&format!(r"{in_url}|(password *= *)(?:'[^']*'|\S+)"))
            .expect("it is valid")
    });
    match text.contains('@') || text.contains("password") {
        true => PASSWORD.replace_all(text, "$1$3***$2"),
        false => text.into(),
    }
}

/// A position in a user's file. Lines and columns count from 1, and columns in characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: Arc<str>,
    pub line: Option<usize>,
    pub column: Option<usize>,
    /// The text of the line, to show under the message.
    pub excerpt: Option<String>,
}

impl Place {
    /// A whole file.
    pub fn file(path: impl AsRef<Path>) -> Self {
        let file = without_password(&path.as_ref().to_string_lossy()).into();
        Place { file, line: None, column: None, excerpt: None }
    }

    /// One line of a file.
    pub fn line(path: impl AsRef<Path>, line: usize) -> Self {
        Place { line: Some(line), ..Place::file(path) }
    }

    /// The byte `offset` within `text`. This scans the text, so call it only to report.
    pub fn at(path: impl AsRef<Path>, text: &str, offset: usize) -> Self {
        let offset = text.floor_char_boundary(offset);
        let start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
        let line = memchr::memchr_iter(b'\n', &text.as_bytes()[..start]).count() + 1;
        Place {
            column: Some(text[start..offset].chars().count() + 1),
            excerpt: (text[start..].lines().next())
                .filter(|line| without_password(line) == *line)
                .map(str::to_owned),
            ..Place::line(path, line)
        }
    }

    /// Without the file's folder, for a report that leaves the machine.
    pub fn short(&self) -> String {
        let name = Path::new(&*self.file).file_name().map(|name| name.to_string_lossy());
        Place { file: name.as_deref().unwrap_or(&self.file).into(), ..self.clone() }.to_string()
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        [self.line, self.column].into_iter().flatten().try_for_each(|n| write!(f, ":{n}"))
    }
}

#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    place: Option<Place>,
    help: Option<String>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let message = without_password(&message.to_string()).into_owned();
        Error(Box::new(Details { kind, message, place: None, help: None }))
    }

    /// Bad input.
    pub fn input(message: impl fmt::Display) -> Self {
        Error::new(ErrorKind::BadInput, message)
    }

    /// A file that could not be read or written.
    pub fn io(path: impl AsRef<Path>, cause: impl fmt::Display) -> Self {
        Error::input(cause).at(Place::file(path))
    }

    /// Says where the fault is, unless an inner call already has.
    pub fn at(mut self, place: Place) -> Self {
        self.0.place.get_or_insert(place);
        self
    }

    /// Says where the fault is, in place of a position within a piece of the file.
    pub fn moved_to(mut self, place: Place) -> Self {
        self.0.place = Some(place);
        self
    }

    /// Puts `context` before the message.
    pub fn within(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Says what the user can do.
    pub fn help(mut self, help: impl fmt::Display) -> Self {
        self.0.help = Some(help.to_string());
        self
    }

    /// Adds "did you mean" if one of the `known` names is close to `wrong`.
    pub fn suggest(self, wrong: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let wrong = wrong.to_lowercase();
        let nearest = known
            .into_iter()
            .map(|name| name.as_ref().to_owned())
            .map(|name| (strsim::damerau_levenshtein(&wrong, &name.to_lowercase()), name))
            .min();
        match nearest {
            Some((edits, name)) if edits <= wrong.chars().count().div_ceil(3) => {
                self.help(format!("did you mean `{name}`?"))
            }
            _ => self,
        }
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// The message over several lines, with the faulty line of the file shown.
    pub fn render(&self) -> String {
        let title = Level::ERROR.primary_title(self.message());
        let mut group = annotate_snippets::Group::with_title(title);
        if let Some(place) = self.place() {
            group = match (&place.excerpt, place.line, place.column) {
                (Some(excerpt), Some(line), Some(column)) => {
                    let at = excerpt.char_indices().nth(column - 1);
                    let start = at.map_or(excerpt.len(), |(offset, _)| offset);
                    let end = start + at.map_or(0, |(_, character)| character.len_utf8());
                    let snippet = Snippet::source(excerpt).line_start(line).path(&*place.file);
                    group.element(snippet.annotation(AnnotationKind::Primary.span(start..end)))
                }
                _ => group.element(Origin::path(place.to_string())),
            };
        }
        if let Some(help) = &self.0.help {
            group = group.element(Level::HELP.message(help));
        }
        Renderer::plain().render(&[group])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = self.place() {
            write!(f, "{place}: ")?;
        }
        f.write_str(self.message())?;
        self.0.help.iter().try_for_each(|help| write!(f, " ({help})"))
    }
}

impl std::error::Error for Error {}

//! The characters of a rule file: spaces, comments, words and quoted text.

use std::sync::Arc;

use crate::datalog::ast::{Name, SourceFile, Span};
use crate::error::{Error, Result};

/// A position in a file, always at the start of a token.
pub struct Cursor<'a> {
    file: &'a Arc<SourceFile>,
    pub offset: usize,
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl<'a> Cursor<'a> {
    pub fn new(file: &'a Arc<SourceFile>) -> Self {
        let mut cursor = Cursor { file, offset: 0 };
        cursor.advance(0);
        cursor
    }

    pub fn rest(&self) -> &'a str {
        &self.file.text[self.offset..]
    }

    pub fn span(&self) -> Span {
        Span::new(self.file, self.offset)
    }

    /// Moves on by `bytes`, and then past spaces and comments.
    pub fn advance(&mut self, bytes: usize) {
        let mut rest = self.rest()[bytes..].trim_start();
        loop {
            if rest.starts_with("//") {
                rest = rest.trim_start_matches(|c| c != '\n' && c != '\r').trim_start();
            } else if let Some((_, after)) =
                rest.strip_prefix("/*").and_then(|r| r.split_once("*/"))
            {
                rest = after.trim_start();
            } else {
                break;
            }
        }
        self.offset = self.file.text.len() - rest.len();
    }

    pub fn lines_since(&self, offset: usize) -> usize {
        self.file.text[offset..self.offset].matches('\n').count()
    }

    pub fn at(&self, symbol: &str) -> bool {
        self.rest().starts_with(symbol)
    }

    pub fn eat(&mut self, symbol: &str) -> bool {
        let found = self.at(symbol);
        if found {
            self.advance(symbol.len());
        }
        found
    }

    pub fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    pub fn expected(&self, wanted: &str) -> Error {
        let found = match (self.peek_word(), self.rest().chars().next()) {
            _ if self.at("/*") => "a comment that is never closed".to_owned(),
            (Some(word), _) => format!("`{word}`"),
            (None, Some(character)) => format!("`{}`", character.escape_debug()),
            (None, None) => "the end of the file".to_owned(),
        };
        self.span().error(format!("expected {wanted}, found {found}"))
    }

    pub fn unsupported(&self, construct: &str) -> Error {
        self.span().error(format!("{construct} is not supported"))
    }

    /// A word may start with `?`, as variables do in many of Soufflé's programs.
    pub fn peek_word(&self) -> Option<&'a str> {
        let rest = self.rest();
        let after = rest.strip_prefix('?').unwrap_or(rest).trim_start_matches(is_word);
        let word = &rest[..rest.len() - after.len()];
        (word != "?" && word.starts_with(|c: char| !c.is_ascii_digit())).then_some(word)
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == Some(word) && self.eat(word)
    }

    pub fn word(&mut self, wanted: &str) -> Result<Name> {
        let word = self.peek_word().ok_or_else(|| self.expected(wanted))?;
        Ok(self.take(word))
    }

    /// Consumes `text`, which is what comes next.
    pub fn take(&mut self, text: &str) -> Name {
        let name = Name::new(text, &self.span());
        self.advance(text.len());
        name
    }

    /// `prefix:local` or `:local`, with no space after the colon.
    pub fn peek_prefixed(&self) -> Option<&'a str> {
        let prefix = self.peek_word().unwrap_or("");
        let local =
            self.rest()[prefix.len()..].strip_prefix(':').filter(|r| r.starts_with(is_word))?;
        let length = local.find(|c| !is_word(c) && c != '-').unwrap_or(local.len());
        Some(&self.rest()[..prefix.len() + 1 + length])
    }

    /// `<...>`, brackets included.
    pub fn peek_bracketed(&self) -> Option<&'a str> {
        let rest = self.rest();
        let end = rest.strip_prefix('<')?.find(['>', '\n'])? + 1;
        rest[end..].starts_with('>').then(|| &rest[..=end])
    }

    /// Digits, with a fraction or an exponent if there is one, or after `0x` or `0b`.
    pub fn peek_number(&self) -> Option<&'a str> {
        let rest = self.rest();
        let digits = |from: usize| rest[from..].bytes().take_while(u8::is_ascii_digit).count();
        let mut end = digits(0);
        if end == 0 {
            return None;
        }
        if rest.starts_with("0x") || rest.starts_with("0b") {
            return Some(&rest[..2 + rest[2..].bytes().take_while(u8::is_ascii_hexdigit).count()]);
        }
        for markers in [&["."][..], &["e", "E", "e-", "E-", "e+", "E+"]] {
            let continues = |m: &&&str| rest[end..].starts_with(**m) && digits(end + m.len()) > 0;
            if let Some(marker) = markers.iter().find(continues) {
                end += marker.len() + digits(end + marker.len());
            }
        }
        Some(&rest[..end])
    }

    /// The text between double quotes, with its escapes undone.
    pub fn quoted(&mut self) -> Result<String> {
        let mut text = String::new();
        let mut characters = self.rest().char_indices().skip(1);
        while let Some((at, character)) = characters.next() {
            match character {
                '"' => {
                    self.advance(at + 1);
                    return Ok(text);
                }
                '\n' => break,
                '\\' => match characters.next() {
                    Some((_, 'n')) => text.push('\n'),
                    Some((_, 't')) => text.push('\t'),
                    Some((_, 'r')) => text.push('\r'),
                    Some((_, plain @ ('"' | '\\'))) => text.push(plain),
                    // Kept, so that `\d` means in a pattern what it seems to.
                    other => text.extend(['\\'].into_iter().chain(other.map(|(_, c)| c))),
                },
                _ => text.push(character),
            }
        }
        Err(self.span().error("the text has no closing quote on its line"))
    }
}

//! Splits a word into its quoted, bare and expanded parts.

use super::{Expansion, Part, Reader, Word, decode_escapes};
use crate::limits;

#[derive(Clone, Copy, PartialEq)]
pub enum Context {
    Command,
    DoubleQuotes,
    Heredoc,
    /// Inside `${...}`, which may itself be inside double quotes.
    Braces {
        quoted: bool,
    },
}

impl Context {
    fn ends_at(self, byte: u8) -> bool {
        match self {
            Self::Command => matches!(
                byte,
                b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'<' | b'>' | b'(' | b')'
            ),
            Self::DoubleQuotes => byte == b'"',
            Self::Heredoc => false,
            Self::Braces { .. } => byte == b'}',
        }
    }

    fn is_quoted(self) -> bool {
        matches!(self, Self::DoubleQuotes | Self::Heredoc)
    }

    fn escapes(self, character: char) -> bool {
        !self.is_quoted()
            || matches!(character, '$' | '`' | '\\')
            || (self == Self::DoubleQuotes && character == '"')
    }
}

fn push_text(word: &mut Word, text: &str, quoted: bool) {
    match (word.last_mut(), quoted) {
        (Some(Part::Quoted(last)), true) | (Some(Part::Bare(last)), false) => last.push_str(text),
        (_, true) => word.push(Part::Quoted(text.into())),
        (_, false) => word.push(Part::Bare(text.into())),
    }
}

impl Reader<'_> {
    pub(super) fn word(&mut self, context: Context) -> Option<Word> {
        let mut word = Word::new();
        let quoted = context.is_quoted();
        while let Some(byte) = self.peek() {
            let (start, parts) = (self.at, word.len());
            match byte {
                b'<' | b'>'
                    if context == Context::Command && (self.eat("<(") || self.eat(">(")) =>
                {
                    let script = self.script(true)?;
                    word.push(self.expansion_since(start, Expansion::Process(script), true));
                }
                b'(' if context == Context::Command => match word.last() {
                    Some(Part::Bare(text)) if text.ends_with('=') => word.push(self.array()?),
                    Some(Part::Bare(text)) if text.ends_with(['@', '?', '+', '*', '!']) => {
                        self.at += closing_parenthesis(&self.rest()[1..])? + 2;
                        word.push(self.expansion_since(start, Expansion::Unreadable, false));
                    }
                    _ => break,
                },
                _ if context.ends_at(byte) => break,
                b'\\' => self.backslash(&mut word, context),
                b'$' => self.dollar(&mut word, context)?,
                b'`' => word.push(self.backticks(context)?),
                b'"' if !quoted => self.double_quotes(&mut word)?,
                b'\'' if !quoted && context != (Context::Braces { quoted: true }) => {
                    let (text, _) = self.rest()[1..].split_once('\'')?;
                    self.at += text.len() + 2;
                    push_text(&mut word, text, true);
                }
                _ => {
                    self.at += usize::from(byte.is_ascii());
                    self.skip_plain_text(context);
                    push_text(&mut word, &self.text[start..self.at], quoted);
                }
            }
            if parts > 0 && word.len() > parts {
                self.count_token()?;
            }
        }
        Some(word)
    }

    fn skip_plain_text(&mut self, context: Context) {
        let is_special = |byte| matches!(byte, b'\\' | b'$' | b'`' | b'"');
        if context.is_quoted() {
            self.take_while(|byte| !is_special(byte));
        } else {
            self.take_while(|byte| !is_special(byte) && byte != b'\'' && !context.ends_at(byte));
        }
    }

    fn backslash(&mut self, word: &mut Word, context: Context) {
        self.at += 1;
        match self.rest().chars().next() {
            Some('\n') => self.at += 1,
            Some(character) if context.escapes(character) => {
                push_text(word, &self.rest()[..character.len_utf8()], true);
                self.at += character.len_utf8();
            }
            _ => push_text(word, "\\", true),
        }
    }

    fn double_quotes(&mut self, word: &mut Word) -> Option<()> {
        self.at += 1;
        let parts = self.word(Context::DoubleQuotes)?;
        if parts.is_empty() {
            push_text(word, "", true);
        }
        word.extend(parts);
        self.eat("\"").then_some(())
    }

    fn dollar(&mut self, word: &mut Word, context: Context) -> Option<()> {
        let (start, quoted) = (self.at, context.is_quoted());
        self.at += 1;
        let kind = if let Some(expression) = self.arithmetic() {
            expression
        } else if self.eat("(") {
            Expansion::Command(self.script(true)?)
        } else if self.eat("{") {
            self.descend()?;
            let name = self.parameter_name(true);
            let modifier = self.word(Context::Braces { quoted })?;
            self.eat("}").then_some(())?;
            self.depth -= 1;
            Expansion::Parameter { name, modifier }
        } else if !quoted && self.eat("'") {
            push_text(word, &decode_escapes(self.until_unescaped(b'\'')?), true);
            return Some(());
        } else if !quoted && self.peek() == Some(b'"') {
            return Some(());
        } else {
            let name = self.parameter_name(false);
            if name.is_empty() {
                push_text(word, "$", quoted);
                return Some(());
            }
            // Braces expand first, so `$a{1,2}` names the variables `a1` and `a2`.
            let grows = context == Context::Command && self.peek() == Some(b'{');
            if grows {
                Expansion::Unreadable
            } else {
                Expansion::Parameter { name, modifier: Word::new() }
            }
        };
        word.push(self.expansion_since(start, kind, quoted));
        Some(())
    }

    fn parameter_name(&mut self, braced: bool) -> String {
        match self.peek() {
            Some(digit @ b'0'..=b'9') if !braced => {
                self.at += 1;
                char::from(digit).into()
            }
            Some(special @ (b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!')) => {
                self.at += 1;
                char::from(special).into()
            }
            _ => self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_').into(),
        }
    }

    /// Reads `((...))`, unless the parentheses are those of two subshells.
    pub(super) fn arithmetic(&mut self) -> Option<Expansion> {
        let inside = self.rest().strip_prefix("((")?;
        let length =
            closing_parenthesis(inside).filter(|&length| inside[length..].starts_with("))"))?;
        self.at += length + 4;
        let expression = self.embedded(&inside[..length], |reader| reader.word(Context::Heredoc));
        Some(expression.map_or(Expansion::Unreadable, Expansion::Arithmetic))
    }

    fn backticks(&mut self, context: Context) -> Option<Part> {
        let start = self.at;
        self.at += 1;
        let inner = if context == Context::DoubleQuotes { context } else { Context::Heredoc };
        let mut script = String::new();
        let mut characters = self.until_unescaped(b'`')?.chars().peekable();
        while let Some(character) = characters.next() {
            script.push(
                characters
                    .next_if(|&next| character == '\\' && inner.escapes(next))
                    .unwrap_or(character),
            );
        }
        let kind = self
            .embedded(&script, |reader| reader.script(false))
            .map_or(Expansion::Unreadable, Expansion::Command);
        Some(self.expansion_since(start, kind, context.is_quoted()))
    }

    fn until_unescaped(&mut self, end: u8) -> Option<&str> {
        let rest = self.rest();
        let mut escaped = false;
        let length = rest.bytes().position(|byte| {
            let found = byte == end && !escaped;
            escaped = byte == b'\\' && !escaped;
            found
        })?;
        self.at += length + 1;
        Some(&rest[..length])
    }

    fn array(&mut self) -> Option<Part> {
        self.at += 1;
        self.descend()?;
        let mut elements = Vec::new();
        while !self.eat(")") {
            self.count_token()?;
            let start = self.at;
            self.skip_blanks_and_comment();
            if !self.eat("\n") && self.at == start {
                elements.push(self.word(Context::Command).filter(|word| !word.is_empty())?);
            }
        }
        self.depth -= 1;
        Some(Part::Array(elements))
    }
}

fn closing_parenthesis(text: &str) -> Option<usize> {
    let mut open = 1;
    text.bytes().take(limits::ARITHMETIC_BYTES).position(|byte| {
        open += i32::from(byte == b'(') - i32::from(byte == b')');
        open == 0
    })
}

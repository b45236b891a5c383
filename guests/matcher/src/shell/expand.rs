//! Expands words: braces, tildes, variables and substitutions.

use std::rc::Rc;

use super::Shell;
use super::braces::{self, Atom};
use super::fields::Fields;
use super::pattern::Pattern;
use super::state::Value;
use crate::argument::{Argument, UNKNOWN};
use crate::limits;
use crate::syntax::{Expansion, Part, Word};

fn scalar(text: &str) -> Value {
    Rc::new([Argument::new(text)])
}

impl Shell {
    pub(super) fn expand_all(&mut self, words: &[Word]) -> Vec<Argument> {
        words.iter().flat_map(|word| self.expand(word)).collect()
    }

    pub(super) fn expand(&mut self, word: &[Part]) -> Vec<Argument> {
        let mut fields = Fields::new(self.state.no_glob, self.state.globstar);
        if self.work_left > 0 && braces::has_braces(word) {
            let mut work = 0;
            let words = braces::expand(word, &mut work);
            self.spend(work * 16);
            let Some(words) = words else {
                self.mark_opaque();
                return vec![Argument::unknown()];
            };
            for atoms in words {
                self.push_atoms(&atoms, &mut fields, true);
                fields.end_field();
            }
        } else {
            self.push_atoms(&word.iter().map(Atom::of).collect::<Vec<_>>(), &mut fields, true);
        }
        fields.finish()
    }

    /// Expands as the right side of an assignment is: to one value, with no splitting or matching.
    pub(super) fn expand_whole(&mut self, word: &[Part]) -> Argument {
        self.expand_after("", word, true)
    }

    pub(super) fn expand_pattern(&mut self, word: &[Part]) -> Argument {
        self.expand_after("", word, false)
    }

    /// Expands the bare text `head` and then `rest` to one value.
    pub(super) fn expand_after(&mut self, head: &str, rest: &[Part], no_glob: bool) -> Argument {
        let head = Some(Atom::Bare(head.into())).filter(|_| !head.is_empty());
        let mut fields = Fields::new(no_glob, false);
        self.push_atoms(
            &head.into_iter().chain(rest.iter().map(Atom::of)).collect::<Vec<_>>(),
            &mut fields,
            false,
        );
        fields.finish().pop().unwrap_or_default()
    }

    fn push_atoms(&mut self, atoms: &[Atom], fields: &mut Fields, splits: bool) {
        for (index, atom) in atoms.iter().enumerate() {
            let length = match atom {
                // Bare text is searched several times, for braces, tildes and wildcards.
                Atom::Bare(text) => 4 * text.len(),
                Atom::Other(Part::Quoted(text)) => text.len(),
                Atom::Other(_) => 0,
            };
            if !self.spend(limits::STEP + length) {
                return fields.push_unknown("");
            }
            match atom {
                Atom::Bare(text) if index == 0 => {
                    self.push_with_tilde(text, atoms.len() == 1, fields)
                }
                Atom::Bare(text) => fields.push(text, false),
                Atom::Other(Part::Bare(text) | Part::Quoted(text)) => fields.push(text, true),
                Atom::Other(Part::Array(_)) => fields.push_unknown("(...)"),
                Atom::Other(Part::Expansion { kind, quoted, source }) => {
                    let value = self.evaluate(kind);
                    self.push_value(value, *quoted, splits, source.text(), fields);
                }
            }
        }
    }

    /// A tilde is expanded at the start of a word, and after `name=`, as in `dd of=~/x`.
    fn push_with_tilde(&mut self, text: &str, is_whole_word: bool, fields: &mut Fields) {
        let start = text
            .split_once('=')
            .filter(|(name, _)| is_name(name))
            .map_or(0, |(name, _)| name.len() + 1);
        let (before, tilde) = text.split_at(start);
        let (prefix, rest) = tilde.split_at(tilde.find('/').unwrap_or(tilde.len()));
        if !prefix.starts_with('~') || (rest.is_empty() && !is_whole_word) {
            return fields.push(text, false);
        }
        let value = match prefix {
            "~" => self.state.value("HOME"),
            "~+" => self.state.value("PWD"),
            "~-" => self.state.value("OLDPWD"),
            _ => None,
        };
        fields.push(before, true);
        self.push_value(value, true, false, prefix, fields);
        fields.push(rest, false);
    }

    fn push_value(
        &mut self,
        value: Option<Value>,
        quoted: bool,
        splits: bool,
        source: &str,
        fields: &mut Fields,
    ) {
        let splits_text = splits && !quoted;
        let value = value.filter(|_| !splits_text || self.state.variable("IFS").is_none());
        for (index, element) in
            value.as_deref().unwrap_or(&[Argument::unknown()]).iter().enumerate()
        {
            match (index, splits) {
                (0, _) => {}
                (_, true) => fields.end_field(),
                (_, false) => fields.push(" ", true),
            }
            if !self.spend(limits::STEP + element.text.len()) {
                return fields.push_unknown("");
            } else if let Some(glob) = &element.glob {
                fields.push_matches(&element.text, glob, source);
            } else if element.text.contains(UNKNOWN) {
                let affordable = self.spend(source.len());
                fields.push_unknown(if affordable { source } else { "" });
            } else if splits_text {
                self.push_split(&element.text, fields);
            } else {
                fields.push(&element.text, quoted);
            }
        }
    }

    fn push_split(&mut self, text: &str, fields: &mut Fields) {
        for (index, piece) in text.split([' ', '\t', '\n']).enumerate() {
            if index > 0 {
                fields.end_field();
            }
            if !self.spend(limits::STEP) {
                return fields.push_unknown("");
            } else if !piece.is_empty() {
                fields.push(piece, false);
            }
        }
    }

    fn evaluate(&mut self, expansion: &Expansion) -> Option<Value> {
        match expansion {
            Expansion::Parameter { name, modifier } => {
                self.depth += 1;
                let value = self.parameter(name, modifier);
                self.depth -= 1;
                value
            }
            Expansion::Command(script) => Some(scalar(self.capture(script).trim_end_matches('\n'))),
            Expansion::Process(script) => {
                self.capture(script);
                Some(scalar("/dev/fd/63"))
            }
            Expansion::Arithmetic(expression) => {
                self.depth += 1;
                let expression = self.expand_whole(expression).text;
                self.depth -= 1;
                if expression.contains('=')
                    || expression.contains("++")
                    || expression.contains("--")
                {
                    self.forget_names_in(&expression);
                }
                None
            }
            Expansion::Unreadable => {
                self.mark_opaque();
                None
            }
        }
    }

    pub(super) fn forget_names_in(&mut self, text: &str) {
        for name in
            text.split(|character: char| !character.is_ascii_alphanumeric() && character != '_')
        {
            if self.spend(limits::STEP) {
                self.state.forget(name);
            }
        }
    }

    fn parameter(&mut self, name: &str, modifier: &[Part]) -> Option<Value> {
        self.spend(name.len());
        let value = self.state.value(name);
        let element = |index: usize| {
            Some(Value::from([value.as_ref()?.get(index).cloned().unwrap_or_default()]))
        };
        let (head, rest) = match modifier {
            [] if name == "@" => return value,
            [] if name == "*" => return value.filter(|value| value.len() < 2),
            [] => return element(0),
            [Part::Bare(head), rest @ ..] => (head.as_str(), rest),
            rest => ("", rest),
        };
        if let ([], Some(index)) =
            (rest, head.strip_prefix('[').and_then(|head| head.strip_suffix(']')))
        {
            return if index == "@" { value } else { element(index.parse().ok()?) };
        }
        let operators = [":-", ":?", "%%", "##", "%", "#"];
        let operator =
            operators.into_iter().find(|operator| head.starts_with(operator)).unwrap_or_default();
        let current = element(0).filter(|value| value[0].is_known() && name != "@");
        let is_empty = current.as_ref().map(|value| value[0].text.is_empty());
        if operator.starts_with(':') && is_empty == Some(false) {
            return current;
        }
        let operand = self.expand_after(&head[operator.len()..], rest, operator.starts_with(':'));
        if head.starts_with(":=") || head.starts_with('=') {
            self.state.forget(name);
        }
        let current = current?;
        self.spend(current[0].text.len());
        let text = current[0].literal()?;
        match operator {
            ":-" => Some(Rc::new([operand])),
            "%" | "%%" => {
                Some(scalar(Pattern::new(&operand)?.strip_suffix(text, operator == "%%")))
            }
            "#" | "##" => {
                Some(scalar(Pattern::new(&operand)?.strip_prefix(text, operator == "##")))
            }
            _ => None,
        }
    }
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.len() < 256
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

//! Brace expansion: `a{b,c}` and `{1..3}`.

use crate::limits;
use crate::syntax::Part;

const MOST_ATOMS: usize = 256;
const MOST_WORK: usize = 32 * limits::BRACE_WORDS;

/// A stretch of a word. Bare text is cut so that each brace and comma is an atom of its own.
#[derive(Clone)]
pub enum Atom<'a> {
    Bare(std::borrow::Cow<'a, str>),
    Other(&'a Part),
}

impl<'a> Atom<'a> {
    pub fn of(part: &'a Part) -> Self {
        match part {
            Part::Bare(text) => Self::Bare(text.into()),
            other => Self::Other(other),
        }
    }

    fn bare(&self) -> &str {
        match self {
            Self::Bare(text) => text,
            Self::Other(_) => "",
        }
    }
}

pub fn has_braces(word: &[Part]) -> bool {
    word.iter().any(|part| matches!(part, Part::Bare(text) if text.contains('{')))
}

/// The words that `word` makes, unless they are too many. `work` grows by the atoms handled.
pub fn expand<'a>(word: &'a [Part], work: &mut usize) -> Option<Vec<Vec<Atom<'a>>>> {
    let mut atoms = Vec::new();
    for part in word {
        let Part::Bare(text) = part else {
            *work += 1;
            atoms.push(Atom::Other(part));
            continue;
        };
        *work += text.len();
        for piece in text.split_inclusive(['{', ',', '}']).take(MOST_ATOMS + 1) {
            let (text, mark) = piece.split_at(piece.trim_end_matches(['{', ',', '}']).len());
            atoms.extend(
                [text, mark]
                    .into_iter()
                    .filter(|text| !text.is_empty())
                    .map(|text| Atom::Bare(text.into())),
            );
        }
    }
    let (mut words, mut pending) = (Vec::new(), vec![atoms]);
    while let Some(atoms) = pending.pop() {
        if atoms.len() > MOST_ATOMS || words.len() + pending.len() >= limits::BRACE_WORDS {
            return None;
        }
        let group = (0..atoms.len()).filter(|&at| atoms[at].bare() == "{").find_map(|open| {
            *work += atoms.len();
            Some((open, alternatives(&atoms[open + 1..])?))
        });
        match group {
            Some((open, (choices, length))) => {
                *work += choices.len() * atoms.len();
                let (before, after) = (&atoms[..open], &atoms[open + length + 2..]);
                pending.extend(choices.iter().rev().map(|choice| [before, choice, after].concat()));
            }
            None => words.push(atoms),
        }
        if *work > MOST_WORK {
            return None;
        }
    }
    Some(words)
}

/// The choices of the group that begins at `atoms`, and its length without the closing brace.
fn alternatives<'a>(atoms: &[Atom<'a>]) -> Option<(Vec<Vec<Atom<'a>>>, usize)> {
    let (mut choices, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, atom) in atoms.iter().enumerate() {
        match (atom.bare(), depth) {
            ("}", 0) if choices.is_empty() => return Some((sequence(&atoms[..at])?, at)),
            (mark @ ("," | "}"), 0) => {
                choices.push(atoms[start..at].to_vec());
                start = at + 1;
                if mark == "}" {
                    return Some((choices, at));
                }
            }
            ("{", _) => depth += 1,
            ("}", _) => depth -= 1,
            _ => {}
        }
    }
    None
}

fn sequence<'a>(group: &[Atom]) -> Option<Vec<Vec<Atom<'a>>>> {
    let [Atom::Bare(text)] = group else { return None };
    let (first, rest) = Some(text).filter(|text| text.len() < 32)?.split_once("..")?;
    let (last, step) = rest.split_once("..").unwrap_or((rest, "1"));
    let step = step.parse::<i32>().ok()?.unsigned_abs().max(1);
    let letter = |end: &str| {
        end.parse::<char>().ok().filter(char::is_ascii_alphabetic).map(|letter| letter as i32)
    };
    let letters = letter(first).zip(letter(last));
    let (from, to) = letters.or_else(|| first.parse().ok().zip(last.parse().ok()))?;
    let is_padded = |end: &str| end.len() > 1 && end.trim_start_matches('-').starts_with('0');
    let width = if is_padded(first) || is_padded(last) { first.len().max(last.len()) } else { 0 };
    let item = |index: u32| {
        let number = i64::from(from) + i64::from(index * step) * if to < from { -1 } else { 1 };
        let text = if letters.is_some() {
            char::from(number as u8).into()
        } else {
            format!("{number:0width$}")
        };
        vec![Atom::Bare(text.into())]
    };
    Some((0..=from.abs_diff(to) / step).take(limits::BRACE_WORDS + 1).map(item).collect())
}

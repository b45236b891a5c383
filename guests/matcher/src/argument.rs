//! Expanded words. What only the running shell would know is held in them as a stand-in character.

/// The stand-ins are Unicode noncharacters, which are reserved for such internal use.
pub const UNKNOWN: char = '\u{fdd0}';
pub const HOME: char = '\u{fdd1}';
/// The directory in which the line starts.
pub const START: char = '\u{fdd2}';
/// The top of the working tree that holds [`START`].
pub const TOP: char = '\u{fdd3}';

pub fn has_stand_in(text: &str) -> bool {
    !text.is_ascii() && text.contains([UNKNOWN, HOME, START, TOP])
}

#[derive(Clone, Default, PartialEq)]
pub struct Argument {
    pub text: String,
    /// The text as a pattern, if the shell would match it against files.
    pub glob: Option<String>,
    /// The text with each unknown part as it was written.
    pub written: Option<String>,
}

impl Argument {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), glob: None, written: None }
    }

    pub fn unknown() -> Self {
        Self::new(UNKNOWN)
    }

    pub fn is_known(&self) -> bool {
        self.text.is_ascii() || !self.text.contains([UNKNOWN, TOP])
    }

    /// The text, if it is exactly what the program would get.
    pub fn literal(&self) -> Option<&str> {
        (self.glob.is_none() && !has_stand_in(&self.text)).then_some(&self.text)
    }

    /// The text, if it names one place: a literal, or a path from a known directory.
    pub fn place(&self) -> String {
        if self.glob.is_some() { UNKNOWN.into() } else { self.text.clone() }
    }

    pub fn shown(&self) -> String {
        let text = self.written.as_ref().unwrap_or(&self.text);
        if !has_stand_in(text) {
            return text.clone();
        }
        let visible = |character| match character {
            HOME => '~',
            START => '.',
            UNKNOWN | TOP => '?',
            other => other,
        };
        text.chars().map(visible).collect()
    }

    pub fn with_suffix(&self, suffix: &str) -> Self {
        let glob = self.glob.as_ref().map(|glob| glob.clone() + &escape_glob(suffix));
        Self { text: self.text.clone() + suffix, glob, written: None }
    }
}

pub fn escape_glob(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '*' | '?' | '[' | ']' => escaped.extend(['[', character, ']']),
            _ => escaped.push(character),
        }
    }
    escaped
}

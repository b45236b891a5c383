//! Puts other people's text into sentences and commands, where it must stay text.

use svs_sdk::policy::Peer;

const PATH_WIDTH: usize = 60;
const TITLE_WIDTH: usize = 50;
const MOST_NAMED_FILES: usize = 3;

/// Length as the clients count it, in UTF-16 units.
pub fn width(text: &str) -> usize {
    text.encode_utf16().count()
}

/// Whether `character` would end a line or a code span, or reorder the text around it.
pub fn is_disruptive(character: char) -> bool {
    character.is_control()
        || matches!(character, '`' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A long path keeps its end, where the file's name is.
pub fn path(path: &str) -> String {
    let (kept, cut) = fit(path.chars().rev(), PATH_WIDTH);
    format!("\"{cut}{}\"", kept.into_iter().rev().collect::<String>())
}

/// A title, a branch or an id.
pub fn label(text: &str) -> String {
    let (kept, cut) = fit(text.chars(), TITLE_WIDTH);
    format!("\"{}{cut}\"", kept.concat())
}

/// As many characters as fit, each made safe between quotes, and the mark for any left out.
fn fit(characters: impl Iterator<Item = char>, most: usize) -> (Vec<String>, &'static str) {
    let mut kept = Vec::new();
    let mut used = 0;
    for character in characters {
        let safe = match character {
            '"' | '\\' => format!("\\{character}"),
            '`' => "'".into(),
            _ if is_disruptive(character) => " ".into(),
            _ => character.into(),
        };
        used += width(&safe);
        if used > most {
            return (kept, "…");
        }
        kept.push(safe);
    }
    (kept, "")
}

/// The first few paths. The rest are not counted, so that the text stays the same as they change.
pub fn paths<'a>(mut paths: impl Iterator<Item = &'a str>) -> String {
    let named: Vec<_> = paths.by_ref().take(MOST_NAMED_FILES).map(path).collect();
    named.join(", ") + if paths.next().is_some() { " and more" } else { "" }
}

/// The short id, bare if it is a plain word.
pub fn id(peer: &Peer) -> String {
    let id = &peer.short_id;
    if shell_word(id).as_ref() == Some(id) { id.clone() } else { label(id) }
}

/// The short id, and the title if there is one.
pub fn titled(peer: &Peer) -> String {
    match peer.title.trim() {
        "" => id(peer),
        title => format!("{} ({})", id(peer), label(title)),
    }
}

/// None if the word cannot be shown in a one-line code span.
pub fn shell_word(word: &str) -> Option<String> {
    let quoted = shlex::try_quote(word).ok()?;
    (!word.contains(is_disruptive)).then(|| quoted.into_owned())
}

pub fn duration(milliseconds: u64) -> String {
    match milliseconds.div_ceil(1000) {
        seconds @ ..120 => format!("{seconds} s"),
        seconds => format!("{} min", seconds.div_ceil(60)),
    }
}

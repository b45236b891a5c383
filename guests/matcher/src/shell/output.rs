//! What the few commands print that scripts use to make messages, paths and other scripts.

use super::Shell;
use crate::argument::{Argument, START, TOP, has_stand_in};
use crate::paths;
use crate::syntax::decode_escapes;

impl Shell {
    pub(super) fn print_output_of(&mut self, name: &str, arguments: &[Argument]) {
        let reads_input =
            name == "tee" || (name == "cat" && arguments.iter().all(|file| file.text == "-"));
        let input = if reads_input { self.input.take() } else { None };
        if self.output.is_none() {
            return;
        }
        let words: Vec<_> = arguments.iter().map(Argument::place).collect();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let printed = match (name, words.as_slice()) {
            ("echo", _) => Some(echo(&words)),
            ("printf", ["--", format, values @ ..] | [format, values @ ..]) => {
                printf(format, values, self.work_left)
            }
            ("pwd", _) => Some(format!("{}\n", self.state.directory)),
            ("basename", [path]) if !has_stand_in(path) => {
                Some(format!("{}\n", paths::base_name(path)))
            }
            ("dirname", [path]) if !has_stand_in(path) => {
                Some(format!("{}\n", directory_name(path)))
            }
            ("git", ["rev-parse", "--show-toplevel"])
                if self.state.directory.chars().eq([START]) =>
            {
                Some(format!("{TOP}\n"))
            }
            _ => input,
        };
        match printed.filter(|text| self.spend(text.len())) {
            Some(text) => self.output.get_or_insert_default().push_str(&text),
            None => self.print_unknown(),
        }
    }
}

fn directory_name(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit_once('/') {
        Some(("", _)) => "/",
        Some((parent, _)) => parent,
        None if path.starts_with('/') => "/",
        None => ".",
    }
}

fn echo(words: &[&str]) -> String {
    let is_option = |word: &str| {
        word.len() > 1
            && word
                .strip_prefix('-')
                .is_some_and(|flags| flags.chars().all(|flag| "neE".contains(flag)))
    };
    let (options, words) = words.split_at(words.iter().take_while(|word| is_option(word)).count());
    let (flags, text) = (options.concat(), words.join(" "));
    let text = if flags.rfind('e') > flags.rfind('E') { decode_escapes(&text) } else { text };
    if flags.contains('n') { text } else { text + "\n" }
}

/// Knows only `%s` and `%%`.
fn printf(format: &str, values: &[&str], most_bytes: usize) -> Option<String> {
    let format = decode_escapes(format);
    let mut values = values.iter();
    let mut printed = String::new();
    loop {
        let left = values.len();
        let mut characters = format.chars();
        while let Some(character) = characters.next() {
            match (character == '%').then(|| characters.next()) {
                None | Some(Some('%')) => printed.push(character),
                Some(Some('s')) => printed.push_str(values.next().unwrap_or(&"")),
                Some(_) => return None,
            }
        }
        if values.len() == 0 || values.len() == left || printed.len() > most_bytes {
            return Some(printed);
        }
    }
}

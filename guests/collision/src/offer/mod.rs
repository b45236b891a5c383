//! Commands that do what a refused one would have done, but spare the peers' files.
//! Where it is not sure that one works and harms nothing more, none is offered.

mod absorb;
mod discard;
mod pathspec;

use crate::{context::Context, table::Conflict, text};
use svs_sdk::policy::shell::Script;
use svs_sdk::policy::{Action, Hit, Place};

/// A command with more words than this is no help to its reader.
const MOST_WORDS: usize = 60;

/// Replacements for the command behind the gravest conflict, best first.
pub fn all(
    script: &Script,
    refused: &[Conflict],
    hits: &[Hit],
    context: &dyn Context,
) -> Vec<String> {
    let hit = refused[0].hit;
    let Some(index) = hit.effect.map(|index| index as usize) else { return Vec::new() };
    let offers = script.effects.get(index).and_then(|effect| match effect.action {
        Action::Absorb => absorb::offers(script, index, refused, context),
        Action::Discard => {
            let hits = hits.iter().filter(|other| other.effect == hit.effect);
            discard::offer(effect, hits, refused, context).map(|command| vec![command])
        }
        Action::Edit | Action::Replace => None,
    });
    offers.unwrap_or_default()
}

/// Where a git command runs. The offer starts where the refused line would have.
struct Git {
    /// For `-C`.
    directory: String,
    place: Place,
}

impl Git {
    fn at(directory: &str, context: &dyn Context) -> Option<Self> {
        let place = context.locate(directory)?;
        // Quoting would keep the shell from expanding a tilde.
        let directory =
            if directory.starts_with('~') { absolute(&place) } else { directory.into() };
        Some(Self { directory, place })
    }

    fn command(&self, arguments: &[&str], pathspecs: &[String]) -> Option<String> {
        let mut words = vec!["git"];
        if self.directory != "." {
            words.extend(["-C", &self.directory]);
        }
        words.extend(arguments);
        command(&words, pathspecs)
    }
}

fn command(words: &[&str], paths: &[String]) -> Option<String> {
    if paths.len() > MOST_WORDS {
        return None;
    }
    let separator = (!paths.is_empty()).then_some("--");
    let words = words.iter().copied().chain(separator).chain(paths.iter().map(String::as_str));
    Some(words.map(text::shell_word).collect::<Option<Vec<_>>>()?.join(" "))
}

fn absolute(place: &Place) -> String {
    format!("{}/{}", place.checkout, place.path)
}

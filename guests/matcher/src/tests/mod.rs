//! Most cases are a line and a short rendering of what it does.

mod files;
mod git;
mod limits;
mod mutation;
mod operations;
mod shell;

use svs_sdk::matcher::{Effect, GitState, IndexChange, Placement, Target, Word};

use crate::analyse;

/// Reports every case that differs, not only the first.
fn compare(cases: &[(&str, &str)], render: impl Fn(&str) -> String) {
    let differs = |(line, expected): &(&str, &str)| {
        let found = render(line);
        (found != *expected).then(|| format!("{line}\n  expected: {expected}\n  found:    {found}"))
    };
    let failures: Vec<_> = cases.iter().filter_map(differs).collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

fn check(cases: &[(&str, &str)]) {
    compare(cases, effects);
}

/// The effects, joined by `; `, and last a `?` if the line is opaque.
fn effects(line: &str) -> String {
    let script = analyse(line);
    script
        .effects
        .iter()
        .map(effect)
        .chain(script.opaque.then(|| "?".into()))
        .collect::<Vec<_>>()
        .join("; ")
}

fn effect(effect: &Effect) -> String {
    let flag = |name: &str, set: bool| set.then(|| name.to_owned());
    let named =
        |name: &str, value: &Option<String>| value.as_ref().map(|value| format!("{name}={value}"));
    let mut parts =
        vec![Some(format!("{:?}", effect.action).replace("Action::", "").to_lowercase())];
    match &effect.target {
        Target::Files(files) => parts.extend([flag("-r", files.recursive), words(&files.paths)]),
        Target::Copies(copies) => {
            let placement = match copies.placement {
                Placement::IntoDirectory => "into",
                Placement::AsNamed => "as",
                Placement::WhicheverExists => "to",
            };
            parts.extend([
                flag("-r", copies.recursive),
                flag("-n", !copies.overwrites),
                words(&copies.sources),
            ]);
            parts
                .extend([Some(placement.into()), words(std::slice::from_ref(&copies.destination))]);
        }
        Target::Tracked(tracked) => parts.extend([
            states(tracked.states),
            words(&tracked.pathspecs),
            named("source", &tracked.source),
            named("during", &tracked.during),
            named("unless", &tracked.unless_revision),
        ]),
        Target::Cleaned(cleaned) => {
            parts =
                vec![Some("clean".into()), states(cleaned.states), flag("-d", cleaned.directories)];
            parts.extend(cleaned.excludes.iter().map(|pattern| Some(format!("-e{pattern}"))));
            parts.push(flag("-ff", cleaned.repositories));
            parts.push(words(&cleaned.pathspecs));
        }
        Target::Indexed(indexed) => {
            let (name, source) = match &indexed.change {
                IndexChange::Unstage(source) => ("unstage", source),
                IndexChange::Untrack => ("untrack", &None),
                IndexChange::Intend => ("intend", &None),
            };
            parts = vec![Some(name.into()), words(&indexed.pathspecs), named("source", source)];
        }
    }
    parts.push((effect.directory != ".").then(|| format!("@{}", effect.directory)));
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// Joined by commas, with each glob in angle brackets.
fn words(words: &[Word]) -> Option<String> {
    let word = |word: &Word| if word.glob { format!("<{}>", word.text) } else { word.text.clone() };
    (!words.is_empty()).then(|| words.iter().map(word).collect::<Vec<_>>().join(","))
}

/// Clean, staged, modified (unstaged), new (untracked) and ignored, by their initials.
fn states(states: GitState) -> Option<String> {
    let all = [
        GitState::CLEAN,
        GitState::STAGED,
        GitState::UNSTAGED,
        GitState::UNTRACKED,
        GitState::IGNORED,
    ];
    let initials =
        all.into_iter().zip("CSMNI".chars()).filter(|(state, _)| states.contains(*state));
    Some(format!("[{}]", initials.map(|(_, initial)| initial).collect::<String>()))
}

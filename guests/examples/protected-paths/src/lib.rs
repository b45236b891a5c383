//! Keeps agents from changing certain files, by edit tool, shell or git.

use svs_sdk::policy::{Globs, Request, Verdict, ask, changes, deny, pass, texts};

svs_sdk::policy!(check, on: BEFORE_CHANGE, settings: { "paths": Texts });

const DEFAULT_PATHS: [&str; 5] = [".env", ".env.local", ".env.*.local", "*.pem", "*.key"];

fn check(_: &Request) -> Verdict {
    let paths = texts("paths").unwrap_or_else(|| DEFAULT_PATHS.map(String::from).into());
    let protected = match Globs::new(&paths) {
        Ok(globs) => globs,
        Err(mistake) => return ask(format!("Fix the protected paths in svs.toml: {mistake}")),
    };
    match changes().iter().find(|change| protected.covers(&change.place.path)) {
        Some(change) => deny(format!(
            "{:?} is protected in this project. Leave it out, or ask the user to change it.",
            change.place.path
        )),
        None => pass(),
    }
}

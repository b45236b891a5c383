//! A policy is one rule: write one function and name it in [`policy!`](crate::policy!).

#[doc(hidden)]
pub mod bindings {
    wit_bindgen::generate!({
        world: "policy",
        pub_export_macro: true,
        export_macro_name: "export_policy",
        default_bindings_module: "svs_sdk::policy::bindings",
        additional_derives: [PartialEq],
    });
}

pub use bindings::svs::hook::common::{Action, EventKind, ToolKind};
pub use bindings::svs::hook::context::{
    Change, ChangedFile, Contact, HeldFile, Hit, Holding, Peer, Place, Relation, Setting, WorkTree,
    branch, changes, command_line, get_script as script, get_setting as setting,
    get_work_tree as work_tree, head_author, held_files, hits, locate, peers, raw_input, tell,
    wait_for, written_text,
};
pub use bindings::svs::hook::{logging::log, shell};
pub use bindings::{Request, SettingKind, Tool, Topics, Verdict};

/// No objection.
pub fn pass() -> Verdict {
    Verdict::Pass
}

/// The call goes on, and the user and the model read `text`.
pub fn note(text: impl Into<String>) -> Verdict {
    Verdict::Note(text.into())
}

/// The user decides. Where the client cannot ask, this is a denial.
pub fn ask(reason: impl Into<String>) -> Verdict {
    Verdict::Ask(reason.into())
}

/// The call does not run, and the agent reads `reason`.
pub fn deny(reason: impl Into<String>) -> Verdict {
    Verdict::Deny(reason.into())
}

/// A setting that was declared as `Texts`, if `svs.toml` gives it.
pub fn texts(key: &str) -> Option<Vec<String>> {
    match setting(key)? {
        Setting::Texts(texts) => Some(texts),
        _ => None,
    }
}

/// Path patterns that read like the lines of a `.gitignore`.
///
/// A bare name matches at any depth, and a pattern with a `/` in it starts at the checkout's root.
/// A folder covers all that is below it. `!` makes an exception, and the last match decides.
pub struct Globs(Vec<Glob>);

struct Glob {
    pattern: glob::Pattern,
    exception: bool,
    folders_only: bool,
}

impl Globs {
    /// The error is a sentence that names the pattern at fault.
    pub fn new(patterns: &[impl AsRef<str>]) -> Result<Self, String> {
        patterns.iter().map(|text| Glob::new(text.as_ref())).collect::<Result<_, _>>().map(Self)
    }

    /// Whether they cover `path`, as a [`Place`] gives it.
    pub fn covers(&self, path: &str) -> bool {
        self.0.iter().rfind(|glob| glob.covers(path)).is_some_and(|glob| !glob.exception)
    }
}

impl Glob {
    fn new(text: &str) -> Result<Self, String> {
        let line = text.trim();
        let body = line.strip_prefix('!').unwrap_or(line);
        let name = body.trim_end_matches('/');
        let depth = if name.contains('/') || name.is_empty() { "" } else { "**/" };
        let name = name.trim_start_matches("./").trim_start_matches('/');
        let pattern = glob::Pattern::new(&format!("{depth}{name}"))
            .map_err(|_| format!("{text:?} has an unclosed [ or a misplaced **."))?;
        Ok(Self { pattern, exception: line.starts_with('!'), folders_only: body.ends_with('/') })
    }

    fn covers(&self, path: &str) -> bool {
        let options =
            glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        let file = (!self.folders_only && !path.is_empty()).then_some(path);
        folders.chain(file).any(|name| self.pattern.matches_with(name, options))
    }
}

/// Exports a `fn(&Request) -> Verdict`, with the topics on which it runs and the settings it reads.
///
/// ```ignore
/// svs_sdk::policy!(check, on: BEFORE_EDIT | BEFORE_SHELL, settings: { "paths": Texts });
/// ```
#[macro_export]
macro_rules! policy {
    ($check:path, on: $($topic:ident)|+ $(, settings: { $($key:literal: $kind:ident),* $(,)? })? $(,)?) => {
        // Natively nothing is exported, but the crate still compiles for its unit tests.
        const _: fn(&$crate::policy::Request) -> $crate::policy::Verdict = $check;
        #[cfg(target_arch = "wasm32")]
        const _: () = {
            use $crate::policy::bindings;
            struct Exported;
            impl bindings::Guest for Exported {
                fn declare() -> bindings::Declaration {
                    bindings::Declaration {
                        topics: $(bindings::Topics::$topic)|+,
                        settings: vec![$($(($key.into(), bindings::SettingKind::$kind)),*)?],
                        extra: Vec::new(),
                    }
                }
                fn check(request: bindings::Request) -> bindings::Verdict {
                    $crate::log_panics($crate::policy::log);
                    $check(&request)
                }
            }
            bindings::export_policy!(Exported);
        };
    };
}

#[cfg(test)]
mod tests {
    use super::Globs;

    #[test]
    fn globs_read_like_a_gitignore() {
        for (patterns, covered, spared) in [
            (".env", ".env a/b/.env .env/x", ".envrc a.env"),
            ("*.pem", "a.pem .pem x/.a.pem", "a.pem.txt"),
            ("/keys", "keys keys/a/b", "a/keys"),
            ("./keys", "keys/a", "a/keys"),
            ("keys/", "keys/a a/keys/b", "keys"),
            ("docs/*.md", "docs/a.md", "docs/a/b.md x/docs/a.md"),
            ("docs/**", "docs/a docs/a/b", "docs2/a"),
            ("a/**/b", "a/b a/x/y/b/c", "b"),
            (".env* !.env.example", ".env.local", ".env.example a/.env.example"),
            ("", "", "a a/b"),
        ] {
            let globs = Globs::new(&patterns.split(' ').collect::<Vec<_>>()).unwrap();
            assert!(covered.split_whitespace().all(|path| globs.covers(path)), "{patterns}");
            assert!(!spared.split_whitespace().any(|path| globs.covers(path)), "{patterns}");
        }
    }

    #[test]
    fn the_root_itself_is_never_covered() {
        assert!(!Globs::new(&["", "*", "**"]).unwrap().covers(""));
    }

    #[test]
    fn a_bad_pattern_is_named() {
        assert!(Globs::new(&["ok", "a["]).err().unwrap().starts_with("\"a[\" has an unclosed"));
    }
}

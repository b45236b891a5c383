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

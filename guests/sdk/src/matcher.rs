//! A matcher reads shell command lines: write one function and name it in [`matcher!`](crate::matcher!).

#[doc(hidden)]
pub mod bindings {
    wit_bindgen::generate!({
        world: "matcher",
        pub_export_macro: true,
        export_macro_name: "export_matcher",
        default_bindings_module: "svs_sdk::matcher::bindings",
        additional_derives: [PartialEq],
    });
}

pub use bindings::svs::hook::{logging::log, shell::*};

/// Exports a `fn(&str) -> Script`.
#[macro_export]
macro_rules! matcher {
    ($analyse:path) => {
        const _: fn(&str) -> $crate::matcher::Script = $analyse;
        #[cfg(target_arch = "wasm32")]
        const _: () = {
            struct Exported;
            impl $crate::matcher::bindings::Guest for Exported {
                fn analyse(line: String) -> $crate::matcher::Script {
                    $crate::log_panics($crate::matcher::log);
                    $analyse(&line)
                }
            }
            $crate::matcher::bindings::export_matcher!(Exported);
        };
    };
}

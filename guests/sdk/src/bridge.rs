//! A bridge speaks one client's hook protocol: implement [`Bridge`] and name it in [`bridge!`](crate::bridge!).

#[doc(hidden)]
#[allow(clippy::too_many_arguments, reason = "the canonical ABI flattens `outcome`")]
pub mod bindings {
    wit_bindgen::generate!({
        world: "bridge",
        pub_export_macro: true,
        export_macro_name: "export_bridge",
        default_bindings_module: "svs_sdk::bridge::bindings",
        additional_derives: [PartialEq],
    });
}

pub use bindings::svs::hook::common::{Action, EventKind, Extra, ToolKind};
pub use bindings::svs::hook::{events::*, logging::log};
pub use bindings::{Client, Decision, Decoded, Guest as Bridge, Outcome, Reply};

/// Exports a type that implements [`Bridge`].
#[macro_export]
macro_rules! bridge {
    ($bridge:ident) => {
        #[cfg(target_arch = "wasm32")]
        $crate::bridge::bindings::export_bridge!($bridge);
    };
}

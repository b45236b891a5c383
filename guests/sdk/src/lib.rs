//! Write svs-host guests in Rust. Each world has a module, behind a feature of its name.

#[cfg(feature = "bridge")]
pub mod bridge;
#[cfg(feature = "matcher")]
pub mod matcher;
#[cfg(feature = "policy")]
pub mod policy;

/// A trap carries no text, so a panic's message goes to the host's log first.
#[doc(hidden)]
pub fn log_panics(log: fn(&str)) {
    std::panic::set_hook(Box::new(move |panic| log(&panic.to_string())));
}

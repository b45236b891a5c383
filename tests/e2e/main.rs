//! The real clients against a scripted model, with nothing set up but by `svs-host init`.
//!
//! `tools/install-clients && cargo test --workspace --test e2e -- --ignored`

mod doctor;
mod guard;
mod harness;
mod peers;
mod registration;
#[allow(dead_code, unused_imports, reason = "most of it is for the tests that imitate a client")]
#[path = "../cli/support/mod.rs"]
mod support;

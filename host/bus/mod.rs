//! The state bus: what each session has shipped, in files that anyone can read. See `docs/bus.md`.

mod record;
mod tree;

pub use record::Record;
pub use tree::Bus;

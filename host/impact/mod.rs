//! What a call would do to real files, and whose work that would hit. It names facts; the policies judge them.

mod aim;
mod changes;
mod hits;
pub mod targets;
mod trial;
mod unborn;
mod witness;

pub use aim::{Aim, Origin, TOP};
pub use changes::{changes, claims};
pub use hits::{Hit, Impact};
pub use unborn::{forget_unborn, is_unborn};
pub use witness::{HeldFile, Witness};

//! A scratch home and project, and sessions that speak each client's dialect.

mod crowd;
mod disk;
mod guests;
mod scratch;
mod session;
mod sleeper;

pub use crowd::{LOCK_NOT_HAD, at_once, undisturbed};
pub use disk::files_below;
pub use guests::{POLICIES, guest};
pub use scratch::{Answer, BINARY, Scratch, fixture, time_ago};
pub use session::{CLIENTS, Client, Session};
pub use sleeper::Sleeper;

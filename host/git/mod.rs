//! What git knows. The common path reads a few of its files; anything more runs the program.

mod pathspec;
mod repository;
mod run;
mod status;

pub use pathspec::{Pathspecs, translate as translate_wildcards};
pub use repository::Repository;
pub use status::{FileStatus, Status};

//! What git knows. The common path reads a few of its files; anything more runs the program.

mod repository;
mod run;

pub use repository::Repository;

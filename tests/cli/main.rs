//! The real binary, driven as the clients and users drive it, in a cleared environment.

mod bus;
mod collisions;
mod config;
mod demo;
mod diagnostics;
mod doctor;
mod explain;
mod faults;
mod growth;
mod guard;
mod init;
mod least_input;
mod messages;
mod notices;
mod payloads;
mod peers;
mod policies;
mod races;
mod released;
mod sandbox;
mod sessions;
mod stress;
mod support;
mod test_policy;

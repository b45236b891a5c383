//! The real binary, driven as the clients and users drive it, in a cleared environment.

mod bus;
mod collisions;
mod config;
mod demo;
mod doctor;
mod explain;
mod init;
mod messages;
mod notices;
mod peers;
mod policies;
mod sandbox;
mod support;
mod test_policy;

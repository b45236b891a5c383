//! The real binary, driven as the clients and users drive it, in a cleared environment.

mod bus;
mod collisions;
mod config;
mod doctor;
mod explain;
mod init;
mod peers;
mod policies;
mod sandbox;
mod support;
mod test_policy;

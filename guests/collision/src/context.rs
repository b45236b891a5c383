//! What the rule asks the host. It is a trait so that the rule can be tested natively.

use svs_sdk::policy::{self, Hit, Peer, Place, WorkTree, shell::Script};

pub trait Context {
    fn shared(&self) -> Vec<String>;
    fn script(&self) -> Option<Script>;
    fn hits(&self) -> Vec<Hit>;
    fn peers(&self) -> Vec<Peer>;
    fn locate(&self, path: &str) -> Option<Place>;
    fn branch(&self, directory: &str) -> Option<String>;
    fn head_author(&self, directory: &str) -> Option<Peer>;
    /// Runs git, unless `hits` has done so for a git command.
    fn work_tree(&self, directory: &str) -> Option<WorkTree>;
}

pub struct Host;

impl Context for Host {
    fn shared(&self) -> Vec<String> {
        policy::texts("shared").unwrap_or_default()
    }

    fn script(&self) -> Option<Script> {
        policy::script()
    }

    fn hits(&self) -> Vec<Hit> {
        policy::hits()
    }

    fn peers(&self) -> Vec<Peer> {
        policy::peers()
    }

    fn locate(&self, path: &str) -> Option<Place> {
        policy::locate(path)
    }

    fn branch(&self, directory: &str) -> Option<String> {
        policy::branch(directory)
    }

    fn head_author(&self, directory: &str) -> Option<Peer> {
        policy::head_author(directory)
    }

    fn work_tree(&self, directory: &str) -> Option<WorkTree> {
        policy::work_tree(directory)
    }
}

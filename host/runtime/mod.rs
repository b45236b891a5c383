//! Finds, compiles, caches and runs guests. Built-ins take the same path as a team's files.

mod artifacts;
mod catalog;
mod engine;
mod guest;
mod index;
mod sandbox;
mod validate;
mod wasi;
pub mod wit;
mod worlds;

pub use catalog::{Catalog, Slot, has_extension, search};
pub use guest::{Guest, World};
pub use sandbox::{Fault, Usage};
pub use worlds::{Bridge, Context};

use crate::{environment::Environment, files::Dir, text};
use sandbox::Tenant;
use std::{
    collections::HashMap,
    sync::{Mutex, OnceLock},
};
use wasmtime::{
    Engine,
    component::{InstancePre, Linker},
};

pub struct Runtime {
    engine: Engine,
    /// Differs wherever compiled code would: by version, settings and processor.
    engine_key: String,
    cache: Option<Dir>,
    /// Why the cache could not be used or written. Guests still run, compiled afresh each time.
    cache_fault: OnceLock<String>,
    /// Built on first use, since each function that is offered costs time.
    linkers: [OnceLock<Linker<Tenant>>; 3],
    linked: Mutex<HashMap<(String, World), InstancePre<Tenant>>>,
}

impl Runtime {
    pub fn new(environment: &Environment) -> anyhow::Result<Self> {
        let engine = engine::new()?;
        let engine_key = text::fingerprint(engine.precompile_compatibility_hash());
        let mut runtime = Self {
            engine,
            engine_key,
            cache: None,
            cache_fault: OnceLock::new(),
            linkers: Default::default(),
            linked: Mutex::default(),
        };
        runtime.cache = runtime.caching(environment.cache_dir());
        Ok(runtime)
    }

    pub fn cache_fault(&self) -> Option<&str> {
        self.cache_fault.get().map(String::as_str)
    }

    /// Compiles a guest if need be, and checks that it fits its world.
    pub fn warm(&self, guest: &Guest) -> Result<(), Fault> {
        match guest.world {
            World::Bridge => self.bridge(guest, 0)?.describe().map(drop),
            World::Matcher => self.analyse(guest, "").0.map(drop),
            World::Policy => self.declare(guest).map(drop),
        }
    }

    fn caching<T>(&self, result: anyhow::Result<T>) -> Option<T> {
        result.inspect_err(|error| _ = self.cache_fault.set(format!("{error:#}"))).ok()
    }
}

//! The per-user cache of compiled guests.

use super::{Fault, Guest, Runtime, validate};
use crate::{
    clock::Time,
    files::{Lock, Stamp},
};
use anyhow::{Context, Result};
use std::{
    io::Write,
    time::{Duration, SystemTime},
};
use wasmtime::component::Component;

/// Whatever was written longer ago is removed, and made again if it is still needed.
const LONGEST_KEPT: Duration = Duration::from_secs(30 * 24 * 3600);
const MOST_BYTES: u64 = 512 << 20;

/// An artifact's modification time is set from its length. Any later write changes the time, so
/// damage shows without hashing the file in every hook.
fn seal(length: u64) -> Duration {
    Duration::from_secs(1_000_000_000 + length)
}

impl Runtime {
    pub(super) fn component(&self, guest: &Guest) -> Result<Component, Fault> {
        let name = format!("{}-{}.cwasm", guest.key, self.engine_key);
        if let Some(component) = self.cached(&name) {
            return Ok(component);
        }
        let bytes =
            guest.read_unchanged().map_err(|error| Fault::Unavailable(format!("{error:#}")))?;
        let lock_name = format!("{name}.lock");
        let _turn = self.wait_for_turn(&lock_name, bytes.len());
        let compiled = self.cached(&name).map_or_else(|| self.compile(&bytes, &name), Ok);
        self.cache.as_ref().map(|cache| cache.remove(&lock_name));
        compiled.map_err(|error| Fault::Invalid(format!("{error:#}")))
    }

    fn cached(&self, name: &str) -> Option<Component> {
        let cache = self.cache.as_ref()?;
        cache.stamp(name).filter(|file| file.modified_ns as u128 == seal(file.size).as_nanos())?;
        // SAFETY: this is native code, vouched for by its directory, which only this user can write
        // to. We never write to such a file in place.
        unsafe { Component::deserialize_file(&self.engine, cache.path().join(name)) }.ok()
    }

    /// One process compiles while the others wait, but not for ever on one that was stopped.
    fn wait_for_turn(&self, lock_name: &str, size: usize) -> Option<Lock> {
        let patience = Duration::from_secs(5) + Duration::from_micros(2 * size as u64);
        Lock::acquire(self.caching(self.cache.as_ref()?.ensure_file(lock_name))?, patience)
    }

    fn compile(&self, bytes: &[u8], name: &str) -> Result<Component> {
        let component = Component::from_binary(&self.engine, &validate::as_component(bytes)?)
            .map_err(anyhow::Error::from)
            .context("it is truncated or damaged")?;
        if let Some(cache) = &self.cache {
            let artifact = component.serialize()?;
            self.caching(cache.replace_with(name, |file| {
                file.write_all(&artifact)?;
                file.set_modified(SystemTime::UNIX_EPOCH + seal(artifact.len() as u64))?;
                file.sync_all()
            }));
        }
        Ok(component)
    }

    /// Keeps the cache within its age and size.
    pub fn sweep_cache(&self, now: Time) {
        if let Some(cache) = &self.cache {
            cache.trim(now, LONGEST_KEPT, MOST_BYTES, Stamp::changed);
        }
    }
}

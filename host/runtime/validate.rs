//! Tells why a file is not the guest that it should be.

use super::{World, wit};
use anyhow::{Context, Result, bail, ensure};
use std::borrow::Cow;
use wasmtime::component::Component;

const MODULE_HEADER: &[u8] = b"\0asm\x01\0\0\0";

/// Takes a component, or a module with its WIT embedded as `cargo build` emits it.
pub fn as_component(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    if bytes.starts_with(b"version https://git-lfs") {
        bail!("it is a Git LFS pointer, not WebAssembly; run `git lfs pull`");
    }
    if bytes.starts_with(b"\x7fELF") {
        bail!(
            "it is precompiled native code, which is never loaded; use the .wasm that it was made from"
        );
    }
    ensure!(!bytes.is_empty(), "it is empty");
    ensure!(bytes.starts_with(b"\0asm"), "it is not WebAssembly");
    if !bytes.starts_with(MODULE_HEADER) {
        return Ok(bytes.into());
    }
    let encode = || wit_component::ComponentEncoder::default().module(bytes)?.encode();
    let advice = "it is truncated, or a module that was not built with wit-bindgen for wasm32-unknown-unknown";
    Ok(encode().context(advice)?.into())
}

pub fn imports(component: &Component) -> Vec<String> {
    component
        .component_type()
        .imports(component.engine())
        .map(|(name, _)| name.to_owned())
        .collect()
}

/// Explains an error from linking or instantiating, if the cause is a usual one.
pub fn explain(component: &Component, wanted: World, error: wasmtime::Error) -> String {
    let worlds = [("check", World::Policy), ("analyse", World::Matcher), ("decode", World::Bridge)];
    let found =
        worlds.into_iter().find(|(export, _)| component.get_export_index(None, *export).is_some());
    let version = imports(component).into_iter().find_map(|name| {
        let version = name.strip_prefix("svs:hook/")?.split_once('@')?.1;
        (version != wit::VERSION).then(|| version.to_owned())
    });
    match (version, found) {
        (Some(version), _) => format!(
            "it was built for version {version} of the svs:hook WIT, and this svs-host has {}; \
             upgrade svs-host, or build it against that version",
            wit::VERSION
        ),
        (None, Some((_, found))) if found == wanted => {
            format!("it does not fit the WIT: {error:#}")
        }
        (None, Some((_, found))) => format!(
            "it was built for the {} world, but its name makes it a {}; a matcher is named matcher.wasm, \
             a bridge bridge-<client>.wasm, and any other file is a policy",
            found.name(),
            wanted.name()
        ),
        (None, None) => format!("it was not built for the {} world of svs:hook", wanted.name()),
    }
}

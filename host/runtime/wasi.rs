//! WASI 0.2 with nothing granted, so that what other toolchains emit can run.

use super::{
    Fault,
    sandbox::{MOST_OUTPUT, Tenant},
};
use wasmtime::component::{
    Component, Linker, Resource, ResourceTable, ResourceType, types::ComponentItem,
};
use wasmtime_wasi::{
    WasiCtx, WasiCtxView, WasiView,
    p2::{DynPollable, OutputStream, pipe::MemoryOutputPipe},
};

/// The version that wasmtime-wasi defines. Guests that import an earlier 0.2 get the same.
const MONOTONIC_CLOCK: &str = "wasi:clocks/monotonic-clock@0.2.12";
/// `jco componentize` imports this unless told not to, and wasmtime-wasi does not define it.
const HTTP: &str = "wasi:http/";
const MOST_RESOURCES: usize = 1000;

pub struct Wasi {
    context: WasiCtx,
    table: ResourceTable,
    output: MemoryOutputPipe,
}

impl Wasi {
    fn new() -> Self {
        let output = MemoryOutputPipe::new(MOST_OUTPUT);
        let context = WasiCtx::builder()
            .stdout(output.clone())
            .stderr(output.clone())
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .max_random_size(MOST_OUTPUT as u64)
            .build();
        let mut table = ResourceTable::new();
        table.set_max_capacity(MOST_RESOURCES);
        Self { context, table, output }
    }

    pub fn printed(&self) -> String {
        String::from_utf8_lossy(&self.output.contents()).into_owned()
    }

    pub fn is_flooded(&self) -> bool {
        self.output.clone().check_write().is_err()
    }
}

impl WasiView for Tenant {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let wasi = self.wasi.get_or_insert_with(|| Box::new(Wasi::new()));
        WasiCtxView { ctx: &mut wasi.context, table: &mut wasi.table }
    }
}

pub fn add_to_linker(linker: &mut Linker<Tenant>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_sync(linker)?;
    // A sleeping guest burns no fuel. Timers are the only thing here that it could wait for.
    let mut clock = linker.allow_shadowing(true).instance(MONOTONIC_CLOCK)?;
    for timer in ["subscribe-duration", "subscribe-instant"] {
        clock.func_wrap(
            timer,
            |_, (_,): (u64,)| -> wasmtime::Result<(Resource<DynPollable>,)> {
                Err(Fault::Waited.into())
            },
        )?;
    }
    Ok(())
}

pub fn is_http(import: &str) -> bool {
    import.starts_with(HTTP)
}

/// Lets a guest that imports HTTP load, and stops it if it uses any of that. Wasmtime's own
/// `define_unknown_imports_as_traps` would also hide our interfaces where versions differ.
pub fn refuse_http(linker: &mut Linker<Tenant>, component: &Component) -> wasmtime::Result<()> {
    let engine = component.engine();
    // An interface repeats the resources that it takes from earlier ones, which must stay those.
    let mut resources = Vec::new();
    for (interface, import) in component.component_type().imports(engine) {
        let ComponentItem::ComponentInstance(instance) = import.ty else { continue };
        let mut stubs = is_http(interface).then(|| linker.instance(interface)).transpose()?;
        for (name, export) in instance.exports(engine) {
            match (export.ty, &mut stubs) {
                (ComponentItem::Resource(resource), stubs) if !resources.contains(&resource) => {
                    resources.push(resource);
                    if let Some(stubs) = stubs {
                        stubs.resource(name, ResourceType::host::<()>(), |_, _| Ok(()))?;
                    }
                }
                (ComponentItem::ComponentFunc(_), Some(stubs)) => {
                    stubs.func_new(name, |_, _, _, _| Err(Fault::UsedNetwork.into()))?;
                }
                _ => {}
            }
        }
    }
    Ok(())
}

//! WASI 0.2 with nothing granted, so that what other toolchains emit can run.

use super::{
    Fault,
    sandbox::{MOST_OUTPUT, Tenant},
};
use wasmtime::component::{Linker, Resource, ResourceTable};
use wasmtime_wasi::{
    WasiCtx, WasiCtxView, WasiView,
    p2::{DynPollable, pipe::MemoryOutputPipe},
};

/// The version that wasmtime-wasi defines. Guests that import an earlier 0.2 get the same.
const MONOTONIC_CLOCK: &str = "wasi:clocks/monotonic-clock@0.2.12";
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
        self.output.contents().len() >= MOST_OUTPUT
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

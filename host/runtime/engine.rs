//! Engine settings, chosen for a process that runs each guest once.

use wasmtime::{Config, Engine};

/// Address space for a guest's memory. Wasmtime's 4 GiB would fail under `ulimit -v`.
const RESERVATION: u64 = 32 << 20;
/// For a memory that outgrows it. Each move copies all of it, so one move reaches the usual limit.
const RESERVATION_FOR_GROWTH: u64 = 256 << 20;

pub fn new() -> anyhow::Result<Engine> {
    let mut config = Config::new();
    config
        // Fuel needs no thread, and runs out at the same point in `test-policy` as in the hook.
        .consume_fuel(true)
        .memory_reservation(RESERVATION)
        .memory_reservation_for_growth(RESERVATION_FOR_GROWTH)
        .memory_guard_size(64 << 10)
        .native_unwind_info(false)
        .generate_address_map(false)
        .debug_symbols(false)
        .wasm_backtrace_max_frames(None);
    crate::os::tune_engine(&mut config);
    Ok(Engine::new(&config)?)
}

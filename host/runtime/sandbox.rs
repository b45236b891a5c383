//! One guest's store, and the limits on it.

use super::{
    Context, Guest, Runtime, World, validate,
    wasi::{self, Wasi},
    wit::policy::svs::hook::{context, logging},
};
use crate::text;
use serde::Serialize;
use std::{
    borrow::Cow,
    fmt,
    time::{Duration, Instant},
};
use wasmtime::{
    CallHook, ResourceLimiter, Store, Trap,
    component::{HasSelf, Instance, InstancePre, Linker},
};

/// Fuel and memory grow with the input, since even copying it costs some of each.
const FUEL: u64 = 1_000_000_000;
const FUEL_PER_INPUT_BYTE: u64 = 200;
const MEMORY: usize = 256 << 20;
const MEMORY_PER_INPUT_BYTE: usize = 4;
/// For the time spent in the host, which fuel does not count. A guest's own time is left to fuel,
/// so that a busy machine does not change its verdict.
const HOST_TIME: Duration = Duration::from_secs(5);
/// For the log, and for stdout and stderr together.
pub const MOST_OUTPUT: usize = 64 << 10;
const MOST_TABLE_ELEMENTS: usize = 100_000;
const MOST_INSTANCES: usize = 100;

/// Why a guest gave no answer. A denial is an answer, so it is not here.
#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// The file could not be had this time.
    Unavailable(String),
    /// These bytes will never load.
    Invalid(String),
    OutOfFuel,
    OutOfMemory,
    OutOfStack,
    OutOfTime,
    TooMuchOutput,
    Waited,
    UsedNetwork,
    Crashed(String),
}

impl Fault {
    /// Whether the guest's bytes alone cause it. A machine that is short of memory for a moment
    /// shows as a crash, or as an error of the system's while compiling.
    pub(super) fn will_recur(&self) -> bool {
        match self {
            Self::Unavailable(_) | Self::OutOfTime | Self::Crashed(_) => false,
            Self::Invalid(cause) => !cause.contains("(os error "),
            _ => true,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Unavailable(cause) | Self::Invalid(cause) => {
                return formatter.write_str(&text::clipped(&text::one_line(cause), 400));
            }
            Self::OutOfFuel => "it ran out of fuel",
            Self::OutOfMemory => "it ran out of memory",
            Self::OutOfStack => "it overflowed its stack",
            Self::OutOfTime => "it ran out of time",
            Self::TooMuchOutput => "it produced too much output",
            Self::Waited => "it tried to sleep",
            Self::UsedNetwork => "it tried to use the network",
            Self::Crashed(cause) => return write!(formatter, "it crashed: {cause}"),
        })
    }
}

impl std::error::Error for Fault {}

/// What one call of a guest used.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Usage {
    pub fuel: u64,
    pub fuel_limit: u64,
    pub memory: usize,
    pub memory_limit: usize,
    pub log: String,
}

pub struct Tenant {
    usage: Usage,
    table_elements: usize,
    host_time: Stopwatch,
    pub wasi: Option<Box<Wasi>>,
    pub context: Option<Box<dyn Context>>,
}

#[derive(Default)]
struct Stopwatch {
    total: Duration,
    started: Option<Instant>,
}

impl Stopwatch {
    fn set_running(&mut self, runs: bool) {
        let earlier = std::mem::replace(&mut self.started, runs.then(Instant::now));
        self.total += earlier.map_or(Duration::ZERO, |started| started.elapsed());
    }
}

impl logging::Host for Tenant {
    fn log(&mut self, text: String) -> wasmtime::Result<()> {
        if self.usage.log.len() + text.len() > MOST_OUTPUT {
            return Err(Fault::TooMuchOutput.into());
        }
        self.usage.log.extend([&text, "\n"]);
        Ok(())
    }
}

impl Tenant {
    /// Control passes between the guest and the host.
    fn cross(&mut self, moment: CallHook) -> Result<(), Fault> {
        self.host_time.set_running(moment.entering_host());
        match moment {
            CallHook::CallingHost if self.host_time.total > HOST_TIME => Err(Fault::OutOfTime),
            // A full stream only reports that it is closed, which a guest may ignore for ever.
            CallHook::ReturningFromHost if self.wasi.as_deref().is_some_and(Wasi::is_flooded) => {
                Err(Fault::TooMuchOutput)
            }
            _ => Ok(()),
        }
    }
}

impl ResourceLimiter for Tenant {
    fn memory_growing(
        &mut self,
        from: usize,
        to: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.usage.memory = self.usage.memory.saturating_add(to - from);
        if self.usage.memory > self.usage.memory_limit {
            Err(Fault::OutOfMemory.into())
        } else {
            Ok(true)
        }
    }

    fn table_growing(
        &mut self,
        from: usize,
        to: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.table_elements = self.table_elements.saturating_add(to - from);
        if self.table_elements > MOST_TABLE_ELEMENTS {
            Err(Fault::OutOfMemory.into())
        } else {
            Ok(true)
        }
    }

    fn instances(&self) -> usize {
        MOST_INSTANCES
    }

    fn tables(&self) -> usize {
        MOST_INSTANCES
    }

    fn memories(&self) -> usize {
        4
    }
}

pub struct Sandbox {
    pub store: Store<Tenant>,
}

impl Sandbox {
    /// Each call has the full fuel and time again.
    pub fn call<T>(
        &mut self,
        call: impl FnOnce(&mut Store<Tenant>) -> wasmtime::Result<T>,
    ) -> Result<T, Fault> {
        let fuel = self.store.data().usage.fuel_limit;
        self.store.data_mut().host_time = Stopwatch::default();
        let result = self.store.set_fuel(fuel).and_then(|()| call(&mut self.store));
        let used = fuel - self.store.get_fuel().unwrap_or(0);
        let tenant = self.store.data_mut();
        tenant.usage.fuel = tenant.usage.fuel.max(used);
        result.map_err(|error| self.name_fault(&error))
    }

    fn name_fault(&self, error: &wasmtime::Error) -> Fault {
        let cause = error.root_cause().to_string();
        match (error.downcast_ref::<Fault>(), error.downcast_ref::<Trap>()) {
            (Some(fault), _) => fault.clone(),
            (_, Some(Trap::OutOfFuel)) => Fault::OutOfFuel,
            (_, Some(Trap::StackOverflow)) => Fault::OutOfStack,
            // Wasmtime has no public type for a transfer past `set_hostcall_fuel`.
            _ if cause.contains("too much data") => Fault::TooMuchOutput,
            // Nor has wasmtime-wasi for one write that does not fit.
            _ if cause.contains("write beyond capacity") => Fault::TooMuchOutput,
            // What it logged may quote the call, so that stays out of messages and of our log.
            (_, Some(Trap::UnreachableCodeReached)) => {
                Fault::Crashed("a panic or an uncaught exception".to_owned())
            }
            _ => Fault::Crashed(text::clipped(&text::one_line(&cause), 200)),
        }
    }

    pub fn usage(&self) -> Usage {
        let tenant = self.store.data();
        let printed = tenant.wasi.as_ref().map(|wasi| wasi.printed()).unwrap_or_default();
        Usage {
            log: text::plain(&format!("{}{printed}", tenant.usage.log)),
            ..tenant.usage.clone()
        }
    }
}

impl Runtime {
    /// A fresh instance, bound to its world by `bind`. `input` is the size of what it will be given.
    pub(super) fn instantiate<T>(
        &self,
        guest: &Guest,
        input: usize,
        bind: impl FnOnce(&mut Store<Tenant>, &Instance) -> wasmtime::Result<T>,
    ) -> Result<(Sandbox, T), Fault> {
        if let Some(failure) = &guest.failure {
            return Err(Fault::Invalid(failure.clone()));
        }
        let linked = self.link(guest)?;
        let usage = Usage {
            fuel_limit: FUEL + FUEL_PER_INPUT_BYTE * input as u64,
            memory_limit: MEMORY + MEMORY_PER_INPUT_BYTE * input,
            ..Usage::default()
        };
        let tenant = Tenant {
            usage,
            table_elements: 0,
            host_time: Stopwatch::default(),
            wasi: None,
            context: None,
        };
        let mut store = Store::new(&self.engine, tenant);
        store.limiter(|tenant| tenant);
        store.call_hook(|mut store, moment| Ok(store.data_mut().cross(moment)?));
        let mut sandbox = Sandbox { store };
        let instance = sandbox.call(|store| linked.instantiate(store))?;
        let misfit =
            |error| Fault::Invalid(validate::explain(linked.component(), guest.world, error));
        let bindings = bind(&mut sandbox.store, &instance).map_err(misfit)?;
        Ok((sandbox, bindings))
    }

    fn link(&self, guest: &Guest) -> Result<InstancePre<Tenant>, Fault> {
        let key = (guest.key.clone(), guest.world);
        let linked = || self.linked.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        if let Some(known) = linked().get(&key) {
            return Ok(known.clone());
        }
        let component = self.component(guest)?;
        let imports = validate::imports(&component);
        let wants_wasi = imports.iter().any(|name| name.starts_with("wasi:"));
        let link = || {
            let mut linker = Cow::Borrowed(self.linker(guest.world, wants_wasi)?);
            if imports.iter().any(|name| wasi::is_http(name)) {
                wasi::refuse_http(linker.to_mut(), &component)?;
            }
            linker.instantiate_pre(&component)
        };
        let ready = link()
            .map_err(|error| Fault::Invalid(validate::explain(&component, guest.world, error)))?;
        linked().insert(key, ready.clone());
        Ok(ready)
    }

    fn linker(&self, world: World, with_wasi: bool) -> wasmtime::Result<&Linker<Tenant>> {
        let with_context = with_wasi || world == World::Policy;
        let slot = &self.linkers[usize::from(with_context) + usize::from(with_wasi)];
        if let Some(linker) = slot.get() {
            return Ok(linker);
        }
        let mut linker = Linker::new(&self.engine);
        logging::add_to_linker::<_, HasSelf<_>>(&mut linker, |tenant| tenant)?;
        if with_context {
            context::add_to_linker::<_, HasSelf<_>>(&mut linker, |tenant| tenant)?;
        }
        if with_wasi {
            wasi::add_to_linker(&mut linker)?;
        }
        Ok(slot.get_or_init(|| linker))
    }
}

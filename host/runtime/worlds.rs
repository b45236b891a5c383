//! The calls that each world answers.

use super::{
    Fault, Guest, Runtime, Usage,
    sandbox::{Sandbox, Tenant},
    wit::{
        self, Client, Declaration, Decoded, Outcome, Reply, Request, Verdict,
        context::{self, Change, HeldFile, Hit, Peer, Place, Setting, WorkTree},
        shell::Script,
    },
};
use std::any::Any;

/// The most that a policy hands over at once, and the longest reason.
const LARGEST_POLICY_TRANSFER: usize = 64 << 10;

/// Declares [`Context`], and answers a guest's calls through the one that its store holds.
macro_rules! context {
    ($(fn $name:ident($($argument:ident: $kind:ty),*) -> $answer:ty;)*) => {
        /// The `context` interface of the WIT.
        pub trait Context: Any + Send {
            $(fn $name(&mut self, $($argument: $kind),*) -> $answer;)*
        }

        impl context::Host for Tenant {
            $(fn $name(&mut self, $($argument: $kind),*) -> wasmtime::Result<$answer> {
                match &mut self.context {
                    Some(context) => Ok(context.$name($($argument),*)),
                    None => wasmtime::bail!("it asked about an event outside `check`"),
                }
            })*
        }
    };
}

context! {
    fn get_setting(key: String) -> Option<Setting>;
    fn command_line() -> Option<String>;
    fn get_script() -> Option<Script>;
    fn raw_input() -> Option<String>;
    fn written_text() -> Option<String>;
    fn changes() -> Vec<Change>;
    fn hits() -> Vec<Hit>;
    fn held_files() -> Vec<HeldFile>;
    fn peers() -> Vec<Peer>;
    fn locate(path: String) -> Option<Place>;
    fn branch(directory: String) -> Option<String>;
    fn head_author(directory: String) -> Option<Peer>;
    fn get_work_tree(directory: String) -> Option<WorkTree>;
    fn tell(session: String, text: String) -> ();
    fn wait_for(holder: String, file: Place, while_fresh: bool) -> ();
}

/// One instance, which serves one event.
pub struct Bridge {
    sandbox: Sandbox,
    exports: wit::bridge::Bridge,
}

impl Bridge {
    pub fn describe(&mut self) -> Result<Client, Fault> {
        self.sandbox.call(|store| self.exports.call_describe(store))
    }

    pub fn decode(&mut self, payload: &[u8], named: bool) -> Result<Decoded, Fault> {
        self.sandbox.call(|store| self.exports.call_decode(store, payload, named))
    }

    pub fn raw_input(&mut self) -> Result<Option<String>, Fault> {
        self.sandbox.call(|store| self.exports.call_raw_input(store))
    }

    pub fn written_text(&mut self) -> Result<Option<String>, Fault> {
        self.sandbox.call(|store| self.exports.call_written_text(store))
    }

    pub fn encode(&mut self, outcome: &Outcome) -> Result<Reply, Fault> {
        self.sandbox.call(|store| self.exports.call_encode(store, outcome))
    }

    pub fn usage(&self) -> Usage {
        self.sandbox.usage()
    }
}

impl Runtime {
    /// `input` is the size of the payload that it will decode.
    pub fn bridge(&self, guest: &Guest, input: usize) -> Result<Bridge, Fault> {
        let (sandbox, exports) = self.instantiate(guest, input, |store, instance| {
            wit::bridge::Bridge::new(store, instance)
        })?;
        Ok(Bridge { sandbox, exports })
    }

    pub fn analyse(&self, guest: &Guest, line: &str) -> (Result<Script, Fault>, Usage) {
        match self.instantiate(guest, line.len(), |store, instance| {
            wit::matcher::Matcher::new(store, instance)
        }) {
            Ok((mut sandbox, exports)) => {
                (sandbox.call(|store| exports.call_analyse(store, line)), sandbox.usage())
            }
            Err(fault) => (Err(fault), Usage::default()),
        }
    }

    pub(super) fn declare(&self, guest: &Guest) -> Result<Declaration, Fault> {
        let (mut sandbox, exports) = self.policy(guest, 0)?;
        sandbox.call(|store| exports.call_declare(store))
    }

    /// The store must own `context` while the policy runs, so it is taken and handed back.
    pub fn check<C: Context>(
        &self,
        guest: &Guest,
        request: &Request,
        input: usize,
        context: Box<C>,
    ) -> (Result<Verdict, Fault>, Usage, Box<C>) {
        let (mut sandbox, exports) = match self.policy(guest, input) {
            Ok(policy) => policy,
            Err(fault) => return (Err(fault), Usage::default(), context),
        };
        sandbox.store.data_mut().context = Some(context);
        let verdict = sandbox.call(|store| exports.call_check(store, request));
        let context = sandbox
            .store
            .data_mut()
            .context
            .take()
            .and_then(|lent| (lent as Box<dyn Any>).downcast().ok());
        (verdict, sandbox.usage(), context.expect("the store keeps the context that it was lent"))
    }

    fn policy(&self, guest: &Guest, input: usize) -> Result<(Sandbox, wit::policy::Policy), Fault> {
        let (mut sandbox, exports) = self.instantiate(guest, input, |store, instance| {
            wit::policy::Policy::new(store, instance)
        })?;
        sandbox.store.set_hostcall_fuel(LARGEST_POLICY_TRANSFER);
        Ok((sandbox, exports))
    }
}

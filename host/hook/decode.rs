//! Finds the bridge whose client sent the payload.

use super::{Faults, Hook, Rules};
use crate::{
    debug::debug,
    runtime::{
        Bridge, Fault, Guest, Runtime, Slot, World,
        wit::{Client, Decoded, Outcome, Reply, events::Event},
    },
};
use anyhow::{Context, Result, bail};

pub struct Decoder {
    pub guest: Guest,
    /// The built-in behind a replacement.
    fallback: Option<Guest>,
}

pub struct Decoding {
    pub decoder: Decoder,
    pub bridge: Bridge,
    pub client: Client,
    pub event: Event,
}

fn client_of(slot: &Slot) -> &str {
    slot.first.name.trim_start_matches("bridge-")
}

fn decode(
    runtime: &Runtime,
    guest: &Guest,
    payload: &[u8],
    named: bool,
) -> Result<(Bridge, Decoded), Fault> {
    let mut bridge = runtime.bridge(guest, payload.len())?;
    let decoded = bridge.decode(payload, named)?;
    Ok((bridge, decoded))
}

impl Decoder {
    /// None if there is nothing to do.
    pub fn find(
        hook: &Hook,
        rules: &Rules,
        payload: &[u8],
        faults: &mut Faults,
    ) -> Result<Option<Decoding>> {
        let wanted =
            hook.client.map(str::to_owned).or_else(|| hook.environment.variable("SVS_TARGET"));
        let is_named = |slot: &Slot| {
            wanted.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(client_of(slot)))
        };
        let mut slots: Vec<_> = rules.catalog.of_world(World::Bridge).collect();
        if let Some(name) = hook.client.filter(|_| !slots.iter().any(|slot| is_named(slot))) {
            let known: Vec<_> = slots.iter().map(|slot| client_of(slot)).collect();
            bail!("there is no client `{name}`; there are: {}", known.join(", "));
        }
        // Added bridges come before the built-ins, of which Claude's takes whatever could be anyone's.
        slots.sort_by_key(|slot| {
            (!is_named(slot), slot.first.file.is_none() || slot.fallback.is_some())
        });
        for slot in slots {
            for guest in slot.guests() {
                let attempt = decode(hook.runtime, guest, payload, is_named(slot));
                match attempt
                    .and_then(|(mut bridge, decoded)| Ok((bridge.describe()?, bridge, decoded)))
                {
                    Ok((_, _, Decoded::NotMine)) => break,
                    Ok((_, _, Decoded::Ignored(why))) => {
                        debug!("{guest} ignores the payload: {why}");
                        return Ok(None);
                    }
                    Ok((client, bridge, Decoded::Event(event))) => {
                        debug!(
                            "{guest} reads {} of session {:?}",
                            event.name,
                            event.session.as_deref().unwrap_or_default()
                        );
                        let fallback = slot.fallback.clone().filter(|_| guest.file.is_some());
                        return Ok(Some(Decoding {
                            decoder: Self { guest: guest.clone(), fallback },
                            bridge,
                            client,
                            event,
                        }));
                    }
                    Err(fault)
                        if is_named(slot) && (guest.file.is_none() || slot.fallback.is_none()) =>
                    {
                        bail!("{guest} failed, so this call is not checked: {fault}");
                    }
                    // `Rules::problems` has this one.
                    Err(_) if guest.failure.is_some() => {}
                    Err(fault) => faults.guest(guest, &fault, slot.fallback.is_some()),
                }
            }
        }
        debug!("no bridge takes the payload");
        Ok(None)
    }

    pub fn encode(
        &self,
        runtime: &Runtime,
        bridge: &mut Bridge,
        payload: &[u8],
        outcome: &Outcome,
        faults: &mut Faults,
    ) -> Result<Reply> {
        let reply = bridge.encode(outcome).or_else(|fault| {
            let Some(built_in) = &self.fallback else { return Err(fault) };
            faults.guest(&self.guest, &fault, true);
            decode(runtime, built_in, payload, true)?.0.encode(outcome)
        });
        reply.with_context(|| format!("{} cannot word its answer", self.guest))
    }
}

//! Packs notices and messages into what this event can carry, and takes them off their queues afterwards.

use super::{
    Scene,
    messages::{self, Batch},
};
use crate::{
    state::{Message, Notice, Receipt, Taken},
    text,
};
use anyhow::Result;

/// Clients stop listening after 8 prolonged turns in a row, and would drop what they were given.
const MOST_PROLONGED: u32 = 5;

#[derive(Default)]
pub struct Parcel {
    parts: Vec<String>,
    /// The queue of notices, and those of them that stay in it.
    queued: Option<(Taken, Vec<Notice>)>,
    /// New notices that have to wait.
    unsent: Vec<Notice>,
    inbox: Option<(Taken, Batch)>,
    /// The lock was had earlier, so it is worth waiting for again.
    may_lock: bool,
}

impl Parcel {
    pub fn pack(
        scene: &Scene,
        notices: Vec<Notice>,
        is_live: bool,
        may_lock: bool,
        prolonged: u32,
    ) -> Self {
        let (reach, state) = (&scene.event.reach, &scene.state);
        let id = scene.session.as_deref().filter(|_| is_live);
        let mut parcel = Self { may_lock, ..Self::default() };
        let whole_room =
            if reach.prolongs_turn { 0 } else { reach.agent.max(reach.model) as usize };
        let mut room = whole_room;
        let mut load = |notice: &Notice| {
            let text = text::clipped(&text::plain(&notice.text), whole_room / 2);
            let left = room.checked_sub(text::width(&text) + 2).filter(|_| whole_room > 0);
            left.inspect(|left| {
                room = *left;
                parcel.parts.push(text);
            })
            .is_some()
        };

        let can_drain = whole_room > 0 && (reach.model > 0 || scene.subagent.is_some());
        if let Some(queue) = id.filter(|_| can_drain).and_then(|id| state.take::<Notice>(id)) {
            let is_running = |agent: &String| {
                scene.known.as_ref().is_some_and(|record| record.svs.subagents.contains(agent))
            };
            let is_for_us = |notice: &Notice| {
                notice.agent == scene.subagent
                    || reach.model > 0 && !notice.agent.as_ref().is_some_and(is_running)
            };
            let kept = queue
                .lines::<Notice>()
                .map(|(_, notice)| notice)
                .filter(|notice| !(is_for_us(notice) && load(notice)))
                .collect();
            parcel.queued = Some((queue, kept));
        }
        parcel.unsent = notices.into_iter().filter(|notice| !load(notice)).collect();

        if reach.model > 0 && (!reach.prolongs_turn || prolonged < MOST_PROLONGED) {
            let room = reach.model as usize - (whole_room - room).min(reach.model as usize);
            parcel.inbox = id.and_then(|id| state.take::<Message>(id)).map(|inbox| {
                let batch =
                    messages::batch(&inbox, room, parcel.parts.is_empty() && !reach.needs_receipt);
                (inbox, batch)
            });
        }
        parcel
    }

    pub fn text(&self) -> Option<String> {
        let messages =
            self.inbox.iter().map(|(_, batch)| &batch.text).filter(|text| !text.is_empty());
        let parts: Vec<_> = self.parts.iter().chain(messages).map(String::as_str).collect();
        (!parts.is_empty()).then(|| parts.join("\n\n"))
    }

    /// Called once the client has the answer, so a crash may repeat a message but never loses one.
    pub fn settle(self, scene: &Scene) -> Result<()> {
        let (state, reach) = (&scene.state, &scene.event.reach);
        let has_work = self.queued.is_some()
            || self.inbox.is_some()
            || !self.unsent.is_empty()
            || scene.event.receipt.is_some();
        let Some(id) = scene.session.as_deref().filter(|_| has_work && state.dir().is_ok()) else {
            return Ok(());
        };
        let _lock = self.may_lock.then(|| state.lock());
        if let Some((inbox, batch)) = self.inbox {
            let receipt = Receipt {
                bytes: batch.bytes,
                fingerprint: text::fingerprint(&inbox.bytes[..batch.bytes]),
            };
            let has_messages = !batch.text.is_empty();
            if !(reach.needs_receipt && has_messages) && batch.bytes > 0 {
                inbox.settle(batch.bytes, batch.remainder.as_slice())?;
            }
            if let Some((mut record, false)) = state
                .record(id)
                .filter(|_| has_messages && (reach.prolongs_turn || reach.needs_receipt))
            {
                record.svs.prolonged += u32::from(reach.prolongs_turn);
                record.svs.receipt = reach.needs_receipt.then_some(receipt);
                state.save(&record)?;
            }
        }
        if scene.event.receipt.as_ref().is_some_and(|shown| shown.contains(messages::OPENING)) {
            accept_receipt(scene, id)?;
        }
        if let Some((queue, kept)) = self.queued {
            let end = queue.end::<Notice>();
            queue.settle(end, &kept)?;
        }
        self.unsent.iter().try_for_each(|notice| state.enqueue(id, notice))
    }
}

fn accept_receipt(scene: &Scene, id: &str) -> Result<()> {
    let Some((mut record, false)) = scene.state.record(id) else { return Ok(()) };
    let Some(receipt) = record.svs.receipt.take() else { return Ok(()) };
    // Another event may have drained those messages meanwhile.
    let still_has_them = |inbox: &Taken| {
        inbox
            .bytes
            .get(..receipt.bytes)
            .is_some_and(|start| text::fingerprint(start) == receipt.fingerprint)
    };
    if let Some(inbox) = scene.state.take::<Message>(id).filter(still_has_them) {
        inbox.settle::<Message>(receipt.bytes, &[])?;
    }
    scene.state.save(&record)
}

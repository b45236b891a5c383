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
    /// New notices that are in `parts`, and those that have to wait.
    sent: Vec<Notice>,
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
        // Without the lock nothing could be taken off a queue, and every event would repeat it.
        let id = scene.session.as_deref().filter(|_| is_live && may_lock);
        let mut parcel = Self { may_lock, ..Self::default() };
        let whole_room =
            if reach.prolongs_turn { 0 } else { reach.agent.max(reach.model) as usize };
        let mut room = whole_room;
        let mut load = |notice: &Notice| {
            let text = messages::without_tags(&text::plain(&notice.text));
            let text = text::clipped(&text, whole_room / 2);
            let left = room.checked_sub(text::width(&text) + 2).filter(|_| whole_room > 0);
            left.inspect(|left| {
                room = *left;
                parcel.parts.push(text);
            })
            .is_some()
        };

        let can_drain = whole_room > 0 && (reach.model > 0 || scene.subagent.is_some());
        if let Some(queue) = id.filter(|_| can_drain).and_then(|id| state.take::<Notice>(id)) {
            let is_running = |agent: &String| scene.known.subagents.contains(agent);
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
        (parcel.sent, parcel.unsent) = notices.into_iter().partition(load);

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

    /// The client did not get the answer. The queues are as they were, and the new notices join them.
    pub fn abandon(self, scene: &Scene) -> Result<()> {
        let unsent = [self.sent, self.unsent].concat();
        Self { unsent, may_lock: self.may_lock, ..Self::default() }.settle(scene)
    }

    /// Called once the client has the answer, so a crash may repeat a message but never loses one.
    pub fn settle(self, scene: &Scene) -> Result<()> {
        let state = &scene.state;
        let has_work = self.queued.is_some()
            || self.inbox.is_some()
            || !self.unsent.is_empty()
            || scene.event.receipt.is_some();
        let Some(id) = scene.session.as_deref().filter(|_| has_work && state.dir().is_ok()) else {
            return Ok(());
        };
        let lock = self.may_lock.then(|| state.lock());
        let is_locked = matches!(lock, Some(Ok(_)));
        // A sender may be appending, so without the lock what was delivered stays, and is repeated.
        if let Some((inbox, batch)) = self.inbox.filter(|_| is_locked) {
            settle_inbox(scene, id, inbox, &batch)?;
        }
        let is_confirmed = |shown: &String| is_locked && shown.contains(messages::OPENING);
        if scene.event.receipt.as_ref().is_some_and(is_confirmed) {
            accept_receipt(scene, id)?;
        }
        if let Some((queue, kept)) = self.queued.filter(|_| is_locked) {
            let end = queue.end::<Notice>();
            queue.settle(end, &kept)?;
        }
        self.unsent.iter().try_for_each(|notice| state.enqueue(id, notice))?;
        lock.transpose().map(drop)
    }
}

fn settle_inbox(scene: &Scene, id: &str, inbox: Taken, batch: &Batch) -> Result<()> {
    let (state, reach, has_messages) = (&scene.state, &scene.event.reach, !batch.text.is_empty());
    // Counted first, so that an inbox that cannot be emptied does not prolong turns for ever.
    if has_messages
        && (reach.prolongs_turn || reach.needs_receipt)
        && let Some((mut record, false)) = state.record(id)
    {
        record.svs.prolonged += u32::from(reach.prolongs_turn);
        record.svs.receipt = reach.needs_receipt.then(|| Receipt {
            bytes: batch.bytes,
            fingerprint: text::fingerprint(&inbox.bytes[..batch.bytes]),
        });
        state.save(&record)?;
    }
    if reach.needs_receipt && has_messages || batch.bytes == 0 {
        return Ok(());
    }
    inbox.settle(batch.bytes, batch.remainder.as_slice())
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

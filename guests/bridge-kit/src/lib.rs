//! What the built-in bridges share. The clients' protocols are dialects of one, so this crate reads
//! the common part, in every spelling, and a [`Dialect`] adds what only its client does.

mod adapter;
mod ending;
mod event;
pub mod folders;
pub mod json;
mod patch;
mod reply;
mod sender;
pub mod text;
mod tool;

pub use adapter::Adapter;
pub use ending::result_of;
pub use event::typed_prompt;
pub use reply::{Answer, Asked};
pub use sender::Sender;

use json::Json;
use svs_sdk::bridge::{Client, Event, Outcome};

/// The most that Claude Code and Grok deliver whole. It also stands in where a client has no limit.
pub const TEXT_LIMIT: u32 = 10_000;

/// One client's departures from the common protocol.
pub trait Dialect {
    const SENDER: Sender;

    fn describe() -> Client;

    /// Completes an event that has been read the common way, and so far reaches nobody.
    fn refine(payload: &Json, event: &mut Event);

    /// `outcome` holds only what the event can carry.
    fn answer(asked: &Asked, outcome: Outcome) -> Answer;
}

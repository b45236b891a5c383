//! `svs-host peers notify`

use super::{Context, Options, output, present_sessions, recipient};
use crate::{
    state::{Message, Presence, Session, State},
    text,
};
use anyhow::{Context as _, Result, ensure};
use serde::Serialize;

const MOST_CHARACTERS: usize = 8000;

#[derive(clap::Args)]
#[command(override_usage = "svs-host peers notify [OPTIONS] <ID|--all> <TEXT>...")]
pub struct Arguments {
    /// Send it to every other session in the project
    #[arg(long)]
    all: bool,
    /// The recipient (its id, the start of that, or part of its title), then the message
    #[arg(required = true, allow_hyphen_values = true, value_name = "ID TEXT")]
    words: Vec<String>,
}

impl Arguments {
    /// Every word after the recipient is text, even with a dash, except our options at the very end.
    pub fn take_trailing(&mut self, options: &mut Options) {
        let needed = if self.all { 1 } else { 2 };
        loop {
            let taken = match self.words.get(needed..).unwrap_or_default() {
                [.., last] if last == "--json" => {
                    options.json = true;
                    1
                }
                [.., option, id] if option == "--session" => {
                    options.session = Some(id.clone());
                    2
                }
                [.., last] if let Some(id) = last.strip_prefix("--session=") => {
                    options.session = Some(id.to_owned());
                    1
                }
                _ => return,
            };
            self.words.truncate(self.words.len() - taken);
        }
    }
}

#[derive(Serialize)]
struct Report<'a> {
    from: &'a str,
    queued: Vec<&'a str>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let (name, words) = arguments.words.split_at(usize::from(!arguments.all));
    let words = words.split_first().filter(|(first, _)| *first == "--").map_or(words, |(_, r)| r);
    let sender = context.caller()?;
    let message = compose(words.join(" "), sender.as_deref(), &context.state)?;
    let recipients = match name.first() {
        Some(name) => {
            let (session, state) = recipient::find(name, sender.as_deref(), context)?;
            queue(&message, &session, &state)?;
            vec![session]
        }
        None => broadcast(&message, &context.state)?,
    };
    let queued = recipients.iter().map(|session| session.record.session_id.as_str()).collect();
    output::report(&Report { from: &message.from_session_id, queued }, context.options.json, |_| {
        recipients.iter().map(confirmation).collect()
    })
}

fn compose(message: String, sender: Option<&str>, state: &State) -> Result<Message> {
    let length = message.chars().count();
    ensure!(
        !text::one_line(&message).is_empty(),
        "the message is blank; put its text after the id"
    );
    ensure!(
        length <= MOST_CHARACTERS,
        "the message has {length} characters, and the limit is {MOST_CHARACTERS}; put it in a file and send the path"
    );
    Ok(Message {
        ts: state.now.to_string(),
        from_session_id: sender.unwrap_or(Message::NOBODY).to_owned(),
        from_title: sender.and_then(|id| Some(state.record(id)?.0.title)),
        message,
    })
}

fn queue(message: &Message, to: &Session, state: &State) -> Result<()> {
    let _lock = state.lock()?;
    // It may have passed its inbox on to a successor since it was looked up.
    ensure!(
        !recipient::has_ended(state, &to.record.session_id),
        "session {} has ended",
        to.record.label()
    );
    state.enqueue(&to.record.session_id, message)
}

/// One recipient's failure does not keep the message from the rest.
fn broadcast(message: &Message, state: &State) -> Result<Vec<Session>> {
    let mut peers = present_sessions(state);
    peers.retain(|peer| peer.record.session_id != message.from_session_id);
    ensure!(!peers.is_empty(), "there is no other session in this project");
    let mut failures: Vec<_> =
        peers.iter().filter_map(|peer| queue(message, peer, state).err()).collect();
    let queued = peers.len() - failures.len();
    failures
        .pop()
        .map_or(Ok(()), Err)
        .with_context(|| format!("queued for only {queued} of {} sessions", peers.len()))?;
    Ok(peers)
}

fn confirmation(to: &Session) -> String {
    let is_silent = to.presence == Presence::Gone;
    let caveat = if is_silent { " It has fallen silent, and gets it if it returns." } else { "" };
    format!("Queued message for {}.{caveat}\n", to.record.label())
}

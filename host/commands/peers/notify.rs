//! `svs-host peers notify`

use super::{Context, Options, output, present_sessions, recipient};
use crate::{
    state::{Message, Presence, Session, State},
    text,
};
use anyhow::{Context as _, Result, bail, ensure};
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
    /// The words after the recipient are text, even with a dash, but for our options at either end.
    /// After `--`, all are text.
    pub fn take_options(&mut self, options: &mut Options) -> Result<()> {
        let start = usize::from(!self.all);
        loop {
            let text = &self.words[start..];
            if text.first().is_some_and(|first| first == "--") {
                self.words.remove(start);
                return Ok(());
            }
            let last = |length| text.len().saturating_sub(length)..text.len();
            let ends = [0..text.len().min(1), 0..text.len().min(2), last(2), last(1)];
            let Some(end) = ends.into_iter().find(|end| options.take(&text[end.clone()])) else {
                break;
            };
            self.words.drain(start + end.start..start + end.end);
        }
        // In `notify done --all`, `done` would be looked for in the titles, and `--all` sent.
        let stray = match &self.words[start..] {
            _ if self.all => None,
            [only] if only == "--help" || only == "-h" => Some(only),
            [.., last] if last == "--all" => Some(last),
            _ => None,
        };
        let Some(option) = stray else { return Ok(()) };
        bail!("{option} goes right after `notify`; to send it as text, put -- after the id")
    }
}

impl Options {
    /// Whether the words are one option, which is then set.
    fn take(&mut self, words: &[String]) -> bool {
        match words {
            [flag] if flag == "--json" => self.json = true,
            [option, id] if option == "--session" => self.session = Some(id.clone()),
            [word] if let Some(id) = word.strip_prefix("--session=") => {
                self.session = Some(id.to_owned());
            }
            _ => return false,
        }
        true
    }
}

#[derive(Serialize)]
struct Report<'a> {
    from: &'a str,
    queued: Vec<&'a str>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let (name, words) = arguments.words.split_at(usize::from(!arguments.all));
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

//! One session's record.

use crate::{clock::Time, files::Stamp, os::Process, project::Place, text};
use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, value::RawValue};
use std::path::{Path, PathBuf};

const UNTITLED: &str = "(untitled)";
const LONGEST_TITLE: usize = 80;
const MOST_FILES_TOUCHED: usize = 200;
const MOST_TOLD: usize = 64;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    #[serde(default, deserialize_with = "lenient")]
    pub session_id: String,
    #[serde(default, deserialize_with = "lenient")]
    pub title: String,
    /// The project's root, despite the name.
    #[serde(default, deserialize_with = "lenient")]
    pub cwd: String,
    #[serde(default, deserialize_with = "lenient")]
    pub ppid: u32,
    #[serde(default, deserialize_with = "lenient", skip_serializing_if = "Option::is_none")]
    pub git_branch: Option<String>,
    #[serde(default, deserialize_with = "lenient", skip_serializing_if = "Option::is_none")]
    pub transcript_path: Option<String>,
    #[serde(default, deserialize_with = "lenient", skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(default, deserialize_with = "lenient", skip_serializing_if = "Option::is_none")]
    pub native_session_dir: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    pub started_at: Time,
    pub last_seen_at: Time,
    #[serde(default, deserialize_with = "lenient")]
    pub last_activity: String,
    #[serde(default, deserialize_with = "lenient")]
    pub files_touched: Vec<String>,
    #[serde(default, deserialize_with = "lenient")]
    pub svs: Tracking,
    /// Other programs' fields.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

/// A field of the wrong type counts as missing, so that the rest of the record still counts.
pub fn lenient<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    from: D,
) -> Result<T, D::Error> {
    Ok(serde_json::from_str(<&RawValue>::deserialize(from)?.get()).unwrap_or_default())
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// What the predecessor's record has no field for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Tracking {
    /// Set in a linked worktree.
    #[serde(skip_serializing_if = "is_default")]
    pub checkout: Option<PathBuf>,
    /// Known to be the client's. One id can be open in several.
    #[serde(skip_serializing_if = "is_default")]
    pub processes: Vec<Process>,
    #[serde(skip_serializing_if = "is_default")]
    pub calls: Vec<Call>,
    /// Those that are running.
    #[serde(skip_serializing_if = "is_default")]
    pub subagents: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub turn_over: bool,
    /// Archived for idleness, not because it ended.
    #[serde(skip_serializing_if = "is_default")]
    pub dormant: bool,
    /// Ended, and its work goes on under an id that has not started yet.
    #[serde(skip_serializing_if = "is_default")]
    pub hands_over: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub waiting: Vec<Wait>,
    /// Fingerprints of the notes that the model has had.
    #[serde(skip_serializing_if = "is_default")]
    pub told: Vec<String>,
    /// Fingerprints of the sessions folder when it was last looked at, and of the peers last named.
    #[serde(skip_serializing_if = "is_default")]
    pub listing: String,
    #[serde(skip_serializing_if = "is_default")]
    pub roster: String,
    /// Turns in a row that messages have prolonged.
    #[serde(skip_serializing_if = "is_default")]
    pub prolonged: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub receipt: Option<Receipt>,
}

/// A tool call in flight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    #[serde(default, skip_serializing_if = "is_default")]
    pub id: Option<String>,
    /// A fingerprint of the call, since not every payload has an id.
    pub key: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub agent: Option<String>,
    pub tool: String,
    pub at: Time,
    #[serde(default, skip_serializing_if = "is_default")]
    pub claims: Vec<Claim>,
    /// HEAD before a shell line that writes, since the same line may go on to commit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub head: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    #[serde(flatten)]
    pub place: Place,
    /// The file before the call, to tell whether a call that failed has changed it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub before: Option<Stamp>,
}

/// A file that this session was refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Wait {
    #[serde(flatten)]
    pub place: Place,
    pub holder: String,
    pub while_fresh: bool,
    /// Git is asked about the file only once HEAD has moved from here.
    #[serde(default, skip_serializing_if = "is_default")]
    pub head: Option<String>,
}

/// The start of the inbox was offered to the model, and is removed when the client confirms it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub bytes: usize,
    pub fingerprint: String,
}

impl Tracking {
    /// From a whole record.
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct Part {
            #[serde(default, deserialize_with = "lenient")]
            svs: Tracking,
        }
        Some(serde_json::from_slice::<Part>(text::without_bom(bytes)).ok()?.svs)
    }
}

impl Record {
    /// `stem` stands in for a missing id.
    pub(super) fn parse(bytes: &[u8], stem: &str) -> Option<Self> {
        let mut record: Self = serde_json::from_slice(text::without_bom(bytes)).ok()?;
        for (field, default) in [(&mut record.session_id, stem), (&mut record.title, UNTITLED)] {
            if field.is_empty() {
                default.clone_into(field);
            }
        }
        if record.started_at == Time::default() {
            record.started_at = record.last_seen_at;
        }
        Some(record)
    }

    pub fn new(id: &str, now: Time) -> Self {
        let (session_id, title) = (id.to_owned(), UNTITLED.to_owned());
        Self { session_id, title, started_at: now, last_seen_at: now, ..Self::default() }
    }

    pub fn short_id(&self) -> String {
        text::short_id(&self.session_id)
    }

    /// Short id and quoted title.
    pub fn label(&self) -> String {
        format!("{} {}", self.short_id(), text::quoted(&text::clipped(&self.title, LONGEST_TITLE)))
    }

    pub fn checkout<'a>(&'a self, root: &'a Path) -> &'a Path {
        self.svs.checkout.as_deref().unwrap_or(root)
    }

    pub fn given_title(&self) -> Option<&str> {
        (self.title != UNTITLED).then_some(&self.title)
    }

    /// A real title is never replaced.
    pub fn offer_title(&mut self, title: &str) {
        if self.title == UNTITLED && !text::one_line(title).is_empty() {
            self.title = text::clipped(&text::one_line(title), LONGEST_TITLE);
        }
    }

    pub fn note_touched(&mut self, file: &str) {
        self.files_touched.retain(|known| known != file);
        self.files_touched.push(file.to_owned());
        keep_newest(&mut self.files_touched, MOST_FILES_TOUCHED);
    }

    /// Whether this agent has not had this note before. From now on it has.
    pub fn is_news(&mut self, agent: Option<&str>, note: &str) -> bool {
        let key = text::fingerprint((agent, note));
        let is_new = !self.svs.told.contains(&key);
        if is_new {
            self.svs.told.push(key);
            keep_newest(&mut self.svs.told, MOST_TOLD);
        }
        is_new
    }

    /// None if no process is known to be the client's, or one cannot be seen from here.
    pub fn is_running(&self) -> Option<bool> {
        let answers: Vec<_> =
            self.svs.processes.iter().map(|process| process.is_running()).collect();
        if answers.contains(&Some(true)) {
            return Some(true);
        }
        (!answers.is_empty() && !answers.contains(&None)).then_some(false)
    }
}

pub fn keep_newest<T>(items: &mut Vec<T>, most: usize) {
    items.drain(..items.len().saturating_sub(most));
}

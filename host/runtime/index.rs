//! What is known of one folder's guests, so that an unchanged file is neither read nor run again.

use super::{
    Guest, Runtime, World,
    wit::{self, Declaration, SettingKind, Topics},
};
use crate::{clock::Time, files::Stamp, text};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, path::Path, time::Duration};

/// A file that changed this recently could change again within the same tick of its clock.
const SETTLING: Duration = Duration::from_millis(20);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Entry {
    stamp: Option<Stamp>,
    key: String,
    /// One bit for each of `wit::TOPICS`, and each setting with the number of its kind.
    declared: Option<(u32, Vec<(String, usize)>)>,
    failure: Option<String>,
}

pub struct Index<'a> {
    runtime: &'a Runtime,
    name: String,
    old: BTreeMap<String, Entry>,
    new: BTreeMap<String, Entry>,
}

impl<'a> Index<'a> {
    pub fn of(folder: Option<&Path>, runtime: &'a Runtime) -> Self {
        let name = format!("index-{}.json", text::fingerprint((folder, env!("BUILT_INS_KEY"))));
        let bytes = runtime.cache.as_ref().and_then(|cache| cache.read(&name));
        let old = bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        Self { runtime, name, old, new: BTreeMap::new() }
    }

    /// Fills in the guest's key, and a policy's declaration or failure.
    pub fn examine(&mut self, guest: &mut Guest) {
        let label = guest.to_string();
        let known = self.old.get(&label).cloned().unwrap_or_default();
        let mut stamp = guest.file.as_deref().and_then(Stamp::of);
        if stamp.is_some() && stamp == known.stamp {
            guest.key.clone_from(&known.key);
        } else if guest.file.is_some() {
            stamp = stamp.filter(|file| Time::now().since(file.changed()) > SETTLING);
            match guest.read() {
                Ok(bytes) => guest.key = text::sha256(&bytes),
                Err(error) => return guest.failure = Some(format!("{error:#}")),
            }
        }
        let mut entry = Entry { stamp, ..known };
        if entry.key != guest.key {
            entry = Entry { stamp, key: guest.key.clone(), ..Entry::default() };
            match (guest.world == World::Policy).then(|| self.runtime.declare(guest)) {
                None => {}
                Some(Ok(declaration)) => entry.declared = Some(pack(&declaration)),
                Some(Err(fault)) if fault.will_recur() => entry.failure = Some(fault.to_string()),
                Some(Err(fault)) => return guest.failure = Some(fault.to_string()),
            }
        }
        guest.declaration = entry.declared.as_ref().map(unpack);
        guest.failure.clone_from(&entry.failure);
        self.new.insert(label, entry);
    }

    pub fn save(self) {
        if let Some(cache) = self.runtime.cache.as_ref().filter(|_| self.new != self.old) {
            let bytes = serde_json::to_vec(&self.new).unwrap_or_default();
            self.runtime.caching(cache.replace(&self.name, &bytes));
        }
    }
}

fn pack(declaration: &Declaration) -> (u32, Vec<(String, usize)>) {
    let wanted = wit::TOPICS
        .iter()
        .enumerate()
        .filter(|(_, (topic, _))| declaration.topics.contains(*topic));
    let settings = declaration.settings.iter().map(|(key, kind)| (key.clone(), *kind as usize));
    (wanted.map(|(bit, _)| 1 << bit).sum(), settings.collect())
}

fn unpack((bits, settings): &(u32, Vec<(String, usize)>)) -> Declaration {
    let wanted = wit::TOPICS.iter().enumerate().filter(|(bit, _)| bits & 1 << bit != 0);
    let setting =
        |(key, kind): &(String, usize)| Some((key.clone(), *SettingKind::ALL.get(*kind)?));
    Declaration {
        topics: wanted.fold(Topics::empty(), |all, (_, (topic, _))| all | *topic),
        settings: settings.iter().filter_map(setting).collect(),
        extra: Vec::new(),
    }
}

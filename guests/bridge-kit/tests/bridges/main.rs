//! The three bridges together, driven in the host's order.

mod answers;
mod captured;
mod json;
mod least_input;
mod mutations;
mod traps;

use bridge_claude::ClaudeBridge;
use bridge_grok::GrokBridge;
use bridge_kimi::KimiBridge;
use serde_json::Value;
use std::{fs, path::PathBuf};
use svs_sdk::bridge::{Bridge, Decoded, Event, Outcome, Reply, ToolCall};

struct Client {
    name: &'static str,
    decode: fn(Vec<u8>, bool) -> Decoded,
    raw_input: fn() -> Option<String>,
    written_text: fn() -> Option<String>,
    encode: fn(Outcome) -> Reply,
}

const CLAUDE: Client = Client::of::<ClaudeBridge>("claude");
const KIMI: Client = Client::of::<KimiBridge>("kimi");
const GROK: Client = Client::of::<GrokBridge>("grok");
const CLIENTS: [Client; 3] = [CLAUDE, KIMI, GROK];

impl Client {
    const fn of<B: Bridge>(name: &'static str) -> Self {
        Self {
            name,
            decode: B::decode,
            raw_input: B::raw_input,
            written_text: B::written_text,
            encode: B::encode,
        }
    }

    #[track_caller]
    fn event_from(&self, payload: impl Into<Vec<u8>>) -> Event {
        match (self.decode)(payload.into(), true) {
            Decoded::Event(event) => event,
            other => panic!("{}: {other:?}", self.name),
        }
    }

    #[track_caller]
    fn event(&self, payload: &Value) -> Event {
        self.event_from(payload.to_string())
    }

    #[track_caller]
    fn call(&self, payload: &Value) -> ToolCall {
        self.event(payload).tool.unwrap()
    }

    fn folder(&self) -> PathBuf {
        [env!("CARGO_MANIFEST_DIR"), "../../tests/fixtures/payloads", self.name].iter().collect()
    }

    fn payload(&self, name: &str) -> Vec<u8> {
        fs::read(self.folder().join(format!("{name}.json"))).unwrap()
    }

    /// A captured payload with some of its fields replaced.
    fn altered(&self, name: &str, fields: Value) -> Value {
        let mut payload: Value = serde_json::from_slice(&self.payload(name)).unwrap();
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        payload
    }

    fn payloads(&self) -> Vec<(String, Vec<u8>)> {
        let paths = fs::read_dir(self.folder()).unwrap().map(|entry| entry.unwrap().path());
        let mut names: Vec<String> =
            paths.map(|path| path.file_stem().unwrap().to_str().unwrap().into()).collect();
        names.sort();
        names.into_iter().map(|name| (name.clone(), self.payload(&name))).collect()
    }
}

/// The bridges that take a payload when none was named.
fn takers(payload: &[u8]) -> Vec<&'static str> {
    let takes = |client: &&Client| (client.decode)(payload.to_vec(), false) != Decoded::NotMine;
    CLIENTS.iter().filter(takes).map(|client| client.name).collect()
}

fn files(call: &ToolCall) -> Vec<(&str, svs_sdk::bridge::Action)> {
    call.files.iter().map(|file| (file.path.as_str(), file.action)).collect()
}

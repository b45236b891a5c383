//! A model server that speaks Anthropic's and OpenAI's streaming APIs, and lets the test answer.

use serde_json::{Value, json};
use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicU32, Ordering},
        mpsc::{self, Receiver, Sender},
    },
    thread,
};
use tiny_http::{Header, Response, Server};

/// Each agent's prompt holds a marker, by which its requests find their way to it.
type Lanes = Arc<Mutex<Vec<(String, Sender<Request>)>>>;

pub struct Model {
    pub url: String,
    lanes: Lanes,
}

/// A client that is waiting for the model's next words.
pub struct Request {
    http: tiny_http::Request,
    body: Value,
}

impl Model {
    pub fn start() -> Self {
        let server = Server::http("127.0.0.1:0").unwrap();
        let model =
            Self { url: format!("http://{}", server.server_addr()), lanes: Lanes::default() };
        let lanes = model.lanes.clone();
        thread::spawn(move || server.incoming_requests().for_each(|http| route(http, &lanes)));
        model
    }

    /// A marker for a prompt, and the requests of the conversation that holds it.
    pub fn lane(&self) -> (String, Receiver<Request>) {
        let mut lanes = self.lanes.lock().unwrap();
        let (marker, (sender, receiver)) = (format!("[lane {}]", lanes.len()), mpsc::channel());
        lanes.push((marker.clone(), sender));
        (marker, receiver)
    }
}

fn route(mut http: tiny_http::Request, lanes: &Lanes) {
    let path = http.url().split('?').next().unwrap_or_default();
    if !["/v1/messages", "/v1/chat/completions"].contains(&path) {
        _ = http.respond(Response::empty(404));
        return;
    }
    let mut bytes = Vec::new();
    _ = http.as_reader().read_to_end(&mut bytes);
    let request = Request { body: serde_json::from_slice(&bytes).unwrap_or_default(), http };
    let (conversation, lanes) = (request.conversation(), lanes.lock().unwrap());
    // A peer's marker can show up too, as its title. The agent's own is on a line by itself.
    let lane = lanes
        .iter()
        .find(|(marker, _)| conversation.lines().any(|line| line.ends_with(marker.as_str())));
    // Requests for a title offer no real tools.
    match lane.filter(|_| request.body["tools"].get(1).is_some()) {
        Some((_, agent)) => agent.send(request).unwrap_or_else(|unsent| unsent.0.finish()),
        None => request.finish(),
    }
}

fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(fields) => fields.values().map(strings).collect(),
        _ => String::new(),
    }
}

impl Request {
    fn messages(&self) -> &[Value] {
        self.body["messages"].as_array().map_or(&[], Vec::as_slice)
    }

    /// All that the model is shown.
    pub fn conversation(&self) -> String {
        self.messages().iter().map(strings).collect()
    }

    /// What has been added since the model last spoke.
    pub fn news(&self) -> String {
        let mut parts = self.messages().rsplit(|message| message["role"] == "assistant");
        parts.next().unwrap_or_default().iter().map(strings).collect()
    }

    pub fn finish(self) {
        self.answer(None);
    }

    pub fn call(self, tool: &str, input: &Value) {
        self.answer(Some((tool, input.to_string())));
    }

    fn answer(self, call: Option<(&str, String)>) {
        static ANSWERS: AtomicU32 = AtomicU32::new(0);
        let id = format!("mock_{}", ANSWERS.fetch_add(1, Ordering::Relaxed));
        let is_anthropic = self.http.url().starts_with("/v1/messages");
        let stream = if is_anthropic { anthropic } else { openai }(&id, &self.body["model"], call);
        let header = Header::from_bytes("Content-Type", "text/event-stream").unwrap();
        // A client may hang up on a side request.
        _ = self.http.respond(Response::from_string(stream).with_header(header));
    }
}

fn anthropic(id: &str, model: &Value, call: Option<(&str, String)>) -> String {
    let (block, delta, stop) = match call {
        Some((name, input)) => (
            json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input}),
            "tool_use",
        ),
        None => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": "Finished."}),
            "end_turn",
        ),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({"id": id, "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage});
    let events = [
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ];
    let frame =
        |event: Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    events.map(frame).concat()
}

fn openai(id: &str, model: &Value, call: Option<(&str, String)>) -> String {
    let (delta, finish) = match call {
        Some((name, input)) => {
            let function = json!({"name": name, "arguments": input});
            let call = json!({"index": 0, "id": id, "type": "function", "function": function});
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
        None => (json!({"role": "assistant", "content": "Finished."}), "stop"),
    };
    let choices = [
        json!({"index": 0, "delta": delta}),
        json!({"index": 0, "delta": {}, "finish_reason": finish}),
    ];
    let frame = |choice| {
        let chunk = json!({"id": id, "object": "chat.completion.chunk", "created": 0, "model": model, "choices": [choice]});
        format!("data: {chunk}\n\n")
    };
    choices.map(frame).concat() + "data: [DONE]\n\n"
}

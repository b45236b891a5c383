//! Damaged payloads. For a long run: `MUTATIONS=1000000 cargo test -p bridge-kit damaged`.

use crate::{CLIENTS, answers::answer, json::assert_same, takers};
use bridge_kit::json::Json;
use fastrand::Rng;
use serde_json::Value;
use svs_sdk::bridge::{Decision, Decoded};

const INSERTS: &str = r#"" \ \\ \" { } [ ] , : null true -1 1e99 \u \ud83d \udc00 \u001b[ \u001b] \n é 😀
    * / .. ' < & "":0, "toolResultTruncated":true, "subagentType":"", "agent_id":"a", "svs_target":"kimi","#;

fn damage(payload: &mut Vec<u8>, donor: &[u8], random: &mut Rng) {
    let start = random.usize(..=payload.len());
    let end = payload.len().min(start + random.usize(..12));
    let inserts: Vec<&str> = INSERTS.split_whitespace().collect();
    let borrowed = &donor[random.usize(..donor.len())..];
    match random.u8(..20) {
        0 => payload.truncate(start),
        1..4 => drop(payload.splice(start..end, [random.u8(..)])),
        4..8 => drop(payload.drain(start..end)),
        8..11 => {
            drop(payload.splice(start..start, borrowed.iter().copied().take(random.usize(..40))))
        }
        _ => drop(payload.splice(start..start, random.choice(inserts).unwrap().bytes())),
    }
}

/// Byte damage mostly breaks the syntax, so this swaps whole fields, and cuts them as Grok does.
fn transplant(payload: &[u8], donor: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let mut payload: Value = serde_json::from_slice(payload).ok()?;
    let donor: Value = serde_json::from_slice(donor).ok()?;
    for (key, value) in donor.as_object()? {
        let text = value.to_string();
        match random.u8(..8) {
            0 | 1 => payload[key] = value.clone(),
            2 => payload[key] = text[..text.floor_char_boundary(random.usize(..text.len()))].into(),
            _ => {}
        }
    }
    Some(payload.to_string().into())
}

#[test]
fn damaged_payloads_get_one_bridge_and_a_sound_answer() {
    let rounds = std::env::var("MUTATIONS").map_or(4000, |rounds| rounds.parse().unwrap());
    let payloads = CLIENTS.iter().flat_map(|client| client.payloads());
    let seeds: Vec<_> = payloads.map(|(_, payload)| payload).filter(|it| it.len() < 5000).collect();
    let mut random = Rng::with_seed(rounds);
    let mut events = 0;
    for _ in 0..rounds {
        let mut payload = random.choice(&seeds).unwrap().clone();
        let donor = random.choice(&seeds).unwrap();
        if random.bool() {
            payload = transplant(&payload, donor, &mut random).unwrap_or(payload);
        }
        for _ in 0..random.u8(1..3) {
            damage(&mut payload, donor, &mut random);
        }
        assert_eq!(takers(&payload).len(), 1);
        if let Ok(strict @ Value::Object(_)) = serde_json::from_slice(&payload) {
            assert!(Json::parse(&payload).is_whole());
            assert_same(&Json::parse(&payload), &strict, 3);
        }
        for client in CLIENTS {
            let Decoded::Event(event) = (client.decode)(payload.clone(), true) else { continue };
            events += 1;
            assert!(event.reach.model == 0 || event.subagent.is_none());
            let texts = [(client.raw_input)(), (client.written_text)()];
            let [model, user] = texts.each_ref().map(Option::as_deref);
            let answer = answer(&client, Decision::Ask(event.name), model, user);
            assert!(answer.is_null() || holds_only_strings(&answer));
        }
    }
    assert!(events > rounds / 2, "only {events} payloads were still events");
}

fn holds_only_strings(value: &Value) -> bool {
    value.is_string() || value.as_object().is_some_and(|it| it.values().all(holds_only_strings))
}

//! The JSON view, against serde_json.

use bridge_kit::json::{Json, quote};
use serde_json::{Value, json};

/// Asserts that both parsers read the same, as deep as the view indexes objects.
pub fn assert_same(ours: &Json, theirs: &Value, depth: u8) {
    match theirs {
        Value::Null => assert!(!ours.exists()),
        Value::Bool(flag) => assert_eq!((ours.is_true(), ours.is_false()), (*flag, !flag)),
        Value::Number(number) => assert!(!number.is_i64() || ours.integer() == number.as_i64()),
        Value::String(text) => assert!(ours.is(text) && ours.text().as_ref() == Some(text)),
        Value::Array(items) => {
            assert_eq!(ours.items().count(), items.len());
            ours.items().zip(items).for_each(|(ours, theirs)| assert_same(&ours, theirs, 3));
        }
        Value::Object(members) => {
            // The view lets no `null` hide an earlier duplicate.
            for (key, value) in members.iter().filter(|(_, value)| depth > 0 && !value.is_null()) {
                assert_same(ours.get(key), value, depth - 1);
            }
        }
    }
}

#[test]
fn strings_survive_and_no_part_passes_for_the_whole() {
    let mut random = fastrand::Rng::with_seed(2);
    let characters: Vec<char> = "\"\\/{}[],:u0 \n\r\t\u{8}\u{c}\0é😀".chars().collect();
    for _ in 0..300 {
        let text: String = (0..8).map(|_| random.choice(&characters).unwrap()).collect();
        assert_eq!(serde_json::from_str::<String>(&quote(&text)).unwrap(), text);
        let value =
            json!({&text: [text, {"a": [-12, null]}], "b": {"c": {"d": {"e": text}}}, "f": 10});
        let source = value.to_string().replace('😀', r"\ud83d\uDE00");
        assert!(Json::parse(source.as_bytes()).is_whole());
        assert_same(&Json::parse(source.as_bytes()), &value, 3);
        for length in 0..source.len() {
            let part = Json::parse(&source.as_bytes()[..length]);
            assert!(
                !part.is_whole() && part.get("f").integer().is_none_or(|f| f == 10),
                "{source} {length}"
            );
        }
    }
}

#[test]
fn a_long_string_ends_where_it_does_among_any_escapes() {
    let mut random = fastrand::Rng::with_seed(3);
    let pieces = ["\"", "\"", "\\", "a", "word ", "\u{a2}", "\u{71c}"];
    for _ in 0..5000 {
        let text: String =
            (0..random.usize(..40)).map(|_| random.choice(pieces).unwrap()).collect();
        let value = json!({"a": text, "b": [text], "c": "the \"end\""});
        let source = value.to_string();
        assert!(Json::parse(source.as_bytes()).is_whole(), "{source}");
        assert_same(&Json::parse(source.as_bytes()), &value, 3);
    }
}

#[test]
fn what_is_not_unicode_is_replaced() {
    let broken = Json::parse(b"\"\\ud83d \\ude00\\ud83d\\u0041\xff\\\\ud83d\"");
    let text = "\u{fffd} \u{fffd}\u{fffd}A\u{fffd}\\ud83d";
    assert_eq!(broken.text().unwrap(), text);
    assert_eq!(serde_json::from_str::<String>(&broken.source().unwrap()).unwrap(), text);
}

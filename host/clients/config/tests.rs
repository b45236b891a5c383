use super::*;
use crate::clients::Client;

const JSON: &[&str] = &[
    "",
    "\n",
    "// nothing yet\n",
    "{}",
    "{ }\n",
    "{\n}\n",
    "{ // empty\n}\n",
    r#"{"model":"opus"}"#,
    r#"{"hooks":{}}"#,
    r#"{"hooks":{"Stop":[]}}"#,
    r#"{ "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "curl http://x/#y"}]}]}, "z": 1 }"#,
    "{\n  \"hooks\": {}\n}\n",
    "{\n  \"hooks\": {\n    \"Stop\": [\n    ],\n    \"Other\": []\n  }\n}\n",
    "// top\n{\n  \"a\": 1, // one\n  \"b\": [1,2] // two\n  /* three\n  */\n}\n// end\n",
    "{\n  \"hooks\": {\n    \"Stop\": [\n      {\"hooks\": [{\"command\": \"lint\"},],}, // mine\n    ],\n  },\n}\n",
    "{\n  \"hooks\": {\"Stop\": 1},\n  \"hooks\": {\"Stop\": []}   \n\n}",
];

const TOML: &[&str] = &[
    "",
    "\n",
    "# nothing yet",
    "model = 'k2' # mine\n\n\n[providers.a]\n  key = \"x\"\n# the end\n",
    "hooks = []\n[a]\nb = 1\n",
    "hooks = [{ event = \"Stop\", command = \"lint\" }] # mine\n",
    "hooks = [\n  { event = \"Stop\", command = \"lint\" }, # mine\n]\n",
    "# SVS:HOOKS:START\n[[hooks]]\nevent = \"Stop\"\ncommand = \"lint\"\n# SVS:HOOKS:END\n[a]\nb = 1\n",
];

/// The text as people save it: any mix of tabs, CRLF, a BOM and no last newline.
fn variants(text: &str) -> impl Iterator<Item = String> {
    (0..16).map(move |bits| {
        let text = if bits & 1 == 0 { text } else { text.trim_end() };
        let text = text.replace("  ", if bits & 2 == 0 { "  " } else { "\t" });
        let text = text.replace('\n', if bits & 4 == 0 { "\n" } else { "\r\n" });
        [if bits & 8 == 0 { "" } else { BOM }, &text].concat()
    })
}

fn edited(name: &str, text: &str, wanted: &[Entry]) -> Config {
    let parse = |text: String| Config::parse(Path::new(name), text).unwrap();
    let edited = parse(text.to_owned()).text_with(wanted);
    parse(edited.unwrap_or_else(|error| panic!("{text:?}: {error:#}")))
}

#[test]
fn adding_is_idempotent_and_removing_restores_every_byte() {
    for (name, client, texts) in [("a.json", Client::Grok, JSON), ("a.toml", Client::Kimi, TOML)] {
        let wanted = Entry::personal(client, "/zoë's bin/svs-host", true);
        let moved = Entry::personal(client, "/bin/svs-host", false);
        for text in texts.iter().flat_map(|text| variants(text)) {
            let added = edited(name, &text, &wanted);
            assert_eq!(added.ours().count(), wanted.len(), "{text:?}");
            assert!(wanted.iter().all(|entry| added.entries.contains(entry)), "{text:?}");
            if text.contains('\r') {
                assert!(!added.text.replace("\r\n", "").contains('\n'), "{:?}", added.text);
            }
            assert_eq!(edited(name, &added.text, &wanted).text, added.text);
            let replaced = edited(name, &added.text, &moved);
            assert_eq!(edited(name, &replaced.text, &[]).text, text);
        }
    }
}

#[test]
fn an_entry_beside_ours_stays_out_of_the_comment_above() {
    let text = "{\"hooks\": {\"Stop\": [{\"hooks\": [ // both\n  {\"command\": \"svs-host\"}, {\"command\": \"lint\"}\n]}]}}";
    let left = edited("a.json", text, &[]).entries;
    assert_eq!(left.iter().map(|entry| &entry.command).collect::<Vec<_>>(), ["lint"]);
}

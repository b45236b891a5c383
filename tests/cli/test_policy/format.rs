//! Case files as people save and mistype them.

use super::{assert_ends, beside, report, run};

const CLEAN: &str = "\
settings [policy.unruly]
  | enabled = true
case: a refusal
  alice writes \"my notes.md\" with
    | deny two
    | lines
  expect deny \"two\\nlines\"
case: a peer
  alice edits api.py
  4 minutes pass
  bob runs rm api.py
  expect ask \"api.py\"
";

#[test]
fn it_reads_the_same_however_it_was_saved() {
    for text in [
        CLEAN.to_owned(),
        format!("\u{feff}{CLEAN}"),
        format!("\u{feff}# ours\n{CLEAN}").replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n  # why\n \t\n"),
        CLEAN.replace("\n  ", "\n\t").trim_end().to_owned(),
        CLEAN.replace("\ncase: a peer", "\n\u{feff}case: a peer"),
        CLEAN.replace("\"\n", "\"  # why\n").replace("pass\n", "pass \n"),
        CLEAN
            .replace("case:", "Case:")
            .replace("expect ask", "EXPECT Ask")
            .replace("bob runs", "Bob Runs"),
    ] {
        let report = report(&beside("unruly", &text));
        assert!(report["ok"] == true && report["passed"] == 2, "{text:?}: {report:#}");
    }
}

#[test]
fn a_mistake_is_named_with_its_line_and_no_case_runs() {
    for (line, message) in [
        ("alice edit a", "`alice edit` is unknown"),
        ("alice edits", "the path is missing"),
        ("alice edits my notes.md", "`notes.md` is unexpected"),
        ("expect denied", "`expect denied` is unknown"),
        ("expect deny api.py", "expected text in straight double quotes"),
        ("expect deny “api.py”", "expected text in straight double quotes"),
        ("expect deny \"api.py", "the text is not closed"),
        ("expect operations comit", "`comit` is no operation"),
        ("expect event kind = before-tool", "expected a JSON value"),
        ("case two", "a case starts with `case: NAME`"),
        ("case: idle", "this case expects nothing"),
        ("4 weeks pass", "write time as `4 minutes pass`"),
        ("99999 days pass", "at most ten years"),
        ("time is noon", "write the time as"),
        ("alice uses vim", "a session uses claude, kimi or grok"),
        ("vim sends {}", "`vim` is no client"),
        ("kimi sends gone.json", "cannot read gone.json"),
        ("settings policy.unruly.mod = 'x'", "`mod` is unknown"),
        ("settings policy.unrulee.mode = 'x'", "`unrulee` is no policy here"),
        ("file ../outside", "`../outside` is outside the project"),
        ("file .git/config", "`.git/config` is outside the project, or is one of git's"),
        ("branch ../up", "`../up` is no name for a branch"),
    ] {
        let text = format!("\u{feff}# ours\ncase: a\n\nalice edits a\nexpect pass\n{line}\n");
        let report = report(&beside("unruly", text.replace('\n', "\r\n")));
        let error = report["suites"][0]["errors"][0].as_str().unwrap_or_default();
        assert!(error.starts_with(&format!("rules/unruly.cases:6: {message}")), "{line}: {error}");
        assert_eq!([&report["passed"], &report["errors"]], [0, 1]);
    }
}

#[test]
fn a_mistake_in_a_whole_file_is_named() {
    let utf16: Vec<_> = "\u{feff}case: a".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (text, message) in [
        (&b"case: a\nexpect pass"[..], "cases:2: no session has done anything yet"),
        (b"\nalice edits a\nexpect pass", "cases:2: there is no case"),
        (b"settings [policy.unruly]\n\n| mode = 1", "cases:3: `mode` must be a string"),
        (b"case: a\nalice edits caf\xe9", "line 2 is not UTF-8"),
        (&utf16, "line 1 is not UTF-8"),
        (&vec![b'\n'; (16 << 20) + 1], "the limit is 16777216"),
    ] {
        assert_ends(&run(&beside("unruly", text), &["rules"]), 1, &[message]);
    }
}

#[test]
fn any_jumble_of_its_words_gets_a_report() {
    let words: Vec<_> = CLEAN.split_inclusive([' ', '\n', '"']).chain(["é", "#", "not "]).collect();
    let (scratch, mut random) = (beside("unruly", CLEAN), fastrand::Rng::with_seed(4));
    for number in 0..200 {
        let mut jumble = words[..words.len() - 3].to_vec();
        for _ in 0..random.usize(1..4) {
            let place = random.usize(..jumble.len());
            jumble[place] = words[random.usize(..words.len())];
        }
        scratch.write(format!("jumbles/{number}.cases"), jumble.concat());
    }
    scratch.drop_in("unruly", "unruly");
    let report = run(&scratch, &["--json", "jumbles"]).json();
    let suites = report["suites"].as_array().unwrap();
    assert_eq!(suites.len(), 200);
    assert!(suites.iter().all(|suite| suite["errors"][0].is_null() != suite["cases"][0].is_null()));
}

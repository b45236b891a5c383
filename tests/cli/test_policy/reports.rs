//! What is printed, for people and for CI.

use super::{assert_ends, beside, report, run};
use crate::support::{Answer, BINARY, Scratch};
use quick_xml::{Reader, events::Event};
use serde_json::json;

const MIXED: &str = "\
case: one that passes
  alice runs deny it
  expect deny \"it\"

case: one <that> fails
  alice runs log thinking hard
  expect deny \"secret\"
";

/// Each number with a fraction becomes `N`, since fuel, memory and time vary.
fn without_measures(text: &str) -> String {
    let mask = |word: &str| match word.trim_end().trim_end_matches(['M', 's']) {
        number if number.contains('.') && number.parse::<f64>().is_ok() => {
            word.replace(number, "N")
        }
        _ => word.to_owned(),
    };
    text.split_inclusive([' ', '\n']).map(mask).collect()
}

/// The names of the elements, in order. It fails on XML that is not well formed.
fn elements(xml: &str) -> Vec<String> {
    let (mut reader, mut names) = (Reader::from_str(xml), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(element) => {
                element.attributes().for_each(|attribute| _ = attribute.unwrap());
                names.push(element.name().as_ref().to_owned());
            }
            Event::Eof => return names,
            _ => {}
        }
    }
}

#[test]
fn a_failure_shows_expected_beside_actual_with_the_log_and_the_limits() {
    let answer = run(&beside("unruly", MIXED), &["rules"]);
    let expected = "\
running 2 cases in rules/unruly.cases
test one that passes ... ok
test one <that> fails ... FAILED
policy rules/unruly.wasm: fuel NM of 1000M, memory N MiB of 256 MiB

failures:

---- one <that> fails ----
rules/unruly.cases:7: alice runs log thinking hard
  expected: deny \"secret\"
    actual: pass
  built-in bridge-claude: fuel NM of 1000M, memory N MiB of 256 MiB
  built-in matcher: fuel NM of 1000M, memory N MiB of 256 MiB
  unruly.wasm: fuel NM of 1000M, memory N MiB of 256 MiB
    log: thinking hard

test result: FAILED. 1 passed; 1 failed; finished in Ns
";
    assert_eq!((answer.status, without_measures(&answer.stdout).as_str()), (1, expected));
}

#[test]
fn json_has_the_same_facts() {
    let report = report(&beside("unruly", MIXED));
    assert_eq!([&report["passed"], &report["failed"], &report["errors"]], [1, 1, 0]);
    let case = &report["suites"][0]["cases"][1];
    let step = "alice runs log thinking hard";
    assert_eq!(
        case["failure"],
        json!({"line": 7, "step": step, "expected": "deny \"secret\"", "actual": "pass"})
    );
    let usage = &case["guests"][2];
    assert_eq!(usage["log"], "thinking hard\n");
    for (used, limit) in [("fuel", "fuelLimit"), ("memory", "memoryLimit")] {
        assert!((1..usage[limit].as_u64().unwrap()).contains(&usage[used].as_u64().unwrap()));
    }
}

#[test]
fn junit_has_failures_and_errors_and_is_never_green_for_an_empty_run() {
    let scratch = beside("unruly", MIXED);
    scratch.write("rules/zero.wasm", "");
    let answer = run(&scratch, &["--junit", "rules"]);
    assert_ends(&answer, 1, &["one &lt;that&gt; fails", "tests=\"2\" failures=\"1\"", "is empty"]);
    assert_eq!(
        elements(&answer.stdout).join(" "),
        "testsuites testsuite testcase system-out testcase failure system-out \
         testsuite testcase error"
    );
    assert_ends(&run(&Scratch::plain(), &["--junit"]), 1, &["<error message=\"no case ran\""]);
}

#[test]
fn a_case_files_text_cannot_drive_a_terminal() {
    let failing = "case: a\u{1b}[2j\nalice runs log \u{1b}[2j\u{7}\nexpect deny\n";
    for cases in [failing, "al\u{1b}[2jice\u{7} edits a"] {
        let scratch = beside("unruly", cases);
        for arguments in [&["rules"][..], &["rules", "--junit"]] {
            let mut command = scratch.command(BINARY);
            command.env("CLICOLOR_FORCE", "1").arg("test-policy").args(arguments);
            let printed = Answer::of(&mut command, b"").stdout;
            assert!(printed.contains("[2j"), "{printed:?}");
            assert!(!printed.contains("\u{1b}[2j") && !printed.contains('\u{7}'), "{printed:?}");
        }
    }
}

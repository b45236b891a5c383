//! What is saved before a peer's file is overwritten or discarded.

use super::holders;
use crate::support::Scratch;
use std::fs;

fn saved(scratch: &Scratch) -> Vec<String> {
    let files = fs::read_dir(scratch.state("saved")).into_iter().flatten();
    files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn an_idle_peers_file_is_saved_and_both_sessions_are_told_where() {
    for line in [None, Some("echo x > api.py"), Some("rm api.py"), Some("git reset --hard")] {
        let scratch = Scratch::new();
        let (a, b) = holders(&scratch);
        scratch.pass_time(200);
        let call = line.map_or_else(|| b.write_call("api.py", "x"), |line| b.shell_call(line));
        let answer = b.before(&call);
        let [copy] = &saved(&scratch)[..] else { panic!("{line:?}: {answer:?}") };
        assert_eq!(scratch.read(scratch.state("saved").join(copy)), scratch.read("api.py"));
        assert!(answer.for_model().contains(copy), "{answer:?}");
        assert!(a.prompt("go on").for_model().contains(copy), "{line:?}");
    }
}

#[test]
fn nothing_is_saved_for_a_denied_call_an_edit_or_the_callers_own_file() {
    let scratch = Scratch::new();
    let (_, b) = holders(&scratch);
    b.ask_shell("rm api.py").denied();
    scratch.pass_time(200);
    b.ask_shell("git add -A").decided("ask");
    b.ask_shell("rm ui.py").assert_passes();
    b.ask_edit("api.py").assert_passes();
    assert_eq!(saved(&scratch), [""; 0]);
}

#[test]
fn a_file_too_large_to_save_is_named_as_not_saved() {
    let scratch = Scratch::new();
    let (_, b) = holders(&scratch);
    let file = fs::File::options().write(true).open(scratch.root.join("api.py")).unwrap();
    file.set_len((16 << 20) + 1).unwrap();
    scratch.pass_time(200);
    let answer = b.ask_shell("rm api.py");
    assert!(answer.for_model().contains("\"api.py\" is NOT saved"), "{answer:?}");
}

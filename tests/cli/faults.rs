//! Bad input and a broken machine: the call goes on, and what can be checked still is.

use crate::support::{Answer, BINARY, Client::*, Scratch, Session, files_below, time_ago};
use serde_json::json;
use std::{
    fs::{self, File},
    io::Write,
    os::unix::fs::symlink,
    process::{Command, Stdio},
};

fn two(scratch: &Scratch) -> (Session<'_>, Session<'_>) {
    (scratch.session(Claude, "aaa"), scratch.session(Claude, "bbb"))
}

/// The hook, started by a shell that has first run `setup`.
fn hook_after(scratch: &Scratch, setup: &str) -> Command {
    let mut shell = scratch.command("bash");
    shell.args(["-c", &format!("{setup}\nexec \"$0\" hook claude"), BINARY]);
    shell
}

#[track_caller]
fn assert_fails(answer: &Answer, reason: &str) {
    assert!(
        answer.status == 1 && answer.stdout.is_empty() && answer.stderr.contains(reason),
        "{answer:#?}"
    );
}

/// `aaa` holds `api.py`. That must still count, and the user must hear of the fault, but not each time.
#[track_caller]
fn assert_degrades(scratch: &Scratch, hook: impl Fn() -> Command, fault: &str) {
    let (a, b) = two(scratch);
    let first = b.ask_through(&mut hook(), "ui.py");
    first.assert_passes();
    assert!(first.for_user().contains(fault), "{first:#?}");
    b.ask_through(&mut hook(), "ui.py").assert_silent();
    assert!(b.ask_through(&mut hook(), "api.py").denied().contains(&a.short));
}

#[test]
fn malformed_input_and_unknown_events_pass_in_silence() {
    let scratch = Scratch::plain();
    let deep = "[".repeat(200_000);
    let inputs: [&[u8]; 9] = [
        b"",
        b" \n",
        b"hello",
        b"null",
        b"[{}]",
        b"\xff\xfe{\0",
        deep.as_bytes(),
        br#"{"hook_event_name":"PreToolUse","session_id":"a""#,
        br#"{"hook_event_name":"Lunch","session_id":"a"}"#,
    ];
    for input in inputs {
        for arguments in [&[][..], &["hook", "claude"], &["hook", "kimi"], &["hook", "grok"]] {
            Answer::of(scratch.command(BINARY).args(arguments), input).assert_silent();
        }
    }
    assert!(!scratch.root.join(".claude").exists());
}

#[test]
fn stdin_that_is_left_open_is_answered() {
    let scratch = Scratch::plain();
    let (a, b) = two(&scratch);
    a.edit("api.py");
    let whole = b.before_payload(&b.edit_call("api.py")).to_string();
    for (input, is_denied) in [(whole.as_str(), true), (&whole[..40], false)] {
        let mut hook = b.hook().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut open = hook.stdin.take().unwrap();
        open.write_all(input.as_bytes()).unwrap();
        let output = hook.wait_with_output().unwrap();
        assert!(output.status.success());
        assert_eq!(String::from_utf8_lossy(&output.stdout).contains("deny"), is_denied);
    }
}

#[test]
fn bad_arguments_exit_with_one_and_the_reason() {
    let scratch = Scratch::plain();
    let (a, _) = two(&scratch);
    for arguments in
        [&["hook", "--nope"][..], &["hook", "nope"], &["hook", "claude", "nope"], &["nope"]]
    {
        assert_fails(&a.ask_through(scratch.command(BINARY).args(arguments), "api.py"), "nope");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn under_a_memory_cap_sixty_mebibytes_are_judged_and_more_than_the_limit_refused() {
    let scratch = Scratch::plain();
    let (a, b) = two(&scratch);
    a.edit("api.py");
    b.ask_edit("api.py").denied();
    let small = b.before_payload(&b.write_call("api.py", "CONTENT")).to_string();
    let write = |mebibytes: usize| {
        let payload = small.replace("CONTENT", &"x".repeat(mebibytes << 20));
        Answer::of(&mut hook_after(&scratch, "ulimit -v 524288"), payload.as_bytes())
    };
    write(60).denied();
    assert_fails(&write(65), "over 64 MiB");
    let endless = "ulimit -v 262144; exec </dev/zero";
    assert_fails(&Answer::of(&mut hook_after(&scratch, endless), b""), "over 64 MiB");
}

#[test]
#[cfg(target_os = "linux")]
fn a_panic_exits_with_one_and_is_logged() {
    let scratch = Scratch::plain().with_cold_cache();
    let (a, _) = two(&scratch);
    // No thread can have such a stack, and the compiler's thread pool panics without threads.
    let answer = a.ask_through(a.hook().env("RUST_MIN_STACK", (1u64 << 60).to_string()), "api.py");
    assert_fails(&answer, "internal error at ");
    assert!(scratch.read(scratch.cache.join("svs-host/log.jsonl")).contains("internal error at "));
}

#[test]
fn a_line_that_cannot_be_parsed_has_no_effect_and_is_not_blocked() {
    let scratch = Scratch::new();
    let (a, b) = two(&scratch);
    a.edit("api.py");
    let nested = format!("{}rm api.py ui.py{}", "( ".repeat(5000), " )".repeat(5000));
    for line in ["rm api.py ui.py 'open", "if true; then rm api.py ui.py", &nested] {
        let call = b.shell_call(line);
        b.before(&call).assert_passes();
        b.after(&call, 0, "");
    }
    assert_eq!((scratch.all_touches().len(), scratch.logged()), (1, String::new()));
    b.ask_shell("rm api.py ui.py").denied();
}

#[test]
fn a_damaged_record_or_line_is_skipped_and_mended() {
    let scratch = Scratch::plain();
    let (a, b) = two(&scratch);
    let c = scratch.session(Claude, "ccc");
    c.edit("ui.py");
    let future =
        json!({"sessionId": a.id, "lastSeenAt": time_ago(-7200), "startedAt": time_ago(-7200)});
    for damage in
        ["", "{\"sessionId\":", "\0\0\0", "[]", r#"{"lastSeenAt":"noon"}"#, &future.to_string()]
    {
        a.edit("api.py");
        scratch.write(scratch.state(&format!("sessions/{}.json", a.id)), damage);
        b.ask_edit("api.py").assert_silent();
        b.ask_edit("ui.py").denied();
        b.stop();
        a.stop();
        assert!(a.record()["startedAt"].as_str().unwrap() <= time_ago(0).as_str());
        b.ask_edit("api.py").denied();
    }

    let early =
        json!({"ts": time_ago(-7200), "sessionId": a.id, "tool": "Edit", "file": "early.py"});
    for log in ["file-touches.jsonl", "holdings.jsonl"].map(|name| scratch.state(name)) {
        let lines = format!("\0ui.py\n{}{early}\n{{\"file\":\"new.py\",\"ts", scratch.read(&log));
        scratch.write(&log, lines);
    }
    b.ask_edit("early.py").assert_silent();
    b.ask_edit("ui.py").denied();
    a.edit("new.py");
    b.ask_edit("new.py").denied();
}

#[test]
fn a_folder_in_place_of_a_file_or_the_reverse_is_replaced() {
    let scratch = Scratch::plain();
    let (a, b) = two(&scratch);
    let record = format!("sessions/{}.json", a.id);
    for folder in ["lock", "file-touches.jsonl", "holdings.jsonl", "log.jsonl", &record] {
        scratch.write(scratch.state(folder).join("x"), "");
    }
    scratch.write(scratch.state("notices"), "");
    a.edit("api.py").assert_silent();
    assert_eq!(b.ask_edit("api.py").for_user(), "");
    assert!(scratch.logged().contains("deny Edit of api.py"));
}

#[test]
fn a_lock_that_is_never_given_up_is_waited_for_only_so_long() {
    let scratch = Scratch::plain();
    let (a, b) = two(&scratch);
    a.edit("api.py");
    // To a hook, a holder that never lets go is one that was stopped.
    let lock = File::open(scratch.state("lock")).unwrap();
    lock.lock().unwrap();
    assert_degrades(&scratch, || b.hook(), "for over a second");
    assert!(scratch.logged().contains("for over a second"));
    lock.unlock().unwrap();
    a.ask_edit("ui.py").denied();
}

#[test]
fn a_hook_that_was_stopped_while_compiling_is_not_waited_for_for_ever() {
    let scratch = Scratch::plain().with_cold_cache();
    let (a, _) = two(&scratch);
    a.ask_edit("api.py").assert_silent();
    let artifact = scratch.compiled().pop().unwrap();
    fs::remove_file(&artifact).unwrap();
    let lock = File::create(artifact.with_extension("cwasm.lock")).unwrap();
    lock.lock().unwrap();
    let b = scratch.session(Claude, "bbb");
    b.ask_edit("api.py").denied();
    assert!(artifact.exists());
}

#[test]
fn a_full_disk_tears_nothing() {
    let scratch = Scratch::plain();
    let (a, b) = two(&scratch);
    a.edit("api.py");
    b.ask_edit("api.py");
    b.prompt("A title that is long enough to be cut off");
    let mut record = b.record();
    record["padding"] = json!("x".repeat(2000));
    scratch.write(scratch.state(&format!("sessions/{}.json", b.id)), record.to_string());
    assert_degrades(&scratch, || hook_after(&scratch, "trap '' XFSZ; ulimit -f 1"), "cannot write");
    assert_eq!(b.record(), record);
    assert!(
        !files_below(&scratch.state(""))
            .iter()
            .any(|file| file.extension() == Some("tmp".as_ref()))
    );
    b.edit("ui.py");
    a.ask_edit("ui.py").denied();
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "mounts a file system, which needs `unshare` and user namespaces"]
fn a_file_system_with_no_room_is_still_read() {
    let scratch = Scratch::plain();
    two(&scratch).0.edit("api.py");
    let script = r#"mkdir -p ../small && mount -t tmpfs -o size=64k none ../small &&
        cp -a .claude/state/. ../small && mount --bind ../small .claude/state &&
        ! cat /dev/zero >../small/filler 2>/dev/null && exec "$0" hook claude"#;
    let hook = || {
        let mut unshare = scratch.command("unshare");
        unshare.args(["-Urm", "bash", "-c", script, BINARY]);
        unshare
    };
    assert_degrades(&scratch, hook, "No space left");
}

/// Root writes wherever it likes, until it gives up the capability to.
fn heeding_permissions(mut command: Command) -> Command {
    #[cfg(target_os = "linux")]
    {
        const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
        // SAFETY: one system call, which takes no memory and no lock. It fails for other users.
        let give_up = || {
            unsafe { libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE) };
            Ok(())
        };
        unsafe { std::os::unix::process::CommandExt::pre_exec(&mut command, give_up) };
    }
    command
}

#[test]
fn a_read_only_state_is_still_read() {
    let scratch = Scratch::plain();
    let (a, b) = two(&scratch);
    a.edit("api.py");
    scratch.sh("chmod -R a-w .claude");
    assert_degrades(&scratch, || heeding_permissions(b.hook()), "Permission denied");
    scratch.sh("chmod -R u+w .claude");
}

#[test]
fn with_a_read_only_home_guests_are_compiled_afresh() {
    let warm = Scratch::plain();
    two(&warm).0.edit("api.py");
    let scratch = warm.with_cold_cache();
    let (_, b) = two(&scratch);
    scratch.sh("chmod a-w ..");
    let answer = b.ask_through(&mut heeding_permissions(b.hook()), "api.py");
    scratch.sh("chmod u+w ..");
    answer.denied();
    assert!(answer.for_user().contains("compiled afresh"), "{answer:#?}");
    assert!(!scratch.cache.exists());
}

#[test]
fn a_client_with_no_channel_to_the_user_has_its_model_told_once() {
    for client in [Kimi, Grok] {
        let scratch = Scratch::plain();
        scratch.write(".claude/state", "not a folder");
        let a = scratch.session(client, "aaa");
        assert!(a.edit("api.py").for_model().contains("cannot use"));
        a.edit("api.py").assert_silent();
    }
}

#[test]
fn a_clock_that_jumps_either_way_blocks_nobody_for_long() {
    for jump in [7200, -7200, 400 * 86400, -400 * 86400] {
        let scratch = Scratch::new();
        let (a, b) = two(&scratch);
        a.edit("api.py");
        a.ask_edit("claimed.py");
        scratch.turn_clock(jump);
        b.edit("api.py");
        b.edit("claimed.py");
        a.edit("ui.py");
        a.ask_edit("api.py").denied();
        b.ask_edit("ui.py").denied();
    }
}

#[test]
fn a_holding_outlasts_a_clock_that_is_wrong_for_a_while() {
    let scratch = Scratch::plain();
    let (a, b) = two(&scratch);
    a.edit("api.py");
    scratch.fill_log(999);
    scratch.turn_clock(-3600);
    b.edit("ui.py");
    scratch.turn_clock(3600);
    b.ask_edit("api.py").denied();
}

#[test]
fn symlinks_in_the_state_lead_no_write_and_no_deletion_out() {
    let id = two(&Scratch::plain()).0.id;
    let folders = [
        "..",
        ".",
        "sessions",
        "sessions/_archive",
        "inbox",
        "notices",
        "told",
        "saved",
        "subagents",
        "file-touches",
        "file-touches/_archive",
    ];
    let named =
        ["sessions/ID.json", "sessions/_archive/ID.json", "inbox/ID.jsonl", "notices/ID.jsonl"];
    let files =
        ["lock", ".gitignore", "file-touches.jsonl", "holdings.jsonl", "log.jsonl", "log.1.jsonl"];
    let all_files: Vec<_> =
        named.iter().chain(&files).map(|name| name.replace("ID", &id)).collect();
    let mut cases: Vec<_> = folders.map(|folder| (vec![folder.to_owned()], "")).into();
    cases.extend([(all_files.clone(), "old.json"), (all_files, "missing")]);
    for (links, target) in cases {
        let scratch = Scratch::plain();
        let (a, b) = two(&scratch);
        let outside = scratch.home.join("outside");
        let planted = ["file-touches-1.jsonl", "old.json"].map(|name| outside.join(name));
        planted.iter().for_each(|file| scratch.write(file, "mine"));
        for link in &links {
            let link = match link.as_str() {
                ".." => scratch.root.join(".claude"),
                "." => scratch.root.join(".claude/state"),
                link => scratch.state(link),
            };
            fs::create_dir_all(link.parent().unwrap()).unwrap();
            symlink(outside.join(target).components().as_path(), link).unwrap();
        }
        let has_state = !matches!(links[0].as_str(), "." | "..");
        assert_eq!(a.start().for_user().contains("remove the link"), !has_state, "{links:?}");
        a.edit("api.py");
        assert_eq!(b.ask_edit("api.py").decision().is_some(), has_state, "{links:?}");
        if has_state {
            scratch.fill_log(999);
        }
        a.edit("api.py");
        a.as_subagent("helper").send("SubagentStart", json!({}));
        a.end();
        assert_eq!(files_below(&outside), planted, "{links:?}");
        assert_eq!(planted.map(|file| scratch.read(file)), ["mine", "mine"], "{links:?}");
    }
}

#[test]
fn a_link_cannot_make_a_source_folder_the_state() {
    let scratch = Scratch::plain();
    scratch.write("src/state/sessions/data.json", "{}");
    scratch.sh("mkdir .claude && ln -s ../src/state .claude/state");
    assert!(two(&scratch).0.start().for_user().contains("remove the link"));
    assert_eq!(
        files_below(&scratch.root.join("src")),
        [scratch.root.join("src/state/sessions/data.json")]
    );
}

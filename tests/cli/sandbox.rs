//! Guests that misbehave, files that are no guests, and the cache of compiled code.

use crate::support::{Answer, Client::Claude, POLICIES, Scratch, guest};
use rustix::process::{Pid, Signal, kill_process};
use std::{
    fs::{self, File, Permissions},
    io::{BufRead, BufReader, Write},
    os::unix::fs::{FileExt, PermissionsExt},
    process::{Child, Stdio},
};

/// Both test guests take their orders from the command line.
fn order(name: &str, order: &str) -> Answer {
    let scratch = Scratch::new();
    scratch.drop_in(name, name);
    scratch.session(Claude, "a").ask_shell(order)
}

#[track_caller]
fn assert_held_up(answer: &Answer, file: &str, cause: &str) {
    let reason = answer.decided("ask");
    assert!([file, cause, "on_error"].iter().all(|part| reason.contains(part)), "{reason}");
    assert_eq!(answer.stderr, "");
}

#[track_caller]
fn assert_does_not_load(scratch: &Scratch, cause: &str) {
    assert_held_up(&scratch.session(Claude, "a").ask_edit("api.py"), "rule.wasm", cause);
    assert!(scratch.listed("rule")["cause"].as_str().unwrap().contains(cause));
}

fn with_rule(wasm: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(format!("{POLICIES}/rule.wasm"), wasm);
    scratch
}

/// Names in a component are plain text, so others of the same length can take their place.
fn renamed(mut wasm: Vec<u8>, old: &str, new: &str) -> Vec<u8> {
    let places: Vec<_> = memchr::memmem::find_iter(&wasm, old).collect();
    assert!(!places.is_empty());
    places.into_iter().for_each(|at| wasm[at..at + old.len()].copy_from_slice(new.as_bytes()));
    wasm
}

#[test]
fn each_misdeed_is_stopped_by_its_own_limit() {
    for (name, misdeed, limit) in [
        ("unruly", "loop", "it ran out of fuel"),
        ("unruly", "recurse", "it overflowed its stack"),
        ("unruly", "allocate", "it ran out of memory"),
        ("unruly", "panic", "it crashed: a panic"),
        ("unruly", "flood-log", "it produced too much output"),
        ("unruly", "huge-reason", "it produced too much output"),
        ("wasi-user", "sleep", "it tried to sleep"),
        ("wasi-user", "flood", "it produced too much output"),
        ("wasi-user", "http", "it tried to use the network"),
    ] {
        assert_held_up(&order(name, misdeed), &format!("{name}.wasm"), limit);
    }
}

#[test]
fn time_spent_in_the_host_is_limited_too() {
    assert_held_up(&order("unruly", "call-host"), "unruly.wasm", "it ran out of time");
}

#[test]
fn what_a_stopped_policy_told_others_is_dropped() {
    let scratch = Scratch::new();
    let (a, b) = (scratch.session(Claude, "a"), scratch.session(Claude, "b"));
    b.start();
    scratch.drop_in("unruly", "unruly");
    assert_held_up(&a.ask_shell("flood-tell"), "unruly.wasm", "it ran out of");
    a.ask_shell("tell hello").assert_passes();
    let told = b.prompt("go on").for_model();
    assert!(told.contains("hello") && !told.contains("notice 0"), "{told}");
}

#[test]
fn wasi_grants_nothing_and_what_is_printed_stays_out_of_the_answer() {
    assert_eq!(
        order("wasi-user", "report").denied(),
        "preopens=0 environment=0 arguments=0 stdin=0 tcp=false udp=false"
    );
    order("wasi-user", "print").assert_silent();
}

#[test]
fn a_reason_cannot_drive_a_terminal() {
    assert_eq!(order("unruly", "deny a\u{1b}[2J\u{202e}b").denied(), "a[2Jb");
}

/// A hook that has reached the policy which is to commit `misdeed`, and the rest of its trace.
fn hook_about_to(scratch: &Scratch, misdeed: &str) -> (Child, impl Iterator<Item = String>) {
    scratch.drop_in("pass-all", "first");
    scratch.drop_in("unruly", "second");
    let session = scratch.session(Claude, "a");
    let mut command = session.hook();
    command.env("SVS_DEBUG", "1").stdout(Stdio::null());
    let mut hook = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let payload = session.before_payload(&session.write_call("api.py", misdeed)).to_string();
    hook.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
    let mut trace = BufReader::new(hook.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(trace.any(|line| line.contains("first.wasm: pass")));
    (hook, trace)
}

#[test]
#[cfg(target_os = "linux")]
fn a_policy_is_not_charged_for_time_in_which_it_did_not_run() {
    use std::{thread::sleep, time::Duration};
    let scratch = Scratch::new();
    let (mut hook, trace) = hook_about_to(&scratch, "loop");
    let pid = Pid::from_child(&hook);
    let user_ticks = || -> u64 {
        let stat = fs::read_to_string(format!("/proc/{}/stat", pid.as_raw_nonzero())).unwrap();
        stat.rsplit_once(") ").unwrap().1.split(' ').nth(11).unwrap().parse().unwrap()
    };
    // By then it is well inside its loop.
    let enough = user_ticks() + 5;
    while user_ticks() < enough && hook.try_wait().unwrap().is_none() {
        sleep(Duration::from_millis(1));
    }
    if hook.try_wait().unwrap().is_none() {
        kill_process(pid, Signal::STOP).unwrap();
        sleep(Duration::from_millis(5100));
        kill_process(pid, Signal::CONT).unwrap();
    }
    let trace: String = trace.collect();
    hook.wait().unwrap();
    assert!(trace.contains("second.wasm: it ran out of fuel"), "{trace}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_moment_without_memory_is_not_held_against_a_policy() {
    let binary = crate::support::BINARY;
    let least = fs::metadata(binary).unwrap().len() >> 21;
    let mut failures = 0;
    for mebibytes in (least..least + 160).step_by(12) {
        let scratch = Scratch::plain();
        scratch.drop_in("deny-all", "rule");
        let capped = format!("ulimit -c 0 -v {}; exec \"$0\" policy list", mebibytes << 10);
        let answer = Answer::of(scratch.command("bash").args(["-c", &capped, binary]), b"");
        failures += usize::from(answer.stdout.contains("broken"));
        let states = ["collision", "rule"].map(|name| scratch.listed(name)["state"].clone());
        assert_eq!(states, ["on", "on"], "after {mebibytes} MiB");
    }
    assert!(failures > 0, "no cap was just tight enough");
}

#[test]
fn a_stuck_policy_delays_no_other_session() {
    let scratch = Scratch::new();
    let [b, c] = ["b", "c"].map(|name| scratch.session(Claude, name));
    let (mut stuck, _trace) = hook_about_to(&scratch, "call-host");
    // Frozen among its policies, with whatever it holds there.
    kill_process(Pid::from_child(&stuck), Signal::STOP).unwrap();

    let answers = [b.ask_edit("api.py"), c.ask_edit("api.py")];
    let was_stuck = stuck.try_wait().unwrap().is_none();
    stuck.kill().unwrap();
    stuck.wait().unwrap();
    assert!(was_stuck);
    answers[0].assert_silent();
    assert!(answers[1].denied().contains(&b.short));
}

#[test]
fn a_file_that_is_no_policy_is_named_with_the_cause() {
    let whole = guest("deny-all");
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 20960\n";
    for (wasm, cause) in [
        (&whole[..whole.len() / 2], "truncated"),
        (&whole[..6], "truncated"),
        (b"", "it is empty"),
        (b"(component)", "not WebAssembly"),
        (pointer.as_bytes(), "git lfs pull"),
        (&guest("matcher-blind"), "built for the matcher world"),
        (&guest("bridge-toy"), "built for the bridge world"),
        (b"\0asm\x01\0\0\0", "not built for the policy world"),
        (b"\0asm\x01\0\0\0\x01\x7f", "not built with wit-bindgen"),
    ] {
        assert_does_not_load(&with_rule(wasm), cause);
    }
}

#[test]
fn a_newer_wit_loads_only_if_this_host_has_all_that_it_uses() {
    let minor = renamed(guest("unruly"), "@1.0.0", "@1.1.0");
    assert_eq!(with_rule(&minor).session(Claude, "a").ask_shell("deny it").denied(), "it");
    let grown = renamed(minor, "head-author", "new-wonders");
    assert_does_not_load(&with_rule(grown), "built for version 1.1.0");
    let major = renamed(guest("unruly"), "@1.0.0", "@2.0.0");
    assert_does_not_load(&with_rule(major), "built for version 2.0.0");
}

#[test]
fn what_is_too_large_or_no_file_is_refused_unread() {
    for (make, cause) in [
        ("dd if=/dev/null of=rule.wasm bs=1 seek=33554433", "the limit is 33554432"),
        ("mkfifo rule.wasm", "not a regular file"),
        ("mkdir rule.wasm", "not a regular file"),
        ("ln -s /dev/zero rule.wasm", "not a regular file"),
        ("ln -s gone rule.wasm", "No such file"),
    ] {
        let scratch = Scratch::new();
        scratch.sh(&format!("mkdir -p {POLICIES} && cd {POLICIES} && {make}"));
        assert_does_not_load(&scratch, cause);
    }
}

#[test]
fn precompiled_code_in_the_folder_is_never_loaded() {
    let maker = Scratch::plain().with_cold_cache();
    maker.write("rule.wasm", guest("deny-all"));
    maker.svs(&["policy", "add", "rule.wasm"]).success();
    let native = fs::read(&maker.compiled()[0]).unwrap();
    assert_does_not_load(&with_rule(&native), "precompiled");

    let scratch = Scratch::new();
    scratch.write(format!("{POLICIES}/rule.cwasm"), native);
    let answer = scratch.session(Claude, "a").ask_edit("api.py");
    answer.assert_passes();
    assert!(answer.for_user().contains("rule.cwasm is not loaded"), "{answer:#?}");
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let scratch = with_rule(guest("deny-all")).with_cold_cache();
    let session = scratch.session(Claude, "a");
    session.ask_edit("api.py").denied();
    let hash = scratch.listed("rule")["sha256"].as_str().unwrap().to_owned();
    let is_ours = |path: &std::path::PathBuf| path.to_string_lossy().contains(&hash);
    let entry = scratch.compiled().into_iter().find(is_ours).unwrap();
    let sound = fs::read(&entry).unwrap();
    let damages: [fn(&File); 3] = [
        |file| file.set_len(5000).unwrap(),
        |file| file.set_len(0).unwrap(),
        |file| file.write_all_at(&[0xcc; 8192], 4096).unwrap(),
    ];
    for damage in damages {
        damage(&File::options().write(true).open(&entry).unwrap());
        assert_eq!(session.ask_edit("api.py").denied(), "deny-all denies every edit");
        assert!(fs::read(&entry).unwrap() == sound);
    }
    scratch.sh("for index in ~/.cache/svs-host/index-*; do test -s \"$index\" && echo '{' >\"$index\"; done");
    assert_eq!(session.ask_edit("api.py").denied(), "deny-all denies every edit");
}

#[test]
fn a_cache_that_others_can_write_is_not_used() {
    let scratch = with_rule(guest("deny-all")).with_cold_cache();
    let cache = scratch.cache.join("svs-host");
    fs::create_dir_all(&cache).unwrap();
    fs::set_permissions(&cache, Permissions::from_mode(0o777)).unwrap();
    let answer = scratch.session(Claude, "a").ask_edit("api.py");
    answer.denied();
    assert!(answer.for_user().contains("other users can write to"), "{answer:#?}");
    assert_eq!(fs::read_dir(cache).unwrap().count(), 0);
}

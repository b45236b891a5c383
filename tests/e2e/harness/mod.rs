//! Runs real clients offline. A test plays the model, one tool call at a time, so it never sleeps.

mod agent;
mod lab;
mod model;

pub use agent::Agent;
pub use lab::Lab;

use std::{
    env,
    process::Command,
    thread,
    time::{Duration, Instant},
};

/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(150);
/// Set inside the namespaces. Each test has its own cache, so that none depends on another.
const CACHE: &str = "SVS_E2E_CACHE";

/// Declares a test that runs in namespaces of its own.
#[macro_export]
macro_rules! isolated {
    ($name:ident, $body:expr) => {
        #[test]
        #[ignore = "needs the real clients: tools/install-clients"]
        fn $name() {
            $crate::harness::isolate(concat!(module_path!(), "::", stringify!($name)), $body);
        }
    };
}

/// Declares one test per client for each of these functions.
#[macro_export]
macro_rules! for_each_client {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            use $crate::{isolated, support::Client};
            isolated!(claude, || super::$name(Client::Claude));
            isolated!(kimi, || super::$name(Client::Kimi));
            isolated!(grok, || super::$name(Client::Grok));
        }
    )+};
}

/// Runs this test again with loopback as its only network. Its pid namespace ends whatever it leaves.
pub fn isolate(path: &str, body: fn()) {
    if env::var_os(CACHE).is_some() {
        return body();
    }
    let (_, name) = path.split_once("::").unwrap();
    let cache = tempfile::tempdir().unwrap();
    let output = Command::new("unshare")
        .args(["--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"])
        .args(["sh", "-c", "ip link set lo up && \"$@\"", "sh"])
        .arg(env::current_exe().unwrap())
        .args(["--ignored", "--exact", name])
        .env_clear()
        .env(CACHE, cache.path())
        .env("PATH", env::var("PATH").unwrap() + ":/usr/sbin:/sbin")
        .output()
        .expect("these tests need Linux and its unshare");
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && printed.contains(" 1 passed"), "{printed}");
}

#[track_caller]
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "expected {parts:?} in:\n{text}");
}

//! Seeded mixed events from 32 sessions, with hooks killed or the state deleted under them.
//! `SVS_STRESS=long` runs the long form.

use crate::support::{
    Answer, CLIENTS, Client::Claude, LOCK_NOT_HAD, Scratch, Session, at_once, files_below,
    undisturbed,
};
use fastrand::Rng;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde_json::{Value, json};
use std::{
    collections::{HashMap, HashSet},
    env, fs,
    io::{self, PipeReader, PipeWriter, Read, Write},
    os::{fd::AsRawFd, unix::process::CommandExt},
    process::Stdio,
    sync::{
        Mutex,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

const SESSIONS: usize = 32;
const THREADS: usize = 8;
/// Files are fought over for this many events, and then never again.
const EVENTS_PER_BATCH: usize = 40;

struct Run<'a> {
    scratch: &'a Scratch,
    sessions: Vec<Session<'a>>,
    events: AtomicUsize,
    kills: AtomicUsize,
    /// How long the last hook took, so that kills fall anywhere in a hook's life on any machine.
    lifetime_micros: AtomicU64,
    facts: Mutex<Facts>,
    /// Every hook inherits it, and so does whatever a hook starts.
    tether: PipeWriter,
}

/// What hooks and commands have acknowledged.
#[derive(Default)]
struct Facts {
    holders: HashMap<String, (usize, Instant)>,
    denials: usize,
    touches: HashSet<(String, String)>,
    sent: Vec<(usize, String)>,
    heard: HashMap<String, String>,
    /// The number of each session's last pull request. They only go up.
    pull_requests: HashMap<String, usize>,
}

impl Run<'_> {
    /// None if the hook was killed. What it had printed by then has still reached the client.
    fn send(&self, session: &Session, payload: &Value, rng: &mut Rng) -> Option<Answer> {
        self.events.fetch_add(1, Relaxed);
        let (is_doomed, moment) = (rng.usize(..6) == 0, rng.f64());
        let mut hook = session.hook();
        hook.stdin(Stdio::piped()).stdout(Stdio::piped());
        let tether = self.tether.as_raw_fd();
        // SAFETY: one system call, which takes no memory and no lock.
        unsafe { hook.pre_exec(move || Ok(_ = libc::fcntl(tether, libc::F_SETFD, 0))) };
        let (mut child, started) = (hook.spawn().unwrap(), Instant::now());
        child.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
        if is_doomed {
            thread::sleep(
                Duration::from_micros(self.lifetime_micros.load(Relaxed)).mul_f64(moment),
            );
            child.kill().unwrap();
        }
        let mut stdout = String::new();
        child.stdout.take().unwrap().read_to_string(&mut stdout).unwrap();
        let status = child.wait().unwrap().code();
        let mut facts = self.facts.lock().unwrap();
        facts.heard.entry(session.id.clone()).or_default().push_str(&stdout);
        if is_doomed && status.is_none() {
            self.kills.fetch_add(1, Relaxed);
            return None;
        }
        self.lifetime_micros.store(started.elapsed().as_micros() as u64, Relaxed);
        Some(Answer { status: status.unwrap_or(-1), stdout, stderr: String::new() }.success())
    }

    fn edit(&self, index: usize, rng: &mut Rng) -> Option<()> {
        let session = &self.sessions[index];
        let file =
            format!("{}-{}.py", self.events.load(Relaxed) / EVENTS_PER_BATCH, rng.usize(..8));
        let call = match rng.bool() {
            true => session.edit_call(&file),
            false => session.shell_call(&format!("echo x >> {file}")),
        };
        let asked = Instant::now();
        if self.send(session, &session.before_payload(&call), rng)?.decision().is_some() {
            self.facts.lock().unwrap().denials += 1;
            return None;
        }
        self.scratch.write(&file, &session.id);
        let earlier = self.facts.lock().unwrap().holders.insert(file.clone(), (index, asked));
        // Only a machine that stood still could let a holder grow idle meanwhile.
        let rival = earlier.filter(|(holder, at)| *holder != index && at.elapsed().as_secs() < 170);
        assert_eq!(rival, None, "{} was let through to {file}", session.short);
        self.send(session, &session.after_payload(&call, 0, "ok"), rng)?;
        self.facts.lock().unwrap().touches.insert((session.id.clone(), file));
        Some(())
    }

    fn open_pull_request(&self, session: &Session, rng: &mut Rng) -> Option<()> {
        let call = session.shell_call("gh pr create --fill");
        self.send(session, &session.before_payload(&call), rng)?.assert_passes();
        let number = self.events.load(Relaxed);
        let url = format!("https://github.com/example/app/pull/{number}\n");
        self.send(session, &session.after_payload(&call, 0, &url), rng)?;
        self.facts.lock().unwrap().pull_requests.insert(session.id.clone(), number);
        Some(())
    }

    fn notify(&self, index: usize, rng: &mut Rng) {
        let (to, text) = (rng.usize(..SESSIONS), format!("note-{:016x}", rng.u64(..)));
        if to != index {
            self.events.fetch_add(1, Relaxed);
            let sent = self.sessions[index].svs(&["peers", "notify", &self.sessions[to].id, &text]);
            if !sent.stderr.contains(LOCK_NOT_HAD) {
                sent.success();
                self.facts.lock().unwrap().sent.push((to, text));
            }
        }
    }

    fn step(&self, index: usize, rng: &mut Rng) {
        let session = &self.sessions[index];
        let visitor = self.scratch.session(session.client, &format!("v{index}x"));
        let payload = match rng.usize(..13) {
            0..=5 => return self.edit(index, rng).unwrap_or_default(),
            6 => return self.notify(index, rng),
            7 => session.before_payload(&session.shell_call("git reset --hard")),
            8 => session.payload("UserPromptSubmit", json!({"prompt": "go on"})),
            9 => session.payload("Stop", json!({})),
            10 => session.payload("SessionStart", json!({"source": "compact"})),
            11 => return self.open_pull_request(session, rng).unwrap_or_default(),
            _ => {
                let event = if rng.bool() { "SessionStart" } else { "SessionEnd" };
                self.send(&visitor, &visitor.payload(event, json!({})), rng);
                return;
            }
        };
        self.send(session, &payload, rng);
    }
}

fn is_long() -> bool {
    env::var("SVS_STRESS").is_ok_and(|form| form == "long")
}

fn sessions(scratch: &Scratch) -> Vec<Session<'_>> {
    (0..SESSIONS).map(|index| scratch.session(CLIENTS[index % 3], &format!("s{index}x"))).collect()
}

/// The lines that parse. A kill may tear one, which then was never acknowledged.
fn logged_touches(scratch: &Scratch) -> HashSet<(String, String)> {
    let mut logs = files_below(&scratch.state("file-touches"));
    logs.push(scratch.state("file-touches.jsonl"));
    let text: Vec<_> = logs.iter().map(|log| scratch.read(log)).collect();
    let parse = |line| {
        let touch: Value = serde_json::from_str(line).ok()?;
        Some((touch["sessionId"].as_str()?.to_owned(), touch["file"].as_str()?.to_owned()))
    };
    text.iter().flat_map(|log| log.lines()).filter_map(parse).collect()
}

fn assert_records_are_whole(scratch: &Scratch) {
    let mut records = files_below(&scratch.state("sessions"));
    records.retain(|file| file.extension().unwrap() == "json");
    for file in records {
        let record: Value = serde_json::from_str(&scratch.read(&file)).unwrap();
        assert_eq!(record["sessionId"], file.file_stem().unwrap().to_str().unwrap());
    }
}

#[test]
fn killed_hooks_break_no_promise() {
    let events = if is_long() { 20_000 } else { 600 };
    undisturbed(Scratch::new, |scratch| {
        let (events_sent, kills, lifetime_micros, facts) = Default::default();
        let (tether_end, tether) = io::pipe().unwrap();
        let run = Run {
            scratch,
            sessions: sessions(scratch),
            events: events_sent,
            kills,
            lifetime_micros,
            facts,
            tether,
        };
        for session in &run.sessions {
            session.prompt("work");
        }
        scratch.fill_log(970);
        at_once(&Vec::from_iter(0..THREADS), |&thread| {
            let mut rng = Rng::with_seed(thread as u64);
            while run.events.load(Relaxed) < events {
                run.step(thread + THREADS * rng.usize(..SESSIONS / THREADS), &mut rng);
            }
        });

        // A sweep would delete a broken record, but would leave the session untitled.
        assert_records_are_whole(scratch);
        assert!(run.sessions.iter().all(|session| session.record()["title"] == "work"));
        scratch.session(Claude, "sweeper").start();
        let mut left = files_below(&scratch.home);
        left.retain(|file| file.extension() == Some("tmp".as_ref()));
        assert!(left.is_empty(), "{left:?}");
        let log = scratch.logged();
        let faults = log.lines().filter(|line| line.contains("\"fault\""));
        let (waits, others): (Vec<_>, Vec<_>) = faults.partition(|it| it.contains(LOCK_NOT_HAD));
        assert!(others.is_empty(), "{others:#?}");

        let facts = run.facts.into_inner().unwrap();
        let lost: Vec<_> = facts.touches.difference(&logged_touches(scratch)).cloned().collect();
        assert_eq!(lost, []);
        for (to, text) in &facts.sent {
            let id = &run.sessions[*to].id;
            let waiting = scratch.read(scratch.state(&format!("inbox/{id}.jsonl")));
            let was_heard = facts.heard.get(id).is_some_and(|heard| heard.contains(text));
            assert!(was_heard || waiting.contains(text), "{text} to {id} is lost");
        }
        for (id, number) in &facts.pull_requests {
            let file = scratch.home.join(format!(".claude/state/orchestkit/my app/{id}.json"));
            let record: Value = serde_json::from_str(&scratch.read(file)).unwrap();
            assert!(record["last_pr"]["number"].as_u64() >= Some(*number as u64), "{record}");
        }
        drop(run.tether);
        assert_no_process_is_left(&tether_end);
        let counts = [run.kills.into_inner(), facts.denials, facts.touches.len(), facts.sent.len()];
        println!("{events} events; kills, denials, touches and messages: {counts:?}");
        println!("hooks in the log that gave up on the lock: {}", waits.len());
        assert!(!facts.pull_requests.is_empty());
        assert!(!counts.contains(&0) && scratch.state("file-touches/_archive").exists());
    });
}

/// A killed hook's git ends by itself, so it is given time to.
fn assert_no_process_is_left(tether_end: &PipeReader) {
    let patience = Timespec::try_from(Duration::from_secs(30)).unwrap();
    let closed = poll(&mut [PollFd::new(tether_end, PollFlags::IN)], Some(&patience));
    assert_eq!(closed, Ok(1), "a hook has left a process running");
}

#[test]
fn the_state_may_be_deleted_at_any_moment() {
    let scratch = Scratch::new();
    let sessions = sessions(&scratch);
    let rounds = if is_long() { 200 } else { 10 };
    at_once(&Vec::from_iter(0..THREADS), |&thread| {
        let (session, mut rng) = (&sessions[thread], Rng::with_seed(thread as u64));
        for round in 0..rounds {
            if rng.usize(..3) == 0 {
                _ = fs::remove_dir_all(scratch.state(""));
            }
            let answers = [session.prompt("go"), session.edit(&format!("{thread}-{round}.py"))];
            let told = answers.map(|answer| answer.stdout).concat();
            assert!(!told.contains("cannot"), "{told}");
        }
    });
    sessions[0].edit("api.py");
    sessions[1].ask_edit("api.py").denied();
    sessions[0].prompt("go");
    assert_records_are_whole(&scratch);
    assert_eq!(scratch.sh("git status --porcelain .claude"), "");
}

#[test]
fn hooks_killed_on_a_cold_cache_leave_it_usable() {
    let scratch = Scratch::plain().with_cold_cache();
    let (a, b) = (scratch.session(Claude, "aaa"), scratch.session(Claude, "bbb"));
    let payload = a.before_payload(&a.edit_call("api.py")).to_string();
    // Each lives longer than the one before, until one has had time to compile its guests.
    for millis in (0..).map(|round| 1.5f64.powi(round)) {
        let mut hook = a.hook().stdin(Stdio::piped()).spawn().unwrap();
        hook.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
        thread::sleep(Duration::from_millis(millis as u64));
        hook.kill().unwrap();
        if let Some(status) = hook.wait().unwrap().code() {
            assert_eq!(status, 0);
            break;
        }
    }
    b.start();
    assert_eq!(b.ask_edit("api.py").for_user(), "");
    assert!(scratch.logged().contains("deny Edit of api.py"));
    let cached = files_below(&scratch.cache);
    assert!(cached.iter().all(|file| file.extension().unwrap() != "tmp"), "{cached:?}");
}

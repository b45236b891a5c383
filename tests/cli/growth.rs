//! A month of use leaves no more on disk than a week or so.

use crate::support::{CLIENTS, Client::Claude, Scratch, Session, Sleeper, files_below};
use serde_json::json;
use std::path::Path;

/// How many files, and how many bytes.
fn size(folder: &Path) -> (usize, u64) {
    let files = files_below(folder);
    (files.len(), files.iter().map(|file| file.metadata().unwrap().len()).sum())
}

/// A new session collides, saves a copy, commits, fills the log and leaves an unread message.
fn work_for_a_day(scratch: &Scratch, resident: &Session, day: usize) {
    let visitor = scratch.session(CLIENTS[day % 3], &format!("d{day}x"));
    visitor.prompt("work");
    visitor.shell(&format!("echo {day} > api.py"));
    visitor.shell(&format!("touch {day}-{{1..20}}.py; git add .; git commit -qm work"));
    resident.edit("api.py");
    visitor.ask_edit("api.py").denied();
    resident.svs(&["peers", "notify", &visitor.id, "unread"]).success();
    scratch.fill_log(999);
    resident.edit("api.py");
    resident.send("SubagentStart", json!({"agent_id": format!("agent{day}")}));
    if day.is_multiple_of(2) {
        visitor.end();
    }
}

#[test]
fn thirty_days_of_use_stay_within_bounds() {
    let (scratch, process) = (Scratch::new(), Sleeper::new());
    let resident = Session { pid: Some(process.pid()), ..scratch.session(Claude, "resident") };
    let bus = scratch.home.join(".claude/state");
    for day in 0..30 {
        scratch.turn_clock(24 * 3600 + 60);
        work_for_a_day(&scratch, &resident, day);
        scratch.session(Claude, "early").start();
        let most_files = [
            ("sessions", 3),
            ("file-touches", 1),
            ("inbox", 8),
            ("notices", 3),
            ("subagents", 1),
            ("saved", 2),
        ];
        for (folder, most) in most_files {
            let files = files_below(&scratch.state(folder));
            assert!(files.len() <= most, "day {day}: {files:#?}");
        }
        assert!(scratch.lines("holdings.jsonl").len() < 60, "day {day}");
        assert!(size(&scratch.state("")).1 < 200 << 10, "day {day}");
        assert!(size(&bus).0 <= 9, "day {day}: {:#?}", files_below(&bus));
    }
    println!("files and bytes: state {:?}, bus {:?}", size(&scratch.state("")), size(&bus));
}

#[test]
fn the_cache_does_not_grow_with_use_and_is_cut_back_to_its_limit() {
    let scratch = Scratch::plain().with_cold_cache();
    let cache = scratch.cache.join("svs-host");
    scratch.session(Claude, "first").start();
    let warm = size(&cache);
    let stale = std::fs::File::create(cache.join("stale.cwasm")).unwrap();
    stale.set_len(600 << 20).unwrap();
    for index in 0..5 {
        let session = scratch.session(Claude, &format!("s{index}x"));
        session.start();
        session.edit(&format!("{index}.py"));
    }
    assert_eq!(size(&cache), warm);
}

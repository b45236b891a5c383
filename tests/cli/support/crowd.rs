//! Many hooks at the same time.

use super::Scratch;
use std::{
    io::{self, Write},
    panic::{self, AssertUnwindSafe},
    sync::Barrier,
    thread,
};

pub const LOCK_NOT_HAD: &str = "for over a second";

/// Runs `act` for each item on a thread of its own, all from the same instant.
pub fn at_once<T: Sync, R: Send>(items: &[T], act: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (start, act) = (&Barrier::new(items.len()), &act);
    thread::scope(|scope| {
        let begin = |item| {
            scope.spawn(move || {
                start.wait();
                act(item)
            })
        };
        let threads: Vec<_> = items.iter().map(begin).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// A hook that has waited a second for the lock goes on without it, and says so. An overloaded
/// machine can cause that, so a story that fails after such a wait gets two more tries.
pub fn undisturbed(new: fn() -> Scratch, story: impl Fn(&Scratch)) {
    for tries_left in (0..3).rev() {
        let scratch = new();
        let Err(failure) = panic::catch_unwind(AssertUnwindSafe(|| story(&scratch))) else {
            return;
        };
        if tries_left == 0 || !scratch.logged().contains(LOCK_NOT_HAD) {
            panic::resume_unwind(failure);
        }
        // Past the test harness's capture, so that it shows although the next try passes.
        _ = writeln!(io::stderr(), "note: a hook gave up on the lock; running the story again");
    }
}

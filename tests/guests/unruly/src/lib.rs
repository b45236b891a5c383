//! Does as it is told: by its `mode` setting, else by the written text or the command line.
//!
//! The first word names a misdeed or a verdict, and any other text passes. The words after a verdict
//! are its reason, with those that name a context call replaced by the answer: `deny saw peers`.

use std::hint::black_box;
use svs_sdk::policy::{self, Request, Setting, Verdict, ask, deny, note, pass};

svs_sdk::policy!(check, on: BEFORE_EDIT | BEFORE_SHELL, settings: { "mode": Text });

const MEBIBYTE: usize = 1 << 20;

fn check(request: &Request) -> Verdict {
    let order = match policy::setting("mode") {
        Some(Setting::Text(mode)) => mode,
        _ => policy::written_text().or_else(policy::command_line).unwrap_or_default(),
    };
    let (verb, rest) = order.trim().split_once(char::is_whitespace).unwrap_or((order.trim(), ""));
    let reason = || match rest {
        "" => format!("unruly says {verb}"),
        _ => rest.split(' ').map(|word| echo(word, request)).collect::<Vec<_>>().join(" "),
    };
    match verb {
        "note" => note(reason()),
        "ask" => ask(reason()),
        "deny" => deny(reason()),
        "log" => {
            policy::log(&reason());
            pass()
        }
        "tell" => {
            policy::peers().iter().for_each(|peer| policy::tell(&peer.id, &reason()));
            pass()
        }
        "huge-reason" => deny("x".repeat(4 * MEBIBYTE)),
        "panic" => panic!("unruly was told to panic"),
        "recurse" => deny(recurse(0).to_string()),
        "loop" => for_ever(|_| ()),
        // Reserved but not filled, so that memory runs out before fuel does.
        "allocate" => for_ever(|_| black_box(Vec::<u8>::with_capacity(16 * MEBIBYTE)).leak()),
        "flood-log" => {
            let line = "flood ".repeat(1000);
            for_ever(|_| policy::log(&line))
        }
        "call-host" => for_ever(|_| (policy::peers(), policy::held_files(), policy::locate("."))),
        "flood-tell" => {
            let peer = policy::peers().pop().map(|peer| peer.id);
            let session = peer.or_else(|| request.session.clone()).unwrap_or_default();
            for_ever(|round| policy::tell(&session, &format!("notice {round}")))
        }
        _ => pass(),
    }
}

fn echo(word: &str, request: &Request) -> String {
    match word {
        "request" => format!("{request:?}"),
        "raw-input" => policy::raw_input().unwrap_or_default(),
        "written-text" => policy::written_text().unwrap_or_default(),
        "command-line" => policy::command_line().unwrap_or_default(),
        "script" => format!("{:?}", policy::script()),
        "changes" => format!("{:?}", policy::changes()),
        "hits" => format!("{:?}", policy::hits()),
        "held-files" => format!("{:?}", policy::held_files()),
        "peers" => format!("{:?}", policy::peers()),
        "locate" => format!("{:?}", policy::locate(".")),
        "branch" => format!("{:?}", policy::branch(".")),
        "head-author" => format!("{:?}", policy::head_author(".")),
        "work-tree" => format!("{:?}", policy::work_tree(".")),
        _ => word.into(),
    }
}

fn for_ever<T>(mut step: impl FnMut(u64) -> T) -> ! {
    let mut round = 0;
    loop {
        black_box(step(round));
        round = black_box(round + 1);
    }
}

/// Keeps nothing in linear memory, so that it is the call stack that overflows.
fn recurse(depth: u64) -> u64 {
    if depth == u64::MAX { 0 } else { recurse(depth + 1).rotate_left(7) ^ depth }
}

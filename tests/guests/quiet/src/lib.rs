//! Wants only the end of a session. It speaks whenever it runs, so a needless run shows.

use svs_sdk::policy::{Request, Verdict, note};

svs_sdk::policy!(check, on: SESSION_END);

fn check(_: &Request) -> Verdict {
    note("quiet ran")
}

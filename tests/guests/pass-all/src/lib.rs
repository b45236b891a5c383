//! Passes every edit.

use svs_sdk::policy::{Request, Verdict, pass};

svs_sdk::policy!(check, on: BEFORE_EDIT);

fn check(_: &Request) -> Verdict {
    pass()
}

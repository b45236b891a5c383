//! Denies every edit.

use svs_sdk::policy::{Request, Verdict, deny};

svs_sdk::policy!(check, on: BEFORE_EDIT);

fn check(_: &Request) -> Verdict {
    deny("deny-all denies every edit")
}

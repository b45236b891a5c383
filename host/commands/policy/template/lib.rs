//! Keeps agents from editing lock files by hand.

use svs_sdk::policy::{Request, Verdict, changes, deny, pass};

// The other events, and all that a policy may ask, are in sdk/wit/policy.wit.
svs_sdk::policy!(check, on: BEFORE_EDIT);

fn check(_: &Request) -> Verdict {
    for change in changes() {
        let path = change.place.path;
        if path.ends_with(".lock") {
            return deny(format!("{path:?} is generated. Run the package manager."));
        }
    }
    pass()
}

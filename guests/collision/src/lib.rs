use svs_sdk::policy::{Request, Verdict, pass};

svs_sdk::policy!(check, on: BEFORE_HIT | BEFORE_OPERATION, settings: { "shared": Texts });

fn check(_: &Request) -> Verdict {
    pass()
}

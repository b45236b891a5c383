//! A stand-in for the host, and builders for what it hands to the rule.

mod offers;
mod repository;
mod verdicts;

use crate::{Decision, context::Context, decide};
use svs_sdk::policy::shell::*;
use svs_sdk::policy::{
    Action, Contact, EventKind, HeldFile, Hit, Holding, Peer, Place, Relation, Request, Verdict,
    WorkTree,
};

#[derive(Default)]
struct Scene {
    checkout: String,
    /// Where the call runs, below `checkout`.
    start: String,
    shared: Vec<String>,
    operations: Vec<Operation>,
    effects: Vec<Effect>,
    hits: Vec<Hit>,
    peers: Vec<Peer>,
    head_author: Option<Peer>,
    work_tree: Option<WorkTree>,
}

impl Scene {
    fn decide(&self, reason_limit: u32) -> Decision {
        let request = Request {
            event: EventKind::BeforeTool,
            client: "claude".into(),
            session: Some("bbbbbbbb-long".into()),
            subagent: None,
            tool: None,
            now_ms: 0,
            reason_limit,
            extra: Vec::new(),
        };
        decide(&request, self)
    }

    /// The verdict's kind and text, for a client that shows 256 characters.
    fn says(&self) -> (&'static str, String) {
        parts(self.decide(256).verdict)
    }
}

impl Context for Scene {
    fn shared(&self) -> Vec<String> {
        self.shared.clone()
    }

    fn script(&self) -> Option<Script> {
        Some(Script {
            commands: Vec::new(),
            operations: self.operations.clone(),
            effects: self.effects.clone(),
            final_directory: None,
            opaque: false,
        })
    }

    fn hits(&self) -> Vec<Hit> {
        self.hits.clone()
    }

    fn peers(&self) -> Vec<Peer> {
        self.peers.clone()
    }

    fn locate(&self, path: &str) -> Option<Place> {
        let mut names = Vec::new();
        for name in self.start.split('/').chain(path.split('/')) {
            match name {
                "" | "." => {}
                ".." => drop(names.pop()?),
                _ => names.push(name),
            }
        }
        Some(Place { checkout: self.checkout.clone(), path: names.join("/") })
    }

    fn branch(&self, _: &str) -> Option<String> {
        Some("main".into())
    }

    fn head_author(&self, _: &str) -> Option<Peer> {
        self.head_author.clone()
    }

    fn work_tree(&self, _: &str) -> Option<WorkTree> {
        self.work_tree.clone()
    }
}

fn parts(verdict: Verdict) -> (&'static str, String) {
    match verdict {
        Verdict::Pass => ("pass", String::new()),
        Verdict::Note(text) => ("note", text),
        Verdict::Ask(text) => ("ask", text),
        Verdict::Deny(text) => ("deny", text),
    }
}

fn peer(short_id: &str) -> Peer {
    Peer {
        id: format!("{short_id}-long"),
        short_id: short_id.into(),
        title: "Fix the API".into(),
        client: None,
        branch: None,
        checkout: String::new(),
        active_for_ms: Some(170_000),
    }
}

/// Fresh, by an active holder.
fn holding(relation: Relation) -> Holding {
    let holder = peer(if relation == Relation::Peer { "aaaaaaaa" } else { "bbbbbbbb" });
    Holding { holder, relation, fresh_for_ms: Some(290_000), in_flight: false }
}

fn hit(path: &str, action: Action, holdings: Vec<Holding>) -> Hit {
    let place = Place { checkout: String::new(), path: path.into() };
    let file = HeldFile { place, state: GitState::UNSTAGED, holdings };
    Hit { file, action, contact: Contact::Direct, effect: None }
}

fn operation(kind: OperationKind, directory: &str) -> Operation {
    Operation { kind, directory: Some(directory.into()), detached: false, extra: Vec::new() }
}

fn effect(cause: &str, states: GitState, pathspecs: &[&str], directory: &str) -> Effect {
    let pathspecs = pathspecs.iter().map(|&text| Word { text: text.into(), glob: false }).collect();
    let target = match cause {
        "git clean" => Target::Cleaned(Cleaned {
            pathspecs,
            states,
            directories: true,
            repositories: false,
            excludes: Vec::new(),
        }),
        "rm" => Target::Files(Files { paths: pathspecs, recursive: true, follows_links: false }),
        _ => Target::Tracked(Tracked {
            pathspecs,
            states,
            source: None,
            during: None,
            unless_revision: None,
        }),
    };
    let absorbs = matches!(cause, "git add" | "git commit");
    let action = if absorbs { Action::Absorb } else { Action::Discard };
    Effect { action, target, directory: directory.into(), cause: cause.into(), leaves_work: false }
}

use super::*;
use crate::text::width;
use Relation::{Caller, Sibling};

const ACTIONS: [Action; 4] = [Action::Edit, Action::Replace, Action::Absorb, Action::Discard];

fn fresh() -> Holding {
    holding(Relation::Peer)
}

fn older() -> Holding {
    Holding { fresh_for_ms: None, ..fresh() }
}

fn idle() -> Holding {
    Holding { holder: Peer { active_for_ms: None, ..fresh().holder }, ..fresh() }
}

fn scene(action: Action, contact: Contact, holdings: &[Holding]) -> Scene {
    let hits = vec![Hit { contact, ..hit("api.py", action, holdings.to_vec()) }];
    Scene { hits, ..Scene::default() }
}

/// The verdicts on an edit, a replace, an absorb and a discard.
fn row(contact: Contact, holdings: &[Holding]) -> String {
    ACTIONS.map(|action| scene(action, contact, holdings).says().0).join(" ")
}

#[test]
fn the_table() {
    let direct = |holdings: &[Holding]| row(Contact::Direct, holdings);
    assert_eq!(direct(&[fresh()]), "deny deny deny deny");
    assert_eq!(direct(&[older()]), "note deny deny deny");
    assert_eq!(direct(&[Holding { in_flight: true, ..older() }]), "deny deny deny deny");
    assert_eq!(direct(&[idle()]), "note note ask ask");
    assert_eq!(direct(&[holding(Caller)]), "pass pass pass pass");
    assert_eq!(direct(&[fresh(), holding(Caller)]), "deny deny note deny");
    assert_eq!(direct(&[holding(Sibling)]), "pass pass pass deny");
    assert_eq!(direct(&[Holding { in_flight: true, ..holding(Sibling) }]), "deny deny pass deny");
    assert_eq!(Scene::default().says().0, "pass");
}

#[test]
fn indirect_contacts() {
    assert_eq!(row(Contact::OtherWorktree, &[fresh()]), "note note note note");
    assert_eq!(row(Contact::StateDirectory, &[older()]), "deny deny deny deny");
    assert_eq!(row(Contact::StateDirectory, &[idle()]), "ask ask ask ask");
    assert_eq!(row(Contact::PathLost, &[fresh()]), "deny deny deny deny");
    assert_eq!(row(Contact::PathLost, &[older(), idle(), holding(Sibling)]), "pass pass pass pass");
}

#[test]
fn git_in_ones_own_worktree_is_silent() {
    let mut scene = scene(Action::Discard, Contact::OtherWorktree, &[fresh()]);
    scene.effects.push(effect("git reset", GitState::UNSTAGED, &[], "."));
    scene.hits[0].effect = Some(0);
    assert_eq!(scene.says().0, "pass");
}

#[test]
fn shared_files_may_be_edited_but_no_more() {
    let says = |action, pattern: &str| {
        let scene =
            Scene { shared: vec![pattern.into()], ..scene(action, Contact::Direct, &[fresh()]) };
        parts(scene.decide(1000).verdict)
    };
    assert_eq!(ACTIONS.map(|action| says(action, "*.py").0), ["note", "deny", "deny", "deny"]);
    assert_eq!(says(Action::Edit, "*.md").0, "deny");
    assert!(says(Action::Edit, "a[").1.contains("\"shared\" in svs.toml is ignored"));
}

#[test]
fn a_refused_edit_says_who_how_long_and_what_to_do() {
    let decision = scene(Action::Edit, Contact::Direct, &[fresh()]).decide(256);
    assert_eq!(
        parts(decision.verdict).1,
        "Session aaaaaaaa is editing \"api.py\" and holds it for 5 min more, or until they go idle. \
         Do other work first, or ask them: `svs-host peers notify aaaaaaaa \"...\"`. \
         Session aaaaaaaa is titled \"Fix the API\"."
    );
    let [wait] = &decision.waits[..] else { panic!("expected one wait") };
    assert!(wait.while_fresh && wait.holder == "aaaaaaaa-long" && wait.file.path == "api.py");
}

#[test]
fn the_essentials_come_first_whatever_the_path_and_title() {
    let awkward = "\"\n`\u{202e}😀".repeat(100);
    for contact in [Contact::Direct, Contact::StateDirectory, Contact::PathLost] {
        for (action, mut holding) in ACTIONS
            .into_iter()
            .flat_map(|action| [fresh(), idle(), holding(Sibling)].map(|holding| (action, holding)))
        {
            holding.holder.title.clone_from(&awkward);
            let id = holding.holder.short_id.clone();
            let mut scene = scene(action, contact, &[holding]);
            scene.hits[0].file.place.path = format!("{awkward}/api.py");
            scene.hits[0].effect = Some(0);
            scene.effects.push(effect("git checkout", GitState::UNSTAGED, &[], "."));
            let (kind, text) = scene.says();
            assert!(!text.contains(['\n', '\u{202e}']), "{text}");
            if matches!(kind, "ask" | "deny") {
                assert!(
                    width(&text) <= 256 && text.contains("/api.py\"") && text.contains(&id),
                    "{text}"
                );
                let steps = ["other work first", "with the user", "folder out", "smaller pieces"];
                assert!(steps.iter().any(|step| text.contains(step)), "{text}");
                assert!(parts(scene.decide(9000).verdict).1.starts_with(&text));
            }
        }
    }
}

#[test]
fn a_note_reads_the_same_as_time_passes() {
    let later = Holding { holder: Peer { active_for_ms: Some(1), ..older().holder }, ..older() };
    let notes =
        [older(), later, idle()].map(|it| scene(Action::Edit, Contact::Direct, &[it]).says().1);
    let expected = "Session aaaaaaaa (\"Fix the API\") has uncommitted work in \"api.py\". Keep their changes.";
    assert_eq!(notes, [expected; 3]);
}

#[test]
fn a_co_holder_is_told_of_a_commit() {
    let decision = scene(Action::Absorb, Contact::Direct, &[fresh(), holding(Caller)]).decide(256);
    let [notice] = &decision.notices[..] else { panic!("expected one notice") };
    assert_eq!(notice.session, "aaaaaaaa-long");
    assert!(notice.text.starts_with("Session bbbbbbbb is staging or committing \"api.py\""));
}

#[test]
fn the_gravest_of_many_files_leads_and_waits_are_bounded() {
    let mut hits = vec![hit("a", Action::Discard, vec![idle()])];
    hits.extend((0..10_000).map(|n| hit(&format!("b{n}"), Action::Discard, vec![fresh()])));
    let decision = Scene { hits, ..Scene::default() }.decide(9000);
    assert_eq!(decision.waits.len(), crate::MOST_WAITS);
    let (kind, text) = parts(decision.verdict);
    assert!(kind == "deny" && text.contains("work in \"b0\"") && width(&text) < 400, "{text}");
}

fn commit(amend: bool) -> Operation {
    operation(OperationKind::Commit(Commit { message: None, amend }), ".")
}

fn switch(to: &str) -> Operation {
    operation(OperationKind::Switch(Switch { to: Some(to.into()), may_be_path: false }), ".")
}

#[test]
fn a_peers_commit_is_not_amended() {
    let says = |operations: &[Operation], head_author| {
        Scene { operations: operations.to_vec(), head_author, ..Scene::default() }.says().0
    };
    let author = || Some(peer("aaaaaaaa"));
    assert_eq!(says(&[commit(true)], author()), "deny");
    assert_eq!(says(&[commit(true), commit(false)], author()), "deny");
    assert_eq!(says(&[switch("main"), commit(true)], author()), "deny");
    assert_eq!(says(&[commit(true)], None), "pass");
    assert_eq!(says(&[commit(false), commit(true)], author()), "pass");
    assert_eq!(says(&[switch("topic"), commit(true)], author()), "pass");
}

#[test]
fn a_switch_is_announced_only_in_a_shared_checkout() {
    let elsewhere = Peer { checkout: "/elsewhere".into(), ..peer("cccccccc") };
    let outcome = |to, peers: &[Peer]| {
        let scene =
            Scene { operations: vec![switch(to)], peers: peers.to_vec(), ..Scene::default() };
        let Decision { verdict, notices, .. } = scene.decide(256);
        (parts(verdict).0, notices.into_iter().map(|notice| notice.session).collect::<String>())
    };
    let peers = [elsewhere, peer("aaaaaaaa")];
    assert_eq!(outcome("topic", &peers), ("note", "aaaaaaaa-long".into()));
    assert_eq!(outcome("main", &peers), ("pass", String::new()));
    assert_eq!(outcome("topic", &peers[..1]), ("pass", String::new()));
}

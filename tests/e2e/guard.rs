//! What the guard stops, and what it leaves alone.

use crate::{
    for_each_client,
    harness::{Agent, Lab, assert_mentions},
    isolated,
    support::{CLIENTS, Client},
};
use serde_json::json;

for_each_client!(
    a_peers_work_is_safe_until_its_client_is_killed,
    a_call_that_needs_permission_still_needs_it,
    a_dropped_in_policy_denies,
    a_subagent_shares_its_parents_files_and_no_peers,
);

pub fn short(id: &str) -> &str {
    &id.trim_start_matches("session_")[..8]
}

fn a_peers_work_is_safe_until_its_client_is_killed(client: Client) {
    let lab = Lab::new();
    let (mut holder, mut other) = (lab.agent(client), lab.agent(client));
    let id = holder.id();
    holder.write("api.py", "held\n");
    assert_eq!(lab.read("api.py"), "held\n");

    assert_mentions(&other.edit("api.py", "held", "edited"), &["api.py", short(&id)]);
    assert_mentions(&other.write("api.py", "replaced\n"), &["api.py", short(&id)]);
    assert_mentions(&other.shell("git reset --hard"), &["api.py", short(&id)]);
    assert_eq!(lab.read("api.py"), "held\n");
    other.write("ui.py", "free\n");
    assert_eq!(lab.read("ui.py"), "free\n");

    drop(holder);
    other.write("api.py", "replaced\n");
    assert_eq!(lab.read("api.py"), "replaced\n");
}

fn a_call_that_needs_permission_still_needs_it(client: Client) {
    let check = |call: fn(&mut Agent), claude_says| {
        let lab = Lab::new();
        lab.drop_in("unruly", "unruly");
        let mut agent = lab.unapproved_agent(client);
        call(&mut agent);
        match client {
            Client::Claude => assert_mentions(&agent.await_request(), &[claude_says]),
            Client::Kimi => agent.await_screen("Approve"),
            // Headless, it cancels the turn where it would ask.
            Client::Grok => _ = agent.finish(),
        }
        assert!(!lab.root.join("unasked").exists());
        assert_ne!(lab.sh("ls .claude/state/sessions"), "", "the hook never ran");
    };
    // The policy makes the hook answer this one, with a note.
    check(|agent| agent.begin_shell("note this; git init -q unasked"), "approval");
    // Kimi writes in the project without asking.
    if client != Client::Kimi {
        check(|agent| agent.begin_write("unasked", "free\n"), "haven't granted");
    }
}

fn a_dropped_in_policy_denies(client: Client) {
    let lab = Lab::new();
    let mut agent = lab.agent(client);
    agent.write("api.py", "before\n");
    lab.drop_in("deny-all", "freeze");
    assert_mentions(&agent.write("api.py", "after\n"), &["deny-all denies every edit"]);
    assert_eq!(lab.read("api.py"), "before\n");
}

fn a_subagent_shares_its_parents_files_and_no_peers(client: Client) {
    let lab = Lab::new();
    let (mut parent, mut peer) = (lab.agent(client), lab.agent(Client::Grok));
    let id = parent.id();
    parent.write("api.py", "parent\n");
    peer.write("ui.py", "peer\n");
    parent.delegate(&lab, json!({}), |child| {
        child.write("api.py", "child\n");
        child.write("new.py", "child\n");
        child.write("ui.py", "child\n");
    });
    assert_mentions(&peer.write("new.py", "peer\n"), &["new.py", short(&id)]);
    assert_eq!(lab.sh("cat api.py new.py ui.py"), "child\nchild\npeer");
    parent.write("new.py", "parent\n");
    assert_eq!(lab.read("new.py"), "parent\n");
}

mod a_subagent_in_its_own_worktree_is_guarded_too {
    use super::*;

    fn check(client: Client) {
        let lab = Lab::new();
        lab.drop_in("deny-all", "freeze");
        lab.agent(client).delegate(&lab, json!({"isolation": "worktree"}), |child| {
            let file = child.echo("$PWD/new.py");
            assert_mentions(&file, &["/worktrees/"]);
            assert_mentions(&child.write(&file, "child\n"), &["deny-all denies"]);
        });
    }

    isolated!(claude, || check(Client::Claude));
    isolated!(grok, || check(Client::Grok));
}

isolated!(three_clients_keep_off_each_others_files, || {
    let lab = Lab::new();
    let mut agents = CLIENTS.map(|client| lab.agent(client));
    let ids = agents.each_mut().map(|agent| agent.id());
    let files = CLIENTS.map(|client| format!("{}.py", client.name()));
    for (agent, file) in agents.iter_mut().zip(&files) {
        agent.write(file, file);
    }
    for (me, agent) in agents.iter_mut().enumerate() {
        for peer in (0..3).filter(|peer| *peer != me) {
            assert_mentions(&agent.write(&files[peer], "mine"), &[&files[peer], short(&ids[peer])]);
        }
        for line in ["git add -A && git commit -m everything", "git clean -f"] {
            let told = agent.shell(line);
            let is_named =
                |peer: usize| told.contains(&files[peer]) && told.contains(short(&ids[peer]));
            assert!((0..3).any(|peer| peer != me && is_named(peer)), "{told}");
        }
    }
    assert_eq!(files.each_ref().map(|file| lab.read(file)), files);
    assert_eq!(lab.sh("git log --format=%s"), "start");

    let [claude, _, grok] = &mut agents;
    claude.shell("git add claude.py && git commit -m mine");
    grok.write("claude.py", "after the commit");
    assert_eq!(lab.read("claude.py"), "after the commit");
});

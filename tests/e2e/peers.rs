//! Messages, `/svs-peers` and the state bus.

use crate::{
    for_each_client,
    guard::short,
    harness::{Lab, assert_mentions},
    support::Client,
};
use serde_json::Value;

for_each_client!(a_message_arrives_once, a_commit_and_a_push_reach_the_bus, svs_peers_lists_a_peer);

fn a_message_arrives_once(client: Client) {
    let lab = Lab::new();
    let (mut sender, mut reader) = (lab.agent(client), lab.agent(client));
    let (from, to) = (sender.id(), reader.id());
    sender.shell(&format!("svs-host peers notify {} 'the schema has moved'", short(&to)));
    assert_mentions(&reader.write("one.py", "1"), &["the schema has moved", short(&from)]);
    reader.write("two.py", "2");
    reader.shell("true");
    assert_eq!(reader.finish().matches("the schema has moved").count(), 1);
}

fn a_commit_and_a_push_reach_the_bus(client: Client) {
    let lab = Lab::new();
    lab.sh("git init -q --bare ../remote.git && git remote add origin ../remote.git");
    let mut agent = lab.agent(client);
    let id = agent.id();
    agent.write("api.py", "new\n");
    agent.shell("git commit -qam 'Renew the API'");
    agent.shell("git push -q origin main");
    let record = lab.sh(&format!("cat ~/.claude/state/orchestkit/*/{id}.json"));
    let record: Value = serde_json::from_str(&record).unwrap();
    assert_eq!(record["last_commit"]["msg"], "Renew the API");
    assert_eq!(record["last_push"]["branch"], "main");
    let pushed = lab.sh("git -C ../remote.git rev-parse main");
    for sha in [&record["last_commit"]["sha"], &record["last_push"]["ref"]] {
        assert_eq!(sha.as_str().unwrap()[..7], pushed[..7]);
    }
}

fn svs_peers_lists_a_peer(client: Client) {
    let lab = Lab::new();
    let mut peer = lab.agent(client);
    let id = peer.id();
    let mut agent = match client {
        Client::Kimi => lab.kimi_on_a_terminal("/svs-peers"),
        _ => {
            lab.sh("git worktree add -q ../linked");
            lab.agent_in(client, &lab.home.join("linked"), "/svs-peers")
        }
    };
    let own = agent.conversation();
    let command = own.split('`').find(|part| part.starts_with("svs-host peers list --session"));
    let list = match client {
        // It has run the command itself.
        Client::Claude => own.clone(),
        // On a terminal it would ask first.
        Client::Kimi => lab.sh(&format!("{}/{}", lab.bin.display(), command.unwrap())),
        Client::Grok => agent.shell(command.unwrap()),
    };
    assert!(!own.contains("_SESSION_ID}"), "{own}");
    assert_mentions(&list, &["Sessions registered", short(&id)]);
}

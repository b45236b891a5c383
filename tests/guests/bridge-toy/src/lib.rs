//! The bridge of a made-up client, whose payload is one line: `toy SESSION edit PATH` before an
//! edit, and `toy SESSION edited PATH` after it.
//!
//! It answers in lines too: `deny REASON`, `ask REASON`, `model TEXT` and `user TEXT`.

use svs_sdk::bridge::{
    Action, Bridge, Client, Decision, Decoded, Ending, Event, EventKind, Folders, Outcome, Reach,
    Reply, Status, ToolCall, ToolFile, ToolKind,
};

pub struct Toy;

svs_sdk::bridge!(Toy);

impl Bridge for Toy {
    fn describe() -> Client {
        Client {
            name: "toy".into(),
            session_variables: vec!["TOY_SESSION".into()],
            pid_variable: None,
            process_names: Vec::new(),
            daemon_arguments: Vec::new(),
            sets_project_dir: false,
            home: ".toy".into(),
            home_variable: None,
            extra: Vec::new(),
        }
    }

    fn decode(payload: Vec<u8>, _named: bool) -> Decoded {
        let line = String::from_utf8_lossy(&payload);
        match line.trim().splitn(4, ' ').collect::<Vec<_>>()[..] {
            ["toy", session, "edit", path] => Decoded::Event(edit(session, path, false)),
            ["toy", session, "edited", path] => Decoded::Event(edit(session, path, true)),
            ["toy", ..] => Decoded::Ignored("expected: toy SESSION edit PATH".into()),
            _ => Decoded::NotMine,
        }
    }

    fn raw_input() -> Option<String> {
        None
    }

    fn written_text() -> Option<String> {
        None
    }

    fn encode(outcome: Outcome) -> Reply {
        let decision = match outcome.decision {
            Decision::NoOpinion => None,
            Decision::Ask(reason) => Some(format!("ask {reason}\n")),
            Decision::Deny(reason) => Some(format!("deny {reason}\n")),
        };
        let model = outcome.for_model.map(|text| format!("model {text}\n"));
        let user = outcome.for_user.map(|text| format!("user {text}\n"));
        let stdout = [decision, model, user].into_iter().flatten().collect();
        Reply { stdout, stderr: String::new(), status: 0 }
    }
}

fn edit(session: &str, path: &str, done: bool) -> Event {
    let ending = done.then(|| Ending {
        status: Status::Succeeded,
        output: String::new(),
        output_file: None,
        task: None,
        duration_ms: None,
        cwd_is_final: false,
    });
    Event {
        kind: if done { EventKind::AfterTool } else { EventKind::BeforeTool },
        name: if done { "PostToolUse" } else { "PreToolUse" }.into(),
        session: Some(session.into()),
        subagent: None,
        cwd: None,
        title: None,
        prompt: None,
        hands_over: false,
        tool: Some(ToolCall {
            id: None,
            name: "Edit".into(),
            kind: ToolKind::Edit,
            files: vec![ToolFile { path: path.into(), action: Action::Edit }],
            path_lost: false,
            command: None,
            directory: None,
            ending,
        }),
        finished_tasks: Vec::new(),
        receipt: None,
        reach: Reach {
            model: 4000,
            agent: 4000,
            user: true,
            reason: 4000,
            can_ask: true,
            prolongs_turn: false,
            needs_receipt: false,
        },
        folders: Folders { session: Vec::new(), transcript: Vec::new(), parent: Vec::new() },
        extra: Vec::new(),
    }
}

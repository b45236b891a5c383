//! Kimi Code's hook protocol.

mod frame;

use bridge_kit::{Adapter, Answer, Asked, Dialect, Sender, TEXT_LIMIT};
use bridge_kit::{folders, json::Json, typed_prompt};
use svs_sdk::bridge::{Client, Decision, Event, EventKind, Outcome, ToolKind};

pub struct Kimi;
pub type KimiBridge = Adapter<Kimi>;
svs_sdk::bridge!(KimiBridge);

/// Kimi cuts `tool_output` at this many UTF-16 units, and leaves no mark.
const OUTPUT_CUT: usize = 2000;
const FAILED: &str = "Command failed with exit code: ";

impl Dialect for Kimi {
    const SENDER: Sender = Sender::Kimi;

    fn describe() -> Client {
        Client {
            name: "kimi".into(),
            session_variables: vec!["KIMI_CODE_SESSION_ID".into()],
            pid_variable: None,
            process_names: vec!["kimi-code".into()],
            daemon_arguments: Vec::new(),
            sets_project_dir: false,
            home: ".kimi-code".into(),
            home_variable: Some("KIMI_CODE_HOME".into()),
            extra: Vec::new(),
        }
    }

    fn refine(payload: &Json, event: &mut Event) {
        let main_agent = event.subagent.is_none();
        event.title.take_if(|title| title == "New Session");
        match event.kind {
            _ if !main_agent => event.prompt = None,
            // These do not say which subagent; its own Stop does.
            EventKind::SubagentStart | EventKind::SubagentEnd => event.kind = EventKind::Other,
            EventKind::TurnStart if payload.get("origin_name").is("stop_hook") => {
                event.receipt = payload.get("prompt").text().map(|text| frame::unescape(&text));
            }
            // Steering sends no UserPromptSubmit.
            EventKind::TurnStart if payload.get("origin_kind").is("user") => {
                event.prompt = typed_prompt(payload.get("prompt"));
            }
            _ => {}
        }
        if let Some(ending) = event.tool.as_mut().and_then(|call| call.ending.as_mut()) {
            remove_status_line(&mut ending.output);
        }
        if let Some(id) = event.session.as_deref().and_then(folders::component) {
            event.folders.session.push(format!("sessions/*/{id}"));
        }
        let transcript = folders::transcript(payload).filter(|_| main_agent);
        event
            .folders
            .transcript
            .push(transcript.unwrap_or_else(|| "agents/main/wire.jsonl".into()));
        set_reach(payload, event);
    }

    fn answer(asked: &Asked, outcome: Outcome) -> Answer {
        let text = outcome.for_model.as_deref().map(frame::escape);
        match (outcome.decision, asked.kind, text) {
            (Decision::Deny(reason), ..) => {
                Answer::new(asked, &Decision::Deny(frame::escape(&reason)), None)
            }
            // A blocked Stop starts a turn with the reason as its prompt.
            (_, EventKind::TurnEnd, Some(text)) => Answer::new(asked, &Decision::Deny(text), None),
            (_, EventKind::AfterTool, Some(text)) => {
                let output = whole_output(&asked.payload()).map(|output| output + "\n\n" + &text);
                Answer::new(asked, &Decision::NoOpinion, None)
                    .specific("updatedToolOutput", output.as_deref())
            }
            (_, _, text) => Answer::new(asked, &Decision::NoOpinion, text.as_deref()),
        }
    }
}

fn remove_status_line(output: &mut String) {
    let last_line = output.trim_end().rsplit('\n').next().unwrap_or_default();
    if output == "Command executed successfully." {
        output.clear();
    } else if let Some((_, code)) = last_line.rsplit_once(FAILED)
        && code.trim_end_matches('.').parse::<i64>().is_ok()
    {
        output.truncate(output.trim_end().len() - code.len() - FAILED.len());
    }
}

/// Mid-turn text replaces the tool's output, so we must be able to repeat all of that.
fn whole_output(payload: &Json) -> Option<String> {
    // Enough for the cut to show, even if every unit is a six-byte escape.
    let output = payload.get("tool_output").text_start(6 * OUTPUT_CUT)?;
    (output.encode_utf16().count() < OUTPUT_CUT).then_some(output)
}

fn set_reach(payload: &Json, event: &mut Event) {
    let main_agent = event.subagent.is_none();
    let edited = event.tool.as_ref().is_some_and(|call| call.kind == ToolKind::Edit);
    let carries_text = match event.name.as_str() {
        "SessionStart" | "UserPromptSubmit" => main_agent,
        "PostToolUse" => edited && whole_output(payload).is_some(),
        "Stop" => main_agent && !payload.get("stop_hook_active").is_true(),
        _ => false,
    };
    if carries_text {
        event.reach.agent = TEXT_LIMIT;
        event.reach.model = if main_agent { TEXT_LIMIT } else { 0 };
        event.reach.prolongs_turn = event.kind == EventKind::TurnEnd;
        // Print mode may exit without reading the answer to Stop.
        event.reach.needs_receipt = event.reach.prolongs_turn;
    }
}

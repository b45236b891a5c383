//! `svs-host init`

use crate::support::{Answer, BINARY, Client, Scratch};
use serde_json::{Value, json};
use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
};

pub const LOCAL: &str = ".claude/settings.local.json";
pub const KIMI: &str = "../.kimi-code/config.toml";
pub const GROK: &str = "../.grok/hooks/svs-host.json";

/// Every file and folder of the home, the project's too.
pub fn contents(scratch: &Scratch) -> BTreeMap<PathBuf, String> {
    let pattern = format!("{}/**/*", glob::Pattern::escape(scratch.home.to_str().unwrap()));
    let paths = glob::glob(&pattern).unwrap().flatten();
    paths.map(|path| (path.clone(), scratch.read(path))).collect()
}

pub fn json_at(scratch: &Scratch, path: &str) -> Value {
    serde_json::from_str(&scratch.read(path)).unwrap()
}

#[track_caller]
fn init(scratch: &Scratch, flags: &[&str]) -> String {
    init_in(scratch, &scratch.root, flags)
}

#[track_caller]
fn init_in(scratch: &Scratch, directory: &Path, flags: &[&str]) -> String {
    let mut command = scratch.command(BINARY);
    Answer::of(command.current_dir(directory).arg("init").args(flags), b"").success().stdout
}

fn with_users_files() -> Scratch {
    let scratch = Scratch::new();
    let settings = "\u{feff}{\r\n\t// mine\r\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"svs-host peers cleanup\"}]}]},\r\n\t\"a\": 1\r\n}";
    scratch.write(LOCAL, settings);
    scratch.write(".claude/settings.json", "{\"model\": \"opus\"}\n");
    scratch.write("../.claude/settings.json", "{}\n");
    scratch.write(KIMI, "# mine\r\nhooks = []\r\n[providers.a]\r\napi_key = 'x'");
    scratch
}

#[test]
fn a_second_run_changes_nothing_and_remove_restores_every_byte() {
    for flags in [&[][..], &["--shared"], &["--user"], &["--client", "Kimi"], &["--client=claude"]]
    {
        for scratch in [Scratch::new(), Scratch::plain(), with_users_files()] {
            let before = contents(&scratch);
            assert!(init(&scratch, &[flags, &["--dry-run"]].concat()).starts_with("Would change"));
            assert_eq!(contents(&scratch), before);
            assert!(init(&scratch, flags).starts_with("Changed"));
            let set_up = contents(&scratch);
            assert!(init(&scratch, flags).starts_with("Already set up"));
            assert_eq!(contents(&scratch), set_up);
            init(&scratch, &[flags, &["--remove"]].concat());
            assert_eq!(contents(&scratch), before, "{flags:?}");
        }
    }
}

#[test]
fn by_default_git_sees_nothing_and_no_shell_is_started() {
    let scratch = Scratch::new();
    scratch.sh("git worktree add -q ../linked");
    init_in(&scratch, &scratch.home.join("linked/src"), &[]);
    assert_eq!(scratch.sh("git status --porcelain; git -C ../linked status --porcelain"), "");
    let entry = |path| json_at(&scratch, path)["hooks"]["PreToolUse"].clone();
    let claude =
        json!({"type": "command", "command": BINARY, "args": ["hook", "claude"], "timeout": 120});
    assert_eq!(entry(LOCAL), json!([{"hooks": [claude]}]));
    assert_eq!(entry(GROK)[0]["hooks"][0]["command"], BINARY);
    assert!(scratch.read(KIMI).contains(&format!("\"exec {BINARY} hook kimi --if-set-up\"")));
    for folder in [".claude", "../.kimi-code", "../.grok"] {
        let skill = scratch.read(format!("{folder}/skills/svs-peers/SKILL.md"));
        assert!(skill.contains("svs-host peers list --session ${"), "{folder}");
    }
}

#[test]
fn no_file_that_git_can_see_holds_a_path_of_this_machine() {
    let scratch = Scratch::new();
    scratch.write(LOCAL, "{}\n");
    scratch.sh("git add -A && git commit -qm local");
    init(&scratch, &[]);
    init(&scratch, &["--shared"]);
    let added = scratch.sh("git add -A && git diff --cached --name-only");
    insta::assert_snapshot!(added, @r"
    .claude/settings.json
    .claude/settings.local.json
    .claude/skills/svs-peers/SKILL.md
    .grok/hooks/svs-host.json
    .grok/skills/svs-peers/SKILL.md
    .kimi-code/skills/svs-peers/SKILL.md
    ");
    assert!(!scratch.sh("git diff --cached").contains(BINARY));
}

#[test]
fn a_committed_entry_does_nothing_where_the_program_is_missing() {
    let scratch = Scratch::new();
    init(&scratch, &["--shared"]);
    let settings = json_at(&scratch, ".claude/settings.json");
    let command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let mut shell = scratch.command("/bin/sh");
    Answer::of(shell.env("PATH", &scratch.home).args(["-c", command]), b"{}").assert_silent();
}

#[test]
fn a_committed_entry_works_only_while_none_of_the_users_own_does() {
    for (client, own) in [(Client::Claude, LOCAL), (Client::Grok, GROK)] {
        let scratch = Scratch::new();
        init(&scratch, &["--shared", "--client", client.name()]);
        let session = scratch.session(client, "a");
        let is_handled = || {
            let mut hook = scratch.command(BINARY);
            hook.envs((client == Client::Grok).then_some(("GROK_HOOK_EVENT", "session_start")));
            let payload = session.payload("SessionStart", json!({})).to_string();
            Answer::of(hook.args(["hook", "--shared"]), payload.as_bytes()).success();
            !session.record().is_null()
        };
        assert!(!is_handled());
        scratch.write(own, scratch.read(own).replace(BINARY, "/gone/svs-host"));
        assert!(is_handled());
    }
}

#[test]
fn removing_your_own_entries_leaves_the_teams_and_says_so() {
    let scratch = Scratch::new();
    init(&scratch, &["--shared"]);
    scratch.sh("git add -A && git commit -qm share");
    assert!(init(&scratch, &["--remove"]).contains("`svs-host init --remove --shared`"));
    assert_eq!(scratch.sh("git status --porcelain --ignored"), "");
}

#[test]
fn a_file_that_cannot_be_parsed_is_named_and_nothing_is_written() {
    for (path, text, cause) in [
        (LOCAL, &b"{\n  \"a\": 1\n  \"b\": 2\n}"[..], "line 2"),
        (LOCAL, b"[]", "not a JSON object"),
        (LOCAL, b"{\"hooks\": []}", "`hooks` is not an object"),
        (LOCAL, b"{\"hooks\": {\"Stop\": {}}}", "`hooks.Stop` is not an array"),
        (KIMI, b"a = 1\napi_key = \"secret\n", "line 2"),
        (KIMI, b"[hooks]\n", "`hooks` is not an array"),
        (GROK, b"\xff\xfe{\0}\0", "not UTF-8"),
    ] {
        let scratch = Scratch::new();
        scratch.write(path, text);
        let before = contents(&scratch);
        let Answer { status, stderr, .. } = scratch.svs(&["init"]);
        assert_eq!(status, 1);
        assert!(
            stderr.contains(path.trim_start_matches("..")) && stderr.contains(cause),
            "{stderr}"
        );
        assert!(!stderr.contains("secret"));
        assert_eq!(contents(&scratch), before);
    }
}

#[test]
fn user_level_entries_stay_while_anything_needs_them() {
    let scratch = Scratch::new();
    let (other, deleted) = (scratch.home.join("other"), scratch.home.join("deleted"));
    scratch.sh("mkdir ../other ../deleted");
    for project in [&scratch.root, &other, &deleted] {
        init_in(&scratch, project, &[]);
    }
    fs::remove_dir_all(deleted).unwrap();
    let entries = || [KIMI, GROK].map(|path| scratch.read(path));
    let limited = entries();

    init(&scratch, &["--user"]);
    let everywhere = entries();
    assert!(!everywhere[0].contains("--if-set-up") && !everywhere[1].contains("SVS_IF_SET_UP"));
    init(&scratch, &[]);
    assert!(init(&scratch, &["--remove"]).contains("`svs-host init --remove --user`"));
    assert_eq!(entries(), everywhere);

    init(&scratch, &["--remove", "--user"]);
    assert_eq!(entries(), limited);
    init_in(&scratch, &other, &["--remove"]);
    assert_eq!(entries(), ["", ""]);
}

#[test]
fn older_entries_of_ours_are_replaced_and_a_longer_timeout_is_kept() {
    let scratch = Scratch::new();
    let group =
        json!({"matcher": "Edit", "hooks": [{"command": "/old/svs-host"}, {"command": "lint"}]});
    scratch.write(LOCAL, json!({"hooks": {"PreToolUse": [group]}}).to_string());
    init(&scratch, &[]);
    let groups = &json_at(&scratch, LOCAL)["hooks"]["PreToolUse"];
    assert_eq!(groups[0], json!({"matcher": "Edit", "hooks": [{"command": "lint"}]}));
    assert_eq!(groups[1]["hooks"][0]["command"], BINARY);
    scratch.write(KIMI, scratch.read(KIMI).replace("= 120", "= 300"));
    assert!(init(&scratch, &[]).starts_with("Already set up"));
}

#[test]
fn the_predecessors_hooks_and_skill_are_reported_and_kept() {
    let scratch = Scratch::new();
    let command = "node .claude/hooks/svs-bridge.mjs grok pre-tool-use";
    let old = json!({"hooks": {"PreToolUse": [{"hooks": [{"command": command}]}]}}).to_string();
    let files = [".grok/hooks/svs.json", ".claude/skills/svs-peers/SKILL.md"];
    files.iter().for_each(|path| scratch.write(path, &old));
    let notes = scratch.svs(&["init", "--shared", "--json"]).success().json()["notes"].to_string();
    init(&scratch, &["--shared", "--remove"]);
    for path in files {
        assert!(notes.contains(path), "{notes}");
        assert_eq!(scratch.read(path), old);
    }
}

#[test]
fn the_users_links_and_permissions_survive_but_a_committed_link_is_not_followed_out() {
    let scratch = Scratch::new();
    scratch.write("../dotfiles/kimi.toml", "a = 1\n");
    scratch.sh("chmod 600 ../dotfiles/kimi.toml; mkdir ../.kimi-code");
    symlink("../dotfiles/kimi.toml", scratch.root.join(KIMI)).unwrap();
    init(&scratch, &["--client", "kimi"]);
    assert!(scratch.read("../dotfiles/kimi.toml").contains("[[hooks]]"));
    assert_eq!(fs::metadata(scratch.root.join(KIMI)).unwrap().permissions().mode() & 0o777, 0o600);

    scratch.sh("ln -s ../dotfiles .claude && git add -A && git commit -qm link");
    assert!(scratch.svs(&["init"]).stderr.contains("a symlink in the repository"));
    assert_eq!(scratch.sh("ls ../dotfiles"), "kimi.toml");
}

#[test]
fn clients_that_share_a_skills_folder_get_one_skill_that_suits_them_all() {
    let scratch = Scratch::new();
    scratch.write("../skills/mine/SKILL.md", "mine");
    scratch.sh("cd ..; for c in .claude .kimi-code .grok; do mkdir $c; ln -s ../skills $c; done");
    let before = contents(&scratch);
    init(&scratch, &["--user"]);
    let skill = scratch.read("../skills/svs-peers/SKILL.md");
    assert!(skill.contains("Run `svs-host peers list`") && !skill.contains("SESSION"), "{skill}");
    assert!(init(&scratch, &["--user"]).contains("Already set up."));
    init(&scratch, &["--user", "--remove"]);
    assert_eq!(contents(&scratch), before);
}

#[test]
fn it_warms_the_cache_and_says_what_would_keep_the_guard_off() {
    let scratch = Scratch::new().with_cold_cache();
    scratch.write(LOCAL, "{ // mine\n}");
    scratch.write(".claude/hooks/policies/broken.wasm", "no");
    let printed = init(&scratch, &[]);
    assert!(printed.contains("is not plain JSON") && printed.contains("broken.wasm"), "{printed}");
    assert_eq!(scratch.sh("ls ../.cache/svs-host/*.cwasm | wc -l").trim(), "5");
}

#[test]
fn the_clients_own_variables_move_their_homes() {
    let scratch = Scratch::new();
    let mut command = scratch.command(BINARY);
    for variable in ["CLAUDE_CONFIG_DIR", "KIMI_CODE_HOME", "GROK_HOME"] {
        command.env(variable, scratch.home.join("moved"));
    }
    Answer::of(command.args(["init", "--user"]), b"").success();
    assert_eq!(scratch.home.join("moved").metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert_eq!(scratch.sh("ls ../moved"), "config.toml\nhooks\nsettings.json\nskills");
}

#[test]
fn bash_completes_below_a_subcommand() {
    let scratch = Scratch::new();
    scratch.write("complete.bash", scratch.svs(&["completions", "bash"]).success().stdout);
    for (line, offered) in [
        ("pe", "peers"),
        ("init --d", "--dry-run"),
        ("test-policy --ju", "--junit"),
        ("peers list --a", "--all"),
    ] {
        let word = line.rsplit(' ').next().unwrap();
        let script = format!(
            ". ./complete.bash; COMP_WORDS=(svs-host {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}}-1))
             _svs__host svs-host {word} svs-host; echo ${{COMPREPLY[@]}}"
        );
        assert_eq!(scratch.sh(&format!("bash -c '{script}'")).trim(), offered);
    }
}

//! `doctor` fails when the real client would leave a write unguarded, and passes when it would not.

use crate::{
    harness::Lab,
    isolated,
    support::{Answer, Client},
};

/// Each case is a shell line that is run after `init`, with the client's config file in `$file`.
fn check(client: Client, file: &str, harmless: &[&str], harmful: &[&str]) {
    let mut wrong = Vec::new();
    for line in harmless.iter().chain(harmful) {
        let lab = Lab::installed_in("../bin");
        lab.init(&["--client", client.name()]);
        lab.drop_in("deny-all", "freeze");
        lab.sh(&format!("file={file}; {line}"));
        let mut doctor = lab.program("svs-host");
        let passes =
            Answer::of(doctor.args(["doctor", "--client", client.name()]), b"").status == 0;
        lab.agent(client).write("new.py", "new\n");
        let is_guarded = lab.read("new.py").is_empty();
        if [passes, is_guarded] != [harmless.contains(line); 2] {
            wrong.push(format!("{line}\n  doctor passes: {passes}, guarded: {is_guarded}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

const BOM: &str = r"sed -i '1s/^/\xef\xbb\xbf/' $file";
const COMMENT: &str = "echo '// mine' >>$file";
const NO_TYPE: &str = r#"sed -i '/"type"/d' $file"#;
const NEIGHBOUR: &str =
    r#"sed -i 's/"PreToolUse": \[/&{"hooks": [{"type": "command", "command": "true"}]},/' $file"#;
const NEIGHBOUR_WITHOUT_TYPE: &str =
    r#"sed -i 's/"PreToolUse": \[/&{"hooks": [{"command": "true"}]},/' $file"#;
const FRACTION: &str = r#"sed -i 's/"timeout": 120/&.5/' $file"#;

isolated!(claude, || {
    let harmful = [
        COMMENT,
        NO_TYPE,
        NEIGHBOUR_WITHOUT_TYPE,
        r#"sed -i 's/"claude"/"claud"/' $file"#,
        r#"sed -i '1s/$/"disableAllHooks": true,/' $file"#,
    ];
    check(Client::Claude, ".claude/settings.local.json", &[BOM, NEIGHBOUR, FRACTION], &harmful);
});

isolated!(kimi, || {
    let harmful = [r#"printf '[[hooks]]\nevent = "Stop"\ncommand = "true"\nname = "x"' >>$file"#];
    check(Client::Kimi, "../.kimi-code/config.toml", &[BOM], &harmful);
});

isolated!(grok, || {
    let off = |name| format!("echo '{name}.hooks[0]' >../.grok/disabled-hooks");
    let own_off = off("global/svs-host:pre_tool_use[0]");
    let neighbour_off = format!("{NEIGHBOUR}; {own_off}");
    let in_project = r#"mkdir -p .grok/hooks; mv $file .grok/hooks
           printf '[folders."%s"]\ntrusted = true' "$PWD" >../.grok/trusted_folders.toml"#;
    let projects_off = format!("{in_project}; {}", off("project/svs-host:pre_tool_use[0]"));
    let harmful =
        [BOM, COMMENT, NO_TYPE, NEIGHBOUR_WITHOUT_TYPE, FRACTION, &own_off, &projects_off];
    check(Client::Grok, "../.grok/hooks/svs-host.json", &[&neighbour_off, in_project], &harmful);
});

//! `svs-host explain`

use crate::support::{Client, Scratch, fixture};
use serde_json::{Value, json};

/// More lines of the corpus's kinds, each with what it writes.
const MORE: [(&str, &[&str]); 17] = [
    ("git checkout feature", &[]),
    ("git checkout release/1.x", &[]),
    ("git checkout src/app.ts", &["src/app.ts"]),
    ("git checkout feature src/app.ts", &["src/app.ts"]),
    ("git checkout src/app.ts src/util.ts", &["src/app.ts", "src/util.ts"]),
    ("git checkout -- . && git restore src/ && git reset --hard && git clean -fd", &[]),
    ("git restore '*.ts' ':/README.md' && git stash push -- notes.txt", &[]),
    ("git rm -f src/old.ts", &["src/old.ts"]),
    ("rm -f *.bak notes.txt notes.txt", &["notes.txt"]),
    ("rm -rf ./docs/", &["docs"]),
    ("cd src && cp app.ts .. && touch ../../up.txt", &["../up.txt", "app.ts"]),
    ("cp README.md /tmp/elsewhere.md", &["/tmp/elsewhere.md"]),
    ("f=notes.txt; truncate -s 0 \"$f\" \"$other\"", &["notes.txt"]),
    ("mkdir -p old/new && mv notes.txt old", &["notes.txt", "old/notes.txt"]),
    ("dd if=README.md of=notes.txt", &["notes.txt"]),
    ("ln -sf README.md notes.txt", &["notes.txt"]),
    ("install -m 644 README.md docs/", &["docs/README.md"]),
];

/// The lines of both corpora are model-labelled.
fn corpus(name: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(fixture(name)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn cases() -> Vec<Value> {
    let more = MORE.map(|(line, writes)| json!({"command": line, "ops": [], "writes": writes}));
    corpus("commands.jsonl").into_iter().chain(more).collect()
}

fn check_cases(scratch: &Scratch, cases: Vec<Value>) {
    for case in cases {
        let line = case["command"].as_str().unwrap();
        let found = scratch.svs(&["explain", "--json", line]).success().json();
        assert_eq!((&found["ops"], &found["writes"]), (&case["ops"], &case["writes"]), "{line}");
    }
    assert!(!scratch.root.join(".claude").exists());
}

#[test]
fn ops_and_writes_are_right_in_an_empty_directory() {
    check_cases(&Scratch::plain(), cases());
}

#[test]
fn ops_and_writes_are_right_where_the_files_exist() {
    let scratch = Scratch::new();
    for case in cases() {
        let files = case["writes"].as_array().unwrap().iter().map(|file| file.as_str().unwrap());
        files.filter(|file| file.find('.') > Some(0) && !file.starts_with('/')).for_each(|file| {
            scratch.write(file, "a\n");
        });
    }
    scratch.write("feature", "a file with the name of a branch\n");
    scratch.sh("git add -A && git commit -qm files && git branch feature");
    check_cases(&scratch, cases());
}

/// These labels were compared with what Bash does in such a project.
#[test]
fn ops_and_writes_are_right_for_everyday_lines() {
    let scratch = Scratch::plain();
    let files =
        "src/app.ts src/util.ts src/old.ts notes.txt README.md config/app.yml docs/index.md";
    files.split(' ').for_each(|file| scratch.write(file, "a\n"));
    scratch.sh("git init -q && git add -A && git commit -qm start");
    check_cases(&scratch, corpus("more-commands.jsonl"));
}

#[test]
fn it_shows_each_verdict_and_changes_nothing() {
    let scratch = Scratch::new();
    let a = scratch.session(Client::Claude, "a");
    a.prompt("Fix the API");
    a.edit("api.py");
    scratch.drop_in("pass-all", "pass-all");
    let state = || scratch.sh("find .claude/state -type f | sort | xargs cksum");
    let before = state();

    let line = "cd src && sed -i s/a/b/ ../api.py $more; git commit -am 'a b'";
    insta::assert_snapshot!(scratch.svs(&["explain", line]).success().stdout, @r#"
    Commands
      cd src
      sed -i s/a/b/ ../api.py '$more' (in src)
      git commit -am 'a b' (in src)
      (a part is opaque, and is not checked)
    Operations
      git-commit
    Effects
      sed -i: edit ../api.py (in src)
      git commit: absorb staged, unstaged files (in src)
    Writes
      api.py
    Held by others
      api.py: a0000000 (active)
    Policies
      collision: deny. Session a0000000 is editing "api.py" and holds it for 5 min more, or until they go idle. Do other work first, or ask them: `svs-host peers notify a0000000 "..."`. Session a0000000 is titled "Fix the API".
      pass-all: pass
    Verdict for a new session: deny
    "#);
    let edit = scratch.svs(&["explain", "--json", "--file", "api.py"]).success().json();
    assert_eq!((&edit["verdict"], &edit["writes"]), (&json!("deny"), &json!(["api.py"])));
    assert_eq!(edit["holdings"][0]["session"], a.id);
    let own = scratch.svs(&["explain", "--json", "--session", &a.short, "git stash"]).json();
    assert_eq!((&own["verdict"], &own["session"]), (&json!("pass"), &json!(a.id)));
    assert_eq!(a.svs(&["explain", "--json", "git stash"]).json(), own);
    assert_eq!(state(), before);
}

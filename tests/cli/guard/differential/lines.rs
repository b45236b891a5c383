//! Generated command lines.

use super::tree::{FILES, WORKTREE};
use fastrand::Rng;

/// `{a|b}` is a choice. `FILE`, `FOLDER`, `WORDS` (for the shell) and `SPECS` (for git) are paths.
const FORMS: [&str; 44] = [
    "echo x {>|>>|>\\|} FILE",
    "echo x \\| tee {|-a} FILE FILE",
    "sed -i{|.bak} '$a x' WORDS",
    "perl -pi -e 's/$/x/' WORDS",
    "cp {|-f|-n} both FILE",
    "cp FILE {FILE|FOLDER}",
    "cp -r FOLDER{|/.} FOLDER",
    "mv {|-f|-n} FILE {FILE|FOLDER}",
    "mv FOLDER {FOLDER|moved}",
    "rm {-f|-rf} {WORDS|FOLDER}",
    "touch WORDS",
    "truncate -s 1 FILE",
    "dd if=/dev/zero count=1 of=FILE {|conv=notrunc}",
    "install /dev/null FILE",
    "ln {-s|-sf} nowhere FILE",
    "f=FILE; rm -f \"$f\"",
    "for f in WORDS; do echo x >> \"$f\"; done",
    "bash <<'EOF'\nrm -rf WORDS\nEOF\n",
    "git add {-A|-u|--all|-An} {|SPECS}",
    "git add {||-f|-n} SPECS",
    "git commit -m x {|-a|-a|--dry-run -a|--amend}",
    "git commit -m x {|--only|--include} -- SPECS",
    "git rm {|-f|-r|-rf|-rf|-rfn} SPECS",
    "git mv {|-f|-n} {FILE|FOLDER} {FILE|FOLDER|moved}",
    "git restore {||-SW|--source=other|--source=HEAD} SPECS",
    "git checkout {|--|HEAD --|other --|other} SPECS",
    "git checkout {-f|-f other|-fb new|-b new}",
    "git switch {--discard-changes other|-f main|-c new}",
    "git reset {--hard|--hard|--hard other|--hard HEAD~|--soft HEAD~}",
    "git clean {-f|-fd|-fdx|-fx|-fX|-fdX|-ffdx|-nd} {||-e '*.py'|-e .claude} {||SPECS}",
    "git clean {-f|-fd}",
    "git stash {||-u|-a|--keep-index|list}",
    "git stash push {|-u} -m x -- SPECS",
    "git {rebase|merge} --autostash other",
    "git {rebase|merge} --abort",
    "git {rebase|merge} --abort",
    "git worktree remove {|--force} {WORKTREE|w}",
    "git -C WORKTREE {reset --hard|stash|checkout .|clean -fdx}",
    "git add {-A|SPECS} && git commit -m x",
    "git {reset|restore --staged SPECS|reset -- SPECS} && git commit -m x {|-a}",
    "git reset && git {checkout -- .|clean -fd|stash|reset --hard}",
    "git rm -r --cached {.|SPECS} && git {add -A|commit -m x|clean -fd}",
    "git add -N SPECS && git commit -am x",
    "git rm -r --cached SPECS",
];

const FOLDERS: [&str; 5] = ["src", "src/deep", "app", "docs", "dist"];
const GLOBS: [&str; 6] =
    ["*.py", "*.md", "*/*.md", "src/*.py", "app/?.ts", "src/{lib,__init__}.py"];
const PATHSPECS: [&str; 11] = [
    "':/app/[hi].ts'",
    ".",
    ".",
    ":/",
    "'*.py'",
    "'*.md'",
    "':/src/*'",
    "':(top,glob)**/notes.md'",
    "':(top,icase)API.PY'",
    ". ':!*.py'",
    ":/ ':(top,exclude)src'",
];

type Maker<'a> = &'a dyn Fn(&mut Rng) -> String;

/// The steps of one line, to be joined with `&&`.
pub fn generate(random: &mut Rng) -> Vec<String> {
    let form = choose(random.choice(FORMS).unwrap(), random);
    let is_below = random.u8(..4) == 0;
    let up = if is_below { "../" } else { "" };
    let file = |random: &mut Rng| format!("'{up}{}'", random.choice(FILES).unwrap());
    let folder = |random: &mut Rng| format!("{up}{}", random.choice(FOLDERS).unwrap());
    let words = |random: &mut Rng| match random.u8(..3) {
        0 => format!("{up}{}", random.choice(GLOBS).unwrap()),
        1 => format!("{} {}", file(random), file(random)),
        _ => file(random),
    };
    // Whether `[id].ts` is still a pattern once it has matched itself differs among git's commands.
    let specs = |random: &mut Rng| match random.u8(..4) {
        0 => words(random).replace("[id]", r"\[id]"),
        1 => folder(random) + random.choice(["", "/"]).unwrap(),
        _ => random.choice(PATHSPECS).unwrap().to_owned(),
    };
    let mut line = form.replace("WORKTREE", &format!("{up}{WORKTREE}"));
    let kinds: [(_, Maker); 4] =
        [("FILE", &file), ("FOLDER", &folder), ("WORDS", &words), ("SPECS", &specs)];
    for (name, make) in kinds {
        while line.contains(name) {
            line = line.replacen(name, &make(random), 1);
        }
    }
    let place = |step: &str| match step.strip_prefix("git ") {
        _ if !is_below => step.to_owned(),
        Some(rest) if !rest.contains(['*', '?']) => format!("git -C src {rest}"),
        _ => format!("(cd src; {step})"),
    };
    line.split(" && ").map(place).collect()
}

fn choose(form: &str, random: &mut Rng) -> String {
    let (mut line, form) = (String::new(), form.replace("\\|", "\0"));
    for (index, part) in form.split(['{', '}']).enumerate() {
        let choices: Vec<_> = part.split('|').collect();
        line += if index % 2 == 0 { part } else { random.choice(choices).unwrap() };
    }
    line.replace('\0', "|")
}

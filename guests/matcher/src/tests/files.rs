use svs_sdk::matcher::Target;

use super::{check, compare};
use crate::analyse;

#[test]
fn redirections() {
    check(&[
        (
            "x >a >|b &>c >&d 2>e 3>f",
            "replace a; replace b; replace c; replace d; replace e; replace f",
        ),
        ("x >>a &>>b 2>>c", "edit a; edit b; edit c"),
        ("x <a 2>&1 >&2 3>&- 4>&1- >/dev/null 2>/dev/stderr |& y", ""),
        (">a; exec >b", "replace a; replace b"),
        ("{ cd a; } >b; while x; do :; done 2>c", "replace b; replace c @a"),
        ("[[ a > b ]] >c; [ a > d ]; ((1 > 2))", "replace c; replace d"),
        (r#"x >"$f" >{a,b}"#, "?"),
    ]);
}

#[test]
fn removing() {
    check(&[
        ("rm a -fr -- -b", "discard -r a,-b"),
        ("rm --recur --interactive=never a", "discard -r a"),
        ("rm -fi a", "?"),
        ("rm -if a; yes | rm -i b", "discard a; discard b"),
        ("rm --help a; rm ''", ""),
        ("rm --no-such-option a", "?"),
        (r#"rm "$f" a "b/$g""#, "discard a; ?"),
        ("unlink a", "discard a"),
    ]);
}

#[test]
fn paths_from_the_top_of_the_working_tree() {
    check(&[
        (
            "cd $(git rev-parse --show-toplevel); rm a /b; cd c; x >d",
            "discard a,/b @:/; replace c/d @:/",
        ),
        (
            r#"r=$(git rev-parse --show-toplevel); rm "$r"/a; rm "$r/b" c"#,
            "discard a @:/; discard c; ?",
        ),
    ]);
}

#[test]
fn xargs_runs_its_command_on_unknown_words() {
    check(&[
        ("x | xargs -0 -n1 rm a", "discard a; ?"),
        ("x | xargs -I% cp % b; xargs -i rm {}.bak; xargs cp c", "replace b; ?"),
    ]);
}

#[test]
fn writing() {
    check(&[
        ("tee a b; tee c --app; tee /dev/stderr", "replace a,b; edit c"),
        ("touch -r a -d now -t 01010101 b", "edit b"),
        ("truncate -s -1 a; truncate -r a b; truncate c", "replace a; replace b"),
        ("dd if=a of=~/b; dd of=c conv=sync,notrunc; dd if=a of=/dev/null", "replace ~/b; edit c"),
    ]);
}

#[test]
fn editing_in_place() {
    check(&[
        ("sed -n 1p a; sed -e -i a; sed s/-i/x/ a", ""),
        ("sed s/a/b/ a b -i", "edit a,b"),
        ("sed -i -e x -e y a; sed --in-pl --expression=x b", "edit a; edit b"),
        ("sed -i.bak x a; sed --in-place=~ x b", "edit a; replace a.bak; edit b; replace b~"),
        ("sed -ie x a", "edit a; replace ae"),
        ("sed -i '' x a; sed -i '' -e x b", "edit a; edit b"),
        ("sed -i .bak x a", "edit a; replace a.bak"),
        ("sed -e x -i .env a; sed -i x .env a", "edit .env,a; edit .env,a"),
        (r#"sed -i "s/$a/b/" a"#, "edit a"),
        ("perl -pi -e x a; perl -0777pi -Mutf8 -I lib -E x -- b", "edit a; edit b"),
        ("perl -i.bak -lpe x a; perl -pi fix.pl b", "edit a; replace a.bak; edit b"),
        ("perl -pe x a; perl -Mstrict -ne x a; perl run.pl -i a; perl -pie x a", ""),
    ]);
}

#[test]
fn copying() {
    check(&[
        (
            "cp a b; cp a b/; cp a b c; cp a ..",
            "replace a to b; replace a into b/; replace a,b into c; replace a into ..",
        ),
        ("cp -aT a b; cp --target-dir=d a", "replace -r a as b; replace a into d"),
        ("cp -nf a b; cp --update=none a b", "replace -n a to b; replace -n a to b"),
        ("cp -S .old -u *.py b", "replace <*.py> to b"),
        ("cp --parents a/b c d", "replace a/b into d/a; replace c into d"),
        ("cp /dev/null a; cp a /dev/stdout; cp a", "replace /dev/null to a"),
        (r#"cp "$f" a; cp "$f" b/; cp a "$f""#, "replace a; ?"),
        ("mv a b", "replace -r a to b; discard -r a"),
        (r#"mv -nf a b/; mv c "$d""#, "replace -r a into b/; discard -r a; discard -r c; ?"),
        (
            "ln -sf a b; ln -s a b; ln -sfn a b; ln -f d/a",
            "replace a to b; replace -n a to b; replace a as b; replace d/a into .",
        ),
        ("install -Dm 644 a b; install -d a b", "replace a to b"),
    ]);
}

#[test]
fn causes_and_links() {
    let cases = [
        ("x >a >>b", "> follows, >> follows"),
        ("tee a; touch a; touch -h a", "tee follows, touch follows, touch"),
        (
            "sed -i x a; sed -i --follow-symlinks x a; perl -pi -e x a",
            "sed -i, sed -i follows, perl -i",
        ),
        ("rm a; unlink a; mv a b", "rm, rm, mv, mv"),
        (
            "cp a b; cp --remove-destination a b; install a b; ln -f a b",
            "cp follows, cp, install, ln",
        ),
        (
            "git rm a; git add a; git stash",
            "git rm, git add leaves nothing, git stash leaves nothing",
        ),
        ("git worktree remove -f a", "git worktree leaves nothing"),
    ];
    compare(&cases, |line| {
        let describe = |effect: svs_sdk::matcher::Effect| {
            let follows = match effect.target {
                Target::Files(files) => files.follows_links,
                Target::Copies(copies) => copies.follows_links,
                _ => false,
            };
            effect.cause
                + if follows { " follows" } else { "" }
                + if effect.leaves_work { "" } else { " leaves nothing" }
        };
        analyse(line).effects.into_iter().map(describe).collect::<Vec<_>>().join(", ")
    });
}

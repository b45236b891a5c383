use super::check;
use crate::analyse;

#[test]
fn directories_are_followed() {
    check(&[
        ("cd a && cd ./b/ && rm x", "discard x @a/b"),
        ("cd a/b; cd ../../..; rm x", "discard x @.."),
        ("cd /a; cd; rm x; cd -; rm y", "discard x @~/; discard y @/a"),
        ("pushd a >/dev/null; rm x; popd; rm y", "discard x @a; discard y"),
        ("(cd a; rm x); cd b | cat; cd c & rm y", "discard x @a; discard y"),
        ("cd a || exit 1; rm x", "discard x @a"),
        ("cd a || { echo no; rm y; exit 1; }; rm x", "discard y; discard x @a"),
        ("cd a && make || true; rm x", "discard x @a"),
        ("cd a || cd b; rm x", "?"),
        ("[ -d a ] && cd a && rm x; rm y", "discard x @a; ?"),
        ("[ -d a ] || mkdir a; cd a; rm x", "discard x @a"),
        ("if cd a; then rm x; fi", "discard x @a"),
        ("if test -d a; then cd a; else exit; fi; rm x", "discard x @a"),
        ("if test -d a; then cd a; fi; rm x", "?"),
        (r#"cd "$d"; rm x /y; cd /z; rm w"#, "discard /y; discard w @/z; ?"),
        (r#"top=$PWD; cd a; rm "$top/x" y"#, "discard x,a/y"),
        (r#"rm "$(cd a && pwd)/x""#, "discard a/x"),
        ("env -C a rm x; rm y", "discard x @a; discard y"),
        ("command cd a; builtin cd b; rm x", "discard x @a/b"),
    ]);
}

#[test]
fn commands_that_cannot_run_do_nothing() {
    check(&[
        ("false && rm x; true || rm y; false || rm z", "discard z"),
        ("exit; rm x", ""),
        ("test -e a && exit; rm x", "discard x"),
        ("(exit); rm x; exec ls; rm y", "discard x"),
        ("if false; then rm x; elif true; then rm y; else rm z; fi", "discard y"),
        ("while false; do rm x; done; until false; do rm y; done", "discard y"),
        ("case a.py in *.rs) rm x;; *.py|b) rm y;; *) rm z;; esac", "discard y"),
        ("case $1 in done) rm x;; (if) rm y;& *) rm z; esac", "discard x; discard y; discard z"),
        ("f() { rm x; }; function g { rm y; }", ""),
        ("for f in a b; do rm $f; break; rm c; done; rm d", "discard a; discard d"),
        ("bash -n -c 'rm x'; command -v rm x; sudo -l rm x", ""),
    ]);
}

#[test]
fn words_are_expanded() {
    check(&[
        (r#"rm a\ b 'c d' "e"f $'g\x41' $"h""#, "discard a b,c d,ef,gA,h"),
        (
            "rm a.{py,rs} {1..3} {08..10..2} {b..a} x{,{y,z}}",
            "discard a.py,a.rs,1,2,3,08,10,b,a,x,xy,xz",
        ),
        (r"rm {} {a} '{a,b}' {a\,b}", "discard {},{a},{a,b},{a,b}"),
        (r#"rm *.py '*'.rs "a*"? [^a]b a[ **/c"#, "discard <*.py>,*.rs,<a[*]?>,<[!a]b>,a[,<*/c>"),
        ("shopt -s globstar; rm **/c; set -f; rm *", "discard <**/c>; discard *"),
        (r#"rm ~ ~/a "$HOME/b" '~/c' \~ d~ ${HOME}/e"#, "discard ~/,~/a,~/b,./~/c,./~,d~,~/e"),
        (r#"rm ~root/a "x$HOME" "${HOME}x""#, "?"),
        ("HOME=/h; rm ~/a", "discard /h/a"),
        ("rm @(a|b) c", "discard c; ?"),
        ("rm größe✅ a#b #c", "discard größe✅,a#b"),
    ]);
}

#[test]
fn variables_set_in_the_line_are_known() {
    check(&[
        (r#"f='a b'; rm $f "$f""#, "discard a,b,a b"),
        (r#"f=*.py; rm $f "$f""#, "discard <*.py>,*.py"),
        (r#"f=~/a; g=$f; g+=b; rm "$g""#, "discard ~/ab"),
        ("f=a rm $f; rm $f", "?"),
        ("f=a; f=b cat >$f; rm $f", "replace a; discard a"),
        ("(f=a); echo | f=b; rm $f", "?"),
        ("f=a; read f; rm $f", "?"),
        ("i=1; ((i++)); rm $i", "?"),
        ("f=a; unset f; rm b$f", "discard b"),
        ("f=a; if x; then f=b; fi; rm $f", "?"),
        ("f=a; while x; do f=b; done; rm $f", "?"),
        (
            "f=d/a.b.c; rm ${f%.*} ${f%%.*} ${f##*/} ${f#d} ${f:-z}",
            "discard d/a.b,d/a,a.b.c,/a.b.c,d/a.b.c",
        ),
        ("rm ${f:-z}", "?"),
        ("f=a; rm ${f/a/b} ${#f} ${!f}", "?"),
        ("fs=(a 'b c'\n*.d); fs+=(e); rm \"${fs[@]}\" ${fs[0]}", "discard a,b c,<*.d>,e,a"),
        ("f=a; rm $f{1,2}", "?"),
        ("IFS=,; f=a,b; rm $f", "?"),
        ("export f=a; g=b; bash -c 'rm $f $g'", "discard a; ?"),
        (r#"set -eo pipefail -- a b; shift; rm "$@""#, "discard b"),
        ("f=a; g() { local f=$1; rm $f; return; rm z; }; g b; rm $f", "discard b; discard a"),
        ("rm() { :; }; rm a; command rm b", "discard b"),
        (r#"rm "$(dirname a/b)/$(basename c/d)" `echo e f`"#, "discard a/d,e,f"),
    ]);
}

#[test]
fn loops_bind_their_variable() {
    check(&[
        ("for f in a b; do touch $f.x; done", "edit a.x; edit b.x"),
        (r#"for f in *.py; do rm "$f" "./$f"; done; rm $f"#, "discard <*.py>,<./*.py>; ?"),
        (r#"for d in */; do rm "$d"x; done"#, "discard <*/x>"),
        (r#"for f in *.py; do rm "$f.bak" "out/$f"; done"#, "?"),
        (r#"for f in $(ls); do rm "$f" a; done"#, "discard a; ?"),
        ("for ((i = 0; i < 2; i++)); do rm a; done", "discard a"),
        ("for f do rm a; done; g() { for f; do rm $f; done; }; g b", "discard a; discard b"),
        ("for f in do done; do rm $f; done", "discard do; discard done"),
    ]);
}

#[test]
fn nested_scripts_are_read() {
    check(&[
        (r#"echo $(echo "$(echo $(echo `rm a`))")"#, "discard a"),
        (
            r#"echo "${x:-$(rm a)}" $(( $(rm b) + 1 )); [[ $(rm c) =~ ^(a|b)$ ]]"#,
            "discard a; discard b; discard c",
        ),
        (r"echo `echo \`rm a\``", "discard a"),
        ("echo $(case $x in a) rm a;; esac)", "discard a"),
        ("((cd a; rm x); rm y)", "discard x @a; discard y"),
        ("ls | tee >(cat >a)", "replace a"),
        ("eval 'cd a;' rm x; rm y", "discard x @a; discard y @a"),
        (r#"eval "$(direnv export bash)"; rm x"#, "discard x; ?"),
        (r#"sh -ec 'rm "$1"' sh a; rm b"#, "discard a; discard b"),
        (r#"bash -c "rm $x a""#, "discard a; ?"),
        (
            r"bash <<< 'rm a'; echo 'rm b' | sh; printf '%s\n' 'rm c' | bash -s",
            "discard a; discard b; discard c",
        ),
        ("cat <<-E | sh\n\trm a\n\tE\nrm b", "discard a; discard b"),
        ("bash run.sh <<< 'rm a'", "?"),
        ("cat <<E\n\"$(rm a)\" '`rm b`' \\$(rm c) rm d\nE", "discard a; discard b"),
        ("cat <<\\E\n$(rm a)\nE \nrm b\nE", ""),
        ("cat >a <<E\nit's $( broken\nE", "replace a; ?"),
        ("echo \"$(cat <<E\n)\nE)\" >a", "replace a"),
    ]);
}

#[test]
fn wrappers_are_seen_through() {
    check(&[
        ("/usr/bin/env -i A=1 /bin/rm a", "discard a"),
        ("sudo -u me -E -- nice -5 nohup stdbuf -oL timeout -s9 5 rm a", "discard a"),
        (
            "time -p rm a; ! time { rm b; }; /usr/bin/time -v -o t rm c",
            "discard a; discard b; replace t; discard c",
        ),
        ("env -S 'rm -f' a; flock l -c 'rm b'", "discard a; discard b"),
        ("$RM a; ls | xargs rm; find . -delete", "?"),
    ]);
}

#[test]
fn malformed_lines_are_opaque() {
    check(&[
        ("rm a; echo 'b", "?"),
        ("rm a; if", "?"),
        ("rm a >", "?"),
        ("rm a; echo $(b", "?"),
        ("rm a; )", "?"),
    ]);
}

#[test]
fn commands_are_listed_unwrapped_and_unquoted() {
    let script = analyse(r#"cd 'a b' && X=1 env git push "$remote" x$(id -u) ~/c >log"#);
    let commands: Vec<_> = script
        .commands
        .iter()
        .map(|command| (command.argv.join("|"), command.literal, command.directory.as_deref()))
        .collect();
    let expected = [
        ("cd|a b", true, "."),
        ("id|-u", true, "a b"),
        ("git|push|$remote|x$(id -u)|~/c", false, "a b"),
    ];
    assert_eq!(
        commands,
        expected.map(|(argv, literal, directory)| (argv.to_owned(), literal, Some(directory)))
    );
    assert_eq!(script.final_directory.as_deref(), Some("a b"));
    assert_eq!(analyse("cd $x").final_directory, None);
}

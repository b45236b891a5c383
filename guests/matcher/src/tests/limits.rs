use super::effects;
use crate::{analyse, limits};

#[test]
fn a_large_heredoc_keeps_its_redirection() {
    let body = "if (a) { rm `b` $(c \"${d}\" ((( it's\n".repeat(30_000);
    assert_eq!(effects(&format!("cat >a <<'E'\n{body}E\nrm b")), "replace a; discard b");
    assert_eq!(effects(&format!("cat >a <<E\n{body}E\nrm b")), "replace a; discard b; ?");
    assert_eq!(
        effects(&format!("cat <<E | tee a\n{}E\nrm b", "$x y\n".repeat(200_000))),
        "replace a; discard b; ?"
    );
    assert_eq!(effects(&format!("echo \"$(cat <<'E'\n{body}E\n)\" >a")), "replace a");
}

#[test]
fn deep_nesting_is_opaque() {
    let pairs = [
        ("(", ")"),
        ("( ", " )"),
        ("{ ", "; }"),
        ("$(", ")"),
        ("\"$(", ")\""),
        ("${a:-", "}"),
        ("$((", "))"),
        ("<(", ")"),
        ("a=(", ")"),
        ("if a; then ", "; fi"),
        ("while a; do ", "; done"),
        ("case a in a) ", ";; esac"),
        ("f() ", ""),
        ("function f ", ""),
        ("eval ", ""),
        ("env ", ""),
    ];
    for (open, close) in pairs {
        assert_eq!(
            effects(&format!("{}rm a{}", open.repeat(10_000), close.repeat(10_000))),
            "?",
            "{open}"
        );
    }
    let nested = |depth| format!("{}rm a{}", "( ".repeat(depth), " )".repeat(depth));
    assert_eq!(effects(&nested(limits::NESTING - 1)), "discard a");
    assert_eq!(effects(&nested(limits::NESTING)), "?");
}

#[test]
fn long_lines_are_opaque() {
    assert_eq!(analyse(&"rm a; ".repeat(limits::COMMANDS)).effects.len(), limits::COMMANDS);
    assert_eq!(effects(&"rm a; ".repeat(limits::COMMANDS + 1)), "?");
    assert_eq!(effects(&format!("rm {}", "a ".repeat(limits::TOKENS))), "?");
    assert_eq!(effects(&format!("rm a #{}", " ".repeat(limits::LINE_BYTES))), "?");
}

#[test]
fn expansion_is_bounded() {
    let bombs = [
        "rm {1..2000000000}".into(),
        format!("rm {}", "{a,b}".repeat(40)),
        format!("rm {}", "{".repeat(100_000)),
        format!("a=x; {} rm $a", "a=$a$a; ".repeat(100)),
        format!("a=(x); {} rm $a", "a+=(\"${a[@]}\"); ".repeat(100)),
        format!("for a in {{1..999}}; do rm {}; done", "{a,b}".repeat(60_000)),
        format!("for a in {{1..999}}; do git commit {}; done", "-zzzzzzzzzzzzzzzz ".repeat(5000)),
        format!("for a in {{1..999}}; do for b in {{1..99}}; do {}; done; done", "a= ".repeat(900)),
        "f() { f; f; }; f".into(),
        "a='eval $a; eval $a'; eval $a".into(),
        "for a in {1..999}; do for b in {1..999}; do for c in {1..999}; do :; done; done; done"
            .into(),
    ];
    for bomb in bombs {
        assert_eq!(effects(&bomb), "?", "{bomb:.40}");
    }
}

//! Splices shell syntax into real lines. For a long run, set `MUTATION_ROUNDS` and `MUTATION_SEED`.

use crate::analyse;
use crate::argument::has_stand_in;

const FRAGMENTS: &str = "$(|)|(|((|))|${|}|{ |; }|{a,b}|{1..3}|`|'|\"|\\|$'|\n|;|;;|&&|&|<<E\n|\nE\n|<<-|<<<|>|>&|2>|<(|\
    [[ | ]]|[|]|*|~|=|=(|+=|$a|$@|$PWD|$HOME|${a%|${a:-|a=|#|!|é|\u{fdd0}|\0| -- | -|:|:(|/..|if |then |elif |fi|for a in |\
    do |done|case | in |esac|f() |f |function |time |eval |cd |pushd |env |sh -c |local |set |shift |printf |git |\
    git add |git checkout |git stash |git reset |--literal-pathspecs |cp --parents |sed -i |perl -|$(git rev-parse --show-toplevel)";

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn no_line_panics_or_leaks_a_stand_in() {
    let mut random = fastrand::Rng::with_seed(setting("MUTATION_SEED", 1));
    let command = |case| {
        let case: serde_json::Value = serde_json::from_str(case).unwrap();
        case["command"].as_str().unwrap().to_owned()
    };
    let corpus = include_str!("../../../../tests/fixtures/commands.jsonl");
    let lines: Vec<_> = corpus.lines().map(command).collect();
    let fragments: Vec<_> = FRAGMENTS.split('|').chain(["|", "||", ""]).collect();
    for _ in 0..setting("MUTATION_ROUNDS", 10_000) {
        let mut line = if random.u8(..4) == 0 {
            String::new()
        } else {
            random.choice(&lines).unwrap().clone()
        };
        for _ in 0..random.usize(1..8) {
            let start = line.floor_char_boundary(random.usize(..=line.len()));
            let end = line.floor_char_boundary(start + random.usize(..3).pow(3));
            let piece = if random.u8(..8) == 0 {
                random.choice(&lines).unwrap()
            } else {
                *random.choice(&fragments).unwrap()
            };
            line.replace_range(start..end, piece);
        }
        let script =
            std::panic::catch_unwind(|| analyse(&line)).unwrap_or_else(|_| panic!("{line:?}"));
        let spells_one = line.contains("fdd");
        assert!(spells_one || !format!("{script:?}").contains("\\u{fdd"), "{line:?}");
        assert!(!has_stand_in(&line) || script.opaque, "{line:?}");
    }
}

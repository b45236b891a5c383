//! Real commands as the oracle: the files that svs-host predicts must be those that are harmed.
//!
//! `SVS_TEST_TREES=500` tries more trees, and `SVS_TEST_SEED` names the first.

mod lines;
mod tree;

use super::offer;
use crate::support::{Client::Claude, Scratch, Session};
use fastrand::Rng;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use tree::{Outcome, Tree};

const LINES_PER_TREE: usize = 20;

#[derive(Default)]
struct Tally {
    counts: BTreeMap<&'static str, usize>,
    faults: usize,
}

impl Tally {
    fn count(&mut self, what: &'static str, happened: bool) {
        *self.counts.entry(what).or_default() += usize::from(happened);
    }

    fn fault(&mut self, what: &'static str, happened: bool, details: &str) {
        self.count(what, happened);
        if happened {
            self.faults += 1;
            println!("{what}: {details}");
        }
    }
}

#[test]
fn the_files_predicted_are_the_files_harmed() {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (first, trees): (u64, u64) = (setting("SVS_TEST_SEED", 0), setting("SVS_TEST_TREES", 5));
    let mut tally = Tally::default();
    (first..first + trees).for_each(|seed| try_tree(seed, &mut tally));
    println!("{:#?}", tally.counts);
    assert_eq!(tally.faults, 0);
}

fn try_tree(seed: u64, tally: &mut Tally) {
    let random = &mut Rng::with_seed(seed);
    let (scratch, tree) = (Scratch::plain(), Tree::generate(random));
    scratch.sh(&tree.script);
    let (peer, caller) = (scratch.session(Claude, "aaa"), scratch.session(Claude, "bbb"));
    let (held, own): (Vec<_>, Vec<_>) = tree.changed.into_iter().partition(|_| random.u8(..3) > 0);
    for (session, files) in [(&peer, &held), (&caller, &own)] {
        files.iter().for_each(|file| _ = session.after(&session.edit_call(file), 0, "ok"));
    }
    scratch.sh("cp -a . ../original");
    let run_in_copy = |steps: &[String]| {
        let outcome = tree::run(&scratch, steps, &held);
        let removes_state = !scratch.state("file-touches.jsonl").exists();
        scratch.sh("cd .. && rm -rf 'my app' && cp -a original 'my app'");
        (outcome, removes_state)
    };

    let earlier = tally.faults;
    for steps in (0..LINES_PER_TREE).map(|_| lines::generate(random)) {
        let line = steps.join(" && ");
        let explained = explain(&caller, &line);
        let predicted = files(&explained, "direct");
        let fears_for_state = !files(&explained, "state-directory").is_empty();
        let is_refused = explained["verdict"] == "deny";
        let (Outcome { harmed, failed, output }, removes_state) = run_in_copy(&steps);
        let harms = !harmed.is_empty() || removes_state && !held.is_empty();
        let (missed, spared) = (&harmed - &predicted, &predicted - &harmed);
        let details =
            format!("seed {seed}: {line}\n  missed {missed:?}, spared {spared:?}\n  {output:?}");
        tally.count("lines", true);
        tally.count("lines that harm", harms);
        tally.count("lines that fail", failed);
        tally.count("lines that fail harmlessly and are refused", failed && !harms && is_refused);
        let misses_state = removes_state && !fears_for_state && predicted.len() < held.len();
        let misses = !missed.is_empty() || misses_state || harms && !is_refused;
        // A documented limit: a merge overwrites an ignored file that the other branch tracks.
        let is_ignored =
            |file| scratch.try_sh(&scratch.root, &format!("git check-ignore '{file}'")).status == 0;
        let is_known =
            line.contains("--autostash") && !missed.is_empty() && missed.iter().all(is_ignored);
        tally.count("misses of an ignored file under a merge", is_known);
        tally.fault("other misses", misses && !is_known, &details);
        // A line that fails is judged by what it attempts.
        let fears_too_much =
            !spared.is_empty() || fears_for_state && !removes_state || is_refused && !harms;
        tally.fault("false refusals", fears_too_much && !failed, &details);

        if let Some(offered) = explained["reason"].as_str().and_then(offer).filter(|_| !failed) {
            let passes = explain(&caller, offered)["verdict"] == "pass";
            let steps: Vec<_> = offered.split(" && ").map(String::from).collect();
            let (Outcome { harmed, failed, output }, removes_state) = run_in_copy(&steps);
            let details = format!(
                "seed {seed}: {line}\n  {offered}\n  passes: {passes}, {harmed:?} {output:?}"
            );
            tally.count("offers", true);
            tally.fault(
                "bad offers",
                !passes || failed || removes_state || !harmed.is_empty(),
                &details,
            );
        }
    }
    if tally.faults > earlier {
        println!(
            "seed {seed}, where the peer holds {held:?}:\n{}",
            scratch.sh("git status -sb -uall --ignored -- . ':!.claude'")
        );
    }
}

fn explain(caller: &Session, line: &str) -> Value {
    caller.svs(&["explain", "--json", line]).success().json()
}

fn files(explained: &Value, contact: &str) -> BTreeSet<String> {
    let holdings = explained["holdings"].as_array().unwrap().iter();
    let chosen = holdings.filter(|held| held["contact"] == contact);
    chosen.map(|held| held["path"].as_str().unwrap().to_owned()).collect()
}

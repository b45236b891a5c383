//! Times whole processes, interleaved in one run: `just bench [FILTER]`.
//!
//! Arguments: the svs-host to time, the folder that holds hcom and ralon, and words of which a row's
//! name must contain one.

mod commands;
mod measure;
mod peers;
mod project;
mod rows;
mod special;
#[allow(dead_code, unused_imports, reason = "the tests use more of it")]
#[path = "../../tests/cli/support/mod.rs"]
mod support;
mod throughput;

use measure::Row;
use project::{Project, Size};
use std::{env, fs, io::Write, path::Path, time::Duration};

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [binary, peers, filters @ ..] = arguments.as_slice() else {
        panic!("run it with `just bench`")
    };
    let (binary, peers) = (fs::canonicalize(binary).unwrap(), fs::canonicalize(peers).unwrap());
    let is_wanted =
        |name: &str| filters.is_empty() || filters.iter().any(|word| name.contains(word));
    let rounds = env::var("ROUNDS").map_or(300, |rounds| rounds.parse().unwrap());

    let (usual, large) = (Project::new(&binary, Size::USUAL), Project::new(&binary, Size::LARGE));
    let special = special::SpecialProjects::new(&binary);
    let peers = peers::Peers::new(&peers, Size::USUAL.sessions);
    let mut rows = peers.rows();
    let first_of_ours = rows.len();
    for project in [&usual, &large] {
        rows.extend(rows::of(project).into_iter().filter(|row| is_wanted(&row.name)));
    }
    rows.extend(special.rows().into_iter().filter(|row| is_wanted(&row.name)));

    measure::interleave(&mut rows, rounds);
    peers.check_work_was_done();
    print_table(&rows, first_of_ours);
    if is_wanted("at once") {
        throughput::compare(&binary, &peers.folder);
    }
    println!("\nBinary size: {:.1} MB", megabytes(&binary));
}

fn megabytes(file: &Path) -> f64 {
    fs::metadata(file).unwrap().len() as f64 / 1e6
}

/// One line for each name. A row that was also timed at the large size has that beside it.
fn print_table(rows: &[Row], first_of_ours: usize) {
    let median_of = |name: &str| rows.iter().find(|row| row.name == name).unwrap().quantile(0.5);
    let (cat, hcom) = (median_of(peers::CAT), median_of(peers::HCOM));
    let millis = |time: Duration| format!("{:.2}", time.as_secs_f64() * 1e3);
    let mut table = tabwriter::TabWriter::new(std::io::stdout()).padding(1);
    writeln!(
        table,
        "| Row\t| Median ms\t| p99 ms\t| Peak MB\t| × cat\t| hcom ÷ it\t| At 10× size\t|"
    )
    .unwrap();
    writeln!(table, "|---\t|--:\t|--:\t|--:\t|--:\t|--:\t|--:\t|").unwrap();
    for (index, row) in rows.iter().enumerate() {
        let mut namesakes = rows.iter().enumerate().filter(|(_, other)| other.name == row.name);
        if namesakes.next().is_some_and(|(first, _)| first != index) {
            continue;
        }
        let median = row.quantile(0.5);
        let ratio = |a: Duration, b: Duration| format!("{:.2}", a.div_duration_f64(b));
        let cells = [
            row.name.clone(),
            millis(median),
            if row.samples() >= 100 { millis(row.quantile(0.99)) } else { String::new() },
            row.peak_kilobytes
                .map(|peak| format!("{:.1}", peak as f64 * 1024.0 / 1e6))
                .unwrap_or_default(),
            ratio(median, cat),
            if index >= first_of_ours && row.is_hook { ratio(hcom, median) } else { String::new() },
            namesakes
                .next()
                .map(|(_, large)| ratio(large.quantile(0.5), median))
                .unwrap_or_default(),
        ];
        writeln!(table, "| {}\t|", cells.join("\t| ")).unwrap();
    }
    table.flush().unwrap();
}

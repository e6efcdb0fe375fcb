//! Measures cogway beside its baselines, and prints a table. `docs/performance.md` gives the method.
//!
//! A missed target is only reported. A panic means that what was to be measured did not happen.
//! This file is not `main.rs`, which Cargo would take for a test.

#[allow(dead_code)]
#[path = "../product/dashboard/pty.rs"]
mod pty;
#[allow(dead_code, unused_imports)]
#[path = "../product/support/mod.rs"]
mod support;

mod rig;
mod rows;
mod table;

use std::process::ExitCode;
use std::time::Instant;

use table::Row;

struct Group {
    name: &'static str,
    reads_proc: bool,
    measure: fn() -> Vec<Row>,
}

const GROUPS: &[Group] = &[
    Group { name: "first-screen", reads_proc: false, measure: rows::first_screen::measure },
    Group { name: "idle", reads_proc: true, measure: rows::idle::measure },
    Group { name: "task-time", reads_proc: false, measure: rows::task_time::measure },
    Group { name: "runner-memory", reads_proc: true, measure: rows::runner_memory::measure },
    Group { name: "streaming", reads_proc: true, measure: rows::streaming::measure },
    Group { name: "scale-tasks", reads_proc: false, measure: rows::scale::tasks },
    Group { name: "scale-features", reads_proc: false, measure: rows::scale::features },
    Group { name: "scale-transcript", reads_proc: false, measure: rows::scale::transcript },
    Group { name: "scale-diff", reads_proc: false, measure: rows::scale::diff },
    Group { name: "prompt", reads_proc: false, measure: rows::prompt::measure },
    Group { name: "kill", reads_proc: false, measure: rows::kill::measure },
];

fn main() -> ExitCode {
    let (flags, words): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|word| word.starts_with('-'));
    // `cargo test --all-targets` starts benchmarks too, but without this flag.
    if !flags.iter().any(|flag| flag == "--bench") {
        return ExitCode::SUCCESS;
    }
    if let Some(word) = words.iter().find(|word| !GROUPS.iter().any(|group| group.name.contains(*word))) {
        let names: Vec<_> = GROUPS.iter().map(|group| group.name).collect();
        eprintln!("No group of rows matches `{word}`. There are: {}.", names.join(", "));
        return ExitCode::FAILURE;
    }

    rig::clean_up_when_interrupted();
    eprintln!("Measuring {}", rig::program().display());
    match rig::Peer::find() {
        Some(peer) => eprintln!("The peer is {}.", peer.version()),
        None => eprintln!("There is no peer: `ralph-tui` is not on PATH."),
    }
    println!("{}", table::HEADER);
    let is_wanted = |group: &&Group| words.is_empty() || words.iter().any(|word| group.name.contains(word));
    let mut remarks = Vec::new();
    for Group { name, reads_proc, measure } in GROUPS.iter().filter(is_wanted) {
        if *reads_proc && !cfg!(target_os = "linux") {
            remarks.push(format!("{name} was skipped, since it reads Linux's /proc"));
            continue;
        }
        let begun = Instant::now();
        measure().iter().for_each(|row| println!("| `{name}` {row}"));
        remarks.push(format!("{name} took {} s", begun.elapsed().as_secs()));
    }
    eprintln!("\n{}.", remarks.join("; "));
    ExitCode::SUCCESS
}

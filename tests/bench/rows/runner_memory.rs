//! A runner's anonymous memory, which is all that it does not share with cogway's other processes.

use std::fs;
use std::time::{Duration, Instant};

use crate::rig::{self, flood, proc::memory};
use crate::support::{PATIENCE, write};
use crate::table::{MEGABYTE, Row, megabytes};

const BETWEEN_SAMPLES: Duration = Duration::from_millis(1);
/// The runner parses the last message when the agent has already printed it.
const AFTERWARDS: Duration = Duration::from_millis(500);

pub fn measure() -> Vec<Row> {
    let letters = |bytes: u64| format!("head -c {bytes} /dev/zero | tr '\\0' x");
    // `say` is the stand-in's, and sends one message.
    let messages = |count: u32, bytes: u64| {
        format!(
            "text=$({}); for _ in {}; do say \"$text\"; done",
            letters(bytes),
            "x ".repeat(count as usize)
        )
    };
    // As a patch comes with the result of an edit.
    let list = |count: u32, element: &str| {
        format!(r#"say Edited. ",\"patch\":[$(yes '{element},' | head -n {count} | tr -d '\n')0]""#)
    };
    vec![
        row("1 GB of lines", "command", &flood(1000 * MEGABYTE), "echo"),
        row("one line of 200 MB", "command", &format!("{}; echo", letters(200 * MEGABYTE)), "echo"),
        row("1,000 protocol messages of 100 kB", "claude", &messages(1000, MEGABYTE / 10), "say"),
        row("5 protocol messages of 10 MB", "claude", &messages(5, 10 * MEGABYTE), "say"),
        row(
            "a message that lists 200,000 lines",
            "claude",
            &list(200_000, r#""+A line of a patch.""#),
            "say",
        ),
        row("a message that lists 50,000 objects", "claude", &list(50_000, r#"{"line":1}"#), "say"),
    ]
}

fn row(what: &str, kind: &str, print: &str, say: &str) -> Row {
    let world = rig::world();
    world.agent(&format!(
        "implement() {{ hold quiet; {print}; {say} 'That was all.'; hold printed; edit; finish; }}"
    ));
    write(&world.root.join("claude.sh"), include_str!("../../product/recovery/claude.sh"));
    let script = world.root.join(if kind == "claude" { "claude.sh" } else { "agent.sh" });
    world.settings(&format!(
        "agent = 'loud'\npermissions = 'ask'\n[agents.loud]\nkind = '{kind}'\ncommand = ['sh', {script:?}]"
    ));
    let feature = world.start_quick();
    let runner = runner_of(world.reached("quiet"));
    let quiet = memory(runner, "status", "RssAnon");

    world.release("quiet");
    let (mut peak, begun) = (quiet, Instant::now());
    let mut printing_at = begun;
    while printing_at.elapsed() < AFTERWARDS {
        assert!(begun.elapsed() < PATIENCE, "gave up waiting until the agent has printed {what}");
        if !world.root.join("signals/printed").exists() {
            printing_at = Instant::now();
        }
        std::thread::sleep(BETWEEN_SAMPLES);
        peak = peak.max(memory(runner, "status", "RssAnon"));
    }
    world.release("printed");
    world.published(&feature);
    let transcript = fs::read_to_string(world.transcript(&feature)).unwrap();
    let has_read_it = transcript.len() > 4000 || transcript.contains("Edited.");
    assert!(has_read_it && transcript.contains("That was all."), "the runner has not read it all");

    Row {
        measure: format!("A runner's peak private memory, given {what}"),
        cogway: megabytes(peak),
        baseline: format!("before any output: {}", megabytes(quiet)),
        target: "under 5 MB",
        holds: Some(peak < 5 * MEGABYTE),
    }
}

/// The agent's parent, which has to be cogway.
fn runner_of(agent: u32) -> u32 {
    let status = fs::read_to_string(format!("/proc/{agent}/status")).unwrap();
    let parent = status.lines().find_map(|line| line.strip_prefix("PPid:")).unwrap().trim();
    assert_eq!(fs::read_link(format!("/proc/{parent}/exe")).unwrap(), rig::program());
    parent.parse().unwrap()
}

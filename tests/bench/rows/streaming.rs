//! The dashboard and the daemon while many agents talk at once.

use std::fs::{self, File};
use std::io::Write;
use std::thread::{scope, sleep};
use std::time::Duration;

use crate::rig::{self, Screen, proc::memory};
use crate::support::{World, eventually};
use crate::table::{MEGABYTE, Row, megabytes, milliseconds, percentile};

const FEATURES: usize = 100;
const AGENTS: usize = 50;
const BETWEEN_LINES: Duration = Duration::from_millis(50);

pub fn measure() -> Vec<Row> {
    let world = rig::world();
    world.settings(&format!("limits.agents = {AGENTS}"));
    // The lines come from here. Fifty shells that each fork a `sleep` for every line would fill a core.
    world.agent(r#"implement() { pipe=$SCRATCH/pipes/$COGWAY_FEATURE; mkfifo "$pipe"; exec cat "$pipe"; }"#);
    fs::create_dir(world.root.join("pipes")).unwrap();
    (0..FEATURES).for_each(|_| drop(world.start_quick()));
    let mut pipes = pipes_of_agents(&world);
    eventually("the other features wait for an agent", || {
        let features = world.json(&["list"]);
        let has_branch = |feature: &serde_json::Value| feature["branch"].is_string();
        features.as_array().unwrap().iter().all(has_branch).then_some(())
    });
    let counts = format!("{AGENTS} running · {} waiting", FEATURES - AGENTS);
    let mut screen = Screen::dashboard(&world, &[&counts]);
    let daemon = world.daemon_pid();
    let at_rest = memory(daemon, "status", "VmRSS");

    let mut silent = browse(&mut screen, 100);
    let (mut streaming, lines) = scope(|scope| {
        let browsing = scope.spawn(|| {
            screen.press("").shows(&["compiling a module"]);
            browse(&mut screen, 300)
        });
        let mut lines = 0;
        while !browsing.is_finished() {
            lines += 1;
            for (feature, pipe) in &mut pipes {
                pipe.write_all(format!("Line {lines} of feature {feature}: compiling a module\n").as_bytes())
                    .unwrap();
                sleep(BETWEEN_LINES / AGENTS as u32);
            }
        }
        (browsing.join().unwrap(), lines)
    });
    let peak = memory(daemon, "status", "VmHWM");
    screen.press("").shows(&[&counts, &format!("Line {lines} of")]);
    for (feature, _) in &pipes {
        let transcript = world.transcript(feature);
        eventually("every line is in its transcript", || {
            (fs::read_to_string(&transcript).unwrap().matches("compiling a module").count() == lines)
                .then_some(())
        });
    }

    let spread = |times: &mut [Duration]| {
        format!("{} (median {})", milliseconds(percentile(times, 99)), milliseconds(percentile(times, 50)))
    };
    let load = format!("{FEATURES} features with {AGENTS} agents streaming");
    vec![
        Row {
            measure: format!("Key press to frame at the 99th percentile, {load}"),
            cogway: spread(&mut streaming),
            baseline: format!("agents silent: {}", spread(&mut silent)),
            target: "under 16 ms",
            holds: Some(percentile(&mut streaming, 99) < Duration::from_millis(16)),
        },
        Row {
            measure: format!("The daemon's peak memory, {load}"),
            cogway: megabytes(peak),
            baseline: format!("agents silent: {}", megabytes(at_rest)),
            target: "under 50 MB",
            holds: Some(peak < 50 * MEGABYTE),
        },
    ]
}

/// Each running agent's feature, and the pipe that it copies to its output.
fn pipes_of_agents(world: &World) -> Vec<(String, File)> {
    let pipes = eventually("the agents have started", || {
        let pipes = Vec::from_iter(fs::read_dir(world.root.join("pipes")).unwrap().map(Result::unwrap));
        (pipes.len() == AGENTS).then_some(pipes)
    });
    let open = |pipe: fs::DirEntry| {
        (pipe.file_name().into_string().unwrap(), File::options().write(true).open(pipe.path()).unwrap())
    };
    pipes.into_iter().map(open).collect()
}

/// Goes down the list and up again, at uneven moments so as not to fall in step with the frames.
fn browse(screen: &mut Screen, presses: usize) -> Vec<Duration> {
    let mut random = fastrand::Rng::with_seed(1);
    let keys = ["j"; 25].into_iter().chain(["k"; 25]).cycle().take(presses);
    keys.map(|key| {
        sleep(Duration::from_micros(random.u64(30_000..60_000)));
        screen.select(key, &[])
    })
    .collect()
}

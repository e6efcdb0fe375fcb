//! Each kind of size, against a tenth of it.

use std::time::Duration;

use super::first_screen::without_daemon;
use crate::rig::{self, Screen, Track, flood, homes, proc::memory};
use crate::support::World;
use crate::table::{MEGABYTE, Row, against, medians, megabytes, milliseconds};

const ROUNDS: usize = 5;
const LAPS: usize = 3;
const TASKS_IN_A_LAP: usize = 10;
const TASKS_LEFT: usize = 100;

/// What the large case and the small one are called. Everything here comes in that order.
struct Sizes(&'static str, &'static str);

pub fn tasks() -> Vec<Row> {
    let sizes = Sizes("10,000 tasks", "1,000 tasks");
    let mut cases = [10_000, 1000].map(|tasks| (homes::mostly_done(tasks, tasks - TASKS_LEFT), tasks));
    // The transcript is that of the third task, which the pause really stopped.
    let mut rows = sizes
        .start_up(&mut cases, |tasks| [format!("{}/{tasks}", tasks - TASKS_LEFT), "At work on t3".into()]);
    let mut screens = cases.each_ref().map(|(world, _)| opened(world, "At work on t3"));
    rows.push(
        sizes.row(
            "Opening Tasks",
            medians(ROUNDS, &mut screens, |screen| screen.open_tab("T", " · active ─")),
        ),
    );
    if cfg!(target_os = "linux") {
        rows.push(sizes.daemon_memory(&cases));
    }
    rows.push(sizes.loading("History", &mut screens, |screen| screen.load_tab("H", "Latest first")));
    drop(screens);
    rows.push(sizes.time_per_task(cases.map(|(world, tasks)| {
        Track::of_cogway(world, tasks - TASKS_LEFT + 1, |world| {
            world.json(&["resume", "1"])["id"].to_string()
        })
    })));
    rows
}

pub fn features() -> Vec<Row> {
    const EVIDENCE: &str = "Checks run by cogway";
    let sizes = Sizes("5,000 finished features", "500 features");
    let mut cases = [5000, 500].map(|count| (homes::finished(count), count));
    let mut rows = sizes.start_up(&mut cases, |_| ["20 Count".into(), EVIDENCE.into()]);
    let mut screens = cases.each_ref().map(|(world, _)| Screen::dashboard(world, &[EVIDENCE]));
    let times = medians(ROUNDS, &mut screens, |screen| screen.rest().select("j", &[EVIDENCE]));
    rows.push(sizes.row("Opening a feature", times));
    drop(screens);
    rows.push(sizes.time_per_task(
        cases.map(|(world, _)| Track::of_cogway(world, 2, |world| world.start_chain(TASKS_LEFT))),
    ));
    rows
}

/// Only 32 MiB of a transcript are kept, so the small case is a tenth of that.
pub fn transcript() -> Vec<Row> {
    const END: &str = "That was all.";
    let sizes = Sizes("1 GB printed", "3 MB printed");
    let mut cases = [1000, 3].map(|megabytes| {
        let world = rig::world();
        world.agent(&format!(
            "implement() {{ {}; echo '{END}'; hold printed; }}",
            flood(megabytes * MEGABYTE)
        ));
        let feature = world.start_quick();
        world.reached("printed");
        world.pause(&feature);
        let kept = world.transcript(&feature).metadata().unwrap().len();
        assert!(kept >= megabytes.min(32) * MEGABYTE, "the transcript has only {kept} bytes");
        (world, 0)
    });
    let mut rows = sizes.start_up(&mut cases, |_| ["paused".into(), END.into()]);
    let mut screens = cases.each_ref().map(|(world, _)| opened(world, END));
    rows.push(sizes.row("Opening Live", medians(ROUNDS, &mut screens, |screen| screen.open_tab("L", END))));
    rows
}

pub fn diff() -> Vec<Row> {
    const LINES_IN_A_FILE: usize = 500;
    let worlds = [50_000, 5000].map(|lines| {
        let (world, files) = (rig::world(), lines / LINES_IN_A_FILE);
        world.agent(&format!(
            r#"implement() {{
                awk 'BEGIN {{ for (file = 0; file < {files}; file++) {{
                    path = "module_" file ".rs"
                    for (line = 0; line < {LINES_IN_A_FILE}; line++)
                        print "pub fn step_" file "_" line "(value: u32) -> u32 {{ value + " line " }}" >path
                    close(path)
                }} }}'
                finish
            }}"#
        ));
        assert_eq!(world.published(&world.start_quick())["stat"]["added"], lines);
        world
    });
    let mut screens = worlds.each_ref().map(|world| opened(world, "ready to merge"));
    let sizes = Sizes("a diff of 50,000 lines", "5,000 lines");
    vec![sizes.loading("Diff", &mut screens, |screen| screen.load_tab("D", "pub fn step_0_1("))]
}

/// A dashboard with the keys in its one feature's tabs.
fn opened(world: &World, loaded: &str) -> Screen {
    let mut screen = Screen::dashboard(world, &[loaded]);
    screen.press("\r").shows(&["esc back"]);
    screen
}

impl Sizes {
    /// `loaded` gives what the first screen has to show, from a case's size.
    fn start_up(&self, cases: &mut [(World, usize)], loaded: impl Fn(usize) -> [String; 2]) -> Vec<Row> {
        let mut time = |open: fn(&World, &[&str]) -> Duration| {
            medians(ROUNDS, cases, |(world, size)| open(world, &loaded(*size).each_ref().map(String::as_str)))
        };
        vec![
            self.row(
                "First screen, daemon running",
                time(|world, texts| Screen::dashboard(world, texts).took),
            ),
            self.row("First screen, daemon not running", time(without_daemon)),
        ]
    }

    /// The target is for the first part, which can be read at once.
    fn loading(&self, tab: &str, screens: &mut [Screen], load: fn(&mut Screen) -> [Duration; 2]) -> Row {
        let [first, all] = [0, 1].map(|part| medians(ROUNDS, screens, |screen| load(screen)[part]));
        let mut row = self.row(&format!("Opening {tab}"), first);
        for (cell, time) in [&mut row.cogway, &mut row.baseline].into_iter().zip(all) {
            *cell += &format!(" (all of it: {})", milliseconds(time));
        }
        row
    }

    fn daemon_memory(&self, cases: &[(World, usize); 2]) -> Row {
        let [large, small] = cases.each_ref().map(|(world, _)| memory(world.daemon_pid(), "status", "VmRSS"));
        Row {
            measure: format!("The daemon's memory, with {}", self.0),
            cogway: megabytes(large),
            baseline: format!("{}: {}", self.1, megabytes(small)),
            target: "under 50 MB",
            holds: Some(large < 50 * MEGABYTE),
        }
    }

    fn time_per_task(&self, mut tracks: [Track; 2]) -> Row {
        self.row("Time per task", medians(LAPS, &mut tracks, |track| track.lap(TASKS_IN_A_LAP)))
    }

    fn row(&self, what: &str, times: Vec<Duration>) -> Row {
        let (large, small) = (times[0], times[1]);
        Row {
            measure: format!("{what}, with {}", self.0),
            cogway: against(large, small),
            baseline: format!("{}: {}", self.1, milliseconds(small)),
            target: "within 2×",
            holds: Some(large <= small * 2),
        }
    }
}

//! What an orchestrator adds to a trivial task.

use crate::rig::{Peer, Track, counting_world};
use crate::table::{Row, against, medians, milliseconds};

const LAPS: usize = 5;
const TASKS_IN_A_LAP: usize = 15;
const TASKS: usize = 100;

pub fn measure() -> Vec<Row> {
    let mut tracks =
        vec![Track::of_cogway(counting_world(), 1, |world| world.start_chain(TASKS)), Track::bare_loop()];
    tracks.extend(
        Peer::find().map(|peer| Track::in_checkout(peer.world(TASKS), |world| _ = Peer::start(world))),
    );
    let times = medians(LAPS, &mut tracks, |track| track.lap(TASKS_IN_A_LAP));
    assert_eq!(tracks[0].world.show("1")["tasks_finished"], LAPS * (TASKS_IN_A_LAP + 1));

    let (ours, bare) = (times[0], times[1]);
    let peer = times.get(2).map(|&peer| format!("; ralph-tui: {}", against(peer, bare)));
    vec![Row {
        measure: "Time per task, with a 25 ms agent".to_owned(),
        cogway: against(ours, bare),
        baseline: format!("shell loop: {}{}", milliseconds(bare), peer.unwrap_or_default()),
        target: "at most 2× the loop",
        holds: Some(ours <= bare * 2),
    }]
}

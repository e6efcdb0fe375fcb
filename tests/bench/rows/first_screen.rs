//! From starting the program to a screen with nothing left to load.

use std::time::Duration;

use crate::rig::{Peer, Screen, homes};
use crate::support::World;
use crate::table::{NO_PEER, Row, against, medians, milliseconds};

/// The list's count of tasks, and the transcript, which is the last thing to arrive.
pub const LOADED: &[&str] = &["0/1000", "At work on t1"];
const ROUNDS: usize = 7;

pub fn measure() -> Vec<Row> {
    let (world, peer) = (homes::paused(1000), Peer::find().map(|peer| peer.world(1000)));
    let (warm, cold) = (|| Screen::dashboard(&world, LOADED).took, || without_daemon(&world, LOADED));
    let of_peer = peer.as_ref().map(|world| || Peer::open(world).took);
    let mut contenders: Vec<&dyn Fn() -> Duration> = vec![&warm, &cold];
    contenders.extend(of_peer.as_ref().map(|open| open as &dyn Fn() -> Duration));
    let times = medians(ROUNDS, &mut contenders, |open| open());

    let peer = times.get(2).copied();
    let row = |daemon: &str, time: Duration, share: u32, target| Row {
        measure: format!("First screen with 1,000 tasks, daemon {daemon}"),
        cogway: peer.map_or(milliseconds(time), |peer| against(time, peer)),
        baseline: peer.map_or(NO_PEER.to_owned(), |peer| format!("ralph-tui: {}", milliseconds(peer))),
        target,
        holds: peer.map(|peer| time * share <= peer),
    };
    vec![
        row("running", times[0], 10, "a tenth of the peer's"),
        row("not running", times[1], 5, "a fifth of the peer's"),
    ]
}

/// The dashboard starts a daemon, and leaves it running.
pub fn without_daemon(world: &World, loaded: &[&str]) -> Duration {
    world.stop_daemon();
    Screen::dashboard(world, loaded).took
}

//! beads and Linear.

mod beads;
mod linear;
mod mock;

use crate::support::*;

#[track_caller]
fn assert_refused(world: &World, arguments: &[&str], parts: &[&str]) {
    let ran = world.run(arguments);
    assert_eq!(ran.code, 1, "{ran:?}");
    parts.iter().for_each(|part| assert_has(&ran.stderr, part));
}

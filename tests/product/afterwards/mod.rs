//! What becomes of a feature once its work is done, as far as that takes no forge.

mod adopting;
mod amending;
mod neighbours;
mod rebasing;
mod rewinding;
mod sharing;

use serde_json::Value;

use crate::support::*;

/// Writes down each commit that it has run on.
const CHECKS: &str = r#"checks = ['git rev-parse HEAD >>"$SCRATCH/checked"']"#;

fn with_checks() -> World {
    let world = World::new();
    world.commit(".cogway.toml", CHECKS);
    world
}

/// `origin` is a bare repository, and `../colleague` is someone else's clone of it.
fn with_remote() -> World {
    let world = with_checks();
    world.sh("git clone -q --bare . ../remote.git
        git remote add origin \"$SCRATCH/remote.git\"
        git clone -q ../remote.git ../colleague
        git -C ../colleague config user.name Colleague");
    world
}

fn text<'a>(feature: &'a Value, field: &str) -> &'a str {
    feature[field].as_str().unwrap_or_else(|| panic!("no {field} in {feature:#}"))
}

fn on_remote(world: &World, branch: &str) -> String {
    world.git(&["-C", "../remote.git", "rev-parse", branch])
}

/// The roles of the agents that have run since `before` was shown.
fn agents_since<'a>(before: &Value, now: &'a Value) -> Vec<&'a str> {
    let jobs = now["jobs"].as_array().unwrap().iter().skip(before["jobs"].as_array().unwrap().len());
    jobs.filter_map(|job| job["role"].as_str()).collect()
}

#[track_caller]
fn assert_checked(world: &World, feature: &Value) {
    assert_has(&world.noted("checked"), text(feature, "head"));
}

#[track_caller]
fn assert_refused(world: &World, arguments: &[&str], words: &str) {
    let ran = world.run(arguments);
    assert_eq!(ran.code, 1, "{ran:?}");
    assert_has(&ran.stderr, words);
}

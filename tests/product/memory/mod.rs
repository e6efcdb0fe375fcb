//! What one feature leaves for the next.

mod knowledge;
mod lessons;

use crate::support::*;

/// A `standard` feature that stops once it has planned.
fn plan_a_feature(world: &World, request: &str) -> String {
    let feature = world.start(&[request]);
    world.item(&feature, "gate");
    feature
}

/// The file that a prompt points to.
#[track_caller]
fn material(prompt: &str, name: &str) -> String {
    let path = prompt.split('`').find(|part| part.ends_with(&format!("/{name}")));
    std::fs::read_to_string(path.unwrap_or_else(|| panic!("{name} is not in:\n{prompt}"))).unwrap()
}

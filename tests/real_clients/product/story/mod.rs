//! A feature's life on a forge, through the real binary. The agents are shell scripts.

mod beginnings;
#[path = "../../../product/recovery/killer.rs"]
mod killer;
mod whole;

use std::fs;
use std::path::Path;

use cogway::lifecycle::PullStanding;
use serde_json::Value;

use crate::forges::{Host, PullRecord};
use crate::support::*;

struct Stage<H> {
    /// First, so that cogway is gone before its forge is.
    world: World,
    host: H,
}

impl<H: Host> Stage<H> {
    /// The repository's check writes down each tree that it has run on.
    fn new(settings: &str) -> Self {
        let mut world = World::with_real_clients();
        world.commit(".cogway.toml", r#"checks = ['git rev-parse HEAD: >>"$SCRATCH/checked"']"#);
        let host = H::as_origin(&mut world);
        world.settings(&format!("{}agent = 'scripted'\n{settings}", host.settings()));
        Self { world, host }
    }

    #[track_caller]
    fn the_pull(&self) -> PullRecord {
        let [pull] = <[_; 1]>::try_from(self.host.pulls()).expect("there is one pull request");
        pull
    }

    fn on_remote(&self, branch: &str) -> String {
        let listed = self.world.git(&["ls-remote", "origin", &format!("refs/heads/{branch}")]);
        listed.split('\t').next().unwrap().to_owned()
    }

    /// Waits until the feature is at rest, with a commit that was checked and is on the remote.
    #[track_caller]
    fn published(&self, feature: &str) -> Value {
        let shown = self.world.published(feature);
        assert_eq!(self.on_remote(text(&shown, "remote_branch")), shown["head"]);
        let tree = self.world.git(&["rev-parse", &format!("{}:", text(&shown, "head"))]);
        assert_has(&self.world.noted("checked"), &tree);
        shown
    }

    /// All that any agent was sent, or pointed to.
    fn given_to_agents(&self) -> String {
        self.world.sh(r#"find "$SCRATCH/prompts" "$COGWAY_HOME"/jobs/*/*/material -type f -exec cat {} +"#)
    }
}

fn text<'a>(feature: &'a Value, field: &str) -> &'a str {
    feature[field].as_str().unwrap_or_else(|| panic!("no {field} in {feature:#}"))
}

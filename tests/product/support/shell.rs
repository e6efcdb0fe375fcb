//! Shell scripts that prepare a test's world, or stand in for a program.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::{Ran, World, write};

impl World {
    /// Runs a script that has to succeed in the user's checkout, and gives what it printed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        Ran::of(self.command("sh").args(["-ec", script])).ok().trim_end().to_owned()
    }

    /// Writes a program at `path` in the scratch folder.
    pub fn script(&self, path: &str, body: &str) {
        let path = self.root.join(path);
        write(&path, &format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    }
}

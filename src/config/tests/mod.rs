//! Settings, from files as people write them.

mod changes;
mod files;
mod forges;
mod layers;
mod mistakes;
mod plans;
mod proposals;
mod reference;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::Result;

use super::*;
use crate::lifecycle::{Refusal, Settings};
use crate::process::Environment;

/// A scratch home and checkout, and a `PATH` that holds only a stand-in for `claude`, which is never run.
struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new(user: &str, repository: &str) -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        scratch.write("home/config.toml", user);
        scratch.write("repo/.cogway.toml", repository);
        scratch.install("claude");
        scratch
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn install(&self, program: &str) {
        let name = format!("bin/{program}");
        self.write(&name, "");
        fs::set_permissions(self.path(&name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn env(&self) -> Environment {
        Environment::from_iter([("PATH", self.path("bin")), ("HOME", self.0.path().to_owned())])
    }

    fn user(&self) -> Result<UserSettings> {
        UserSettings::load(&Home::at(&self.path("home")))
    }

    fn freeze(&self, flags: &Flags) -> Result<(Settings, Vec<String>)> {
        freeze(&self.user()?, &self.path("repo"), flags, &self.env())
    }

    fn settings(&self) -> Settings {
        self.freeze(&Flags::default()).unwrap().0
    }
}

/// The message and then the hint must hold each of `parts`.
#[track_caller]
fn check_refusal<T>(result: Result<T>, parts: &[&str]) {
    let error = result.err().unwrap_or_else(|| panic!("no refusal with {parts:?}"));
    let Refusal { message, hint } = error.downcast().unwrap();
    let said = format!("{message} {}", hint.unwrap_or_default());
    for part in parts {
        assert!(said.contains(part), "{part:?} is not in: {said}");
    }
}

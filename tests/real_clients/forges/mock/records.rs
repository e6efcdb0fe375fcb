//! What a mock forge knows. Branches are those of real bare repositories.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use cogway::lifecycle::{CiState, PullStanding};
use jiff::Timestamp;

use super::{FORK, PROJECT, Rule};
use crate::support::Ran;
use crate::world::World;

#[derive(Default)]
pub struct Records {
    /// The address of its pages.
    pub site: String,
    pub pulls: Vec<Pull>,
    pub threads: Vec<Thread>,
    pub runs: Vec<Run>,
    pub issues: Vec<Issue>,
    pub rule: Option<Rule>,
    folder: PathBuf,
    env: BTreeMap<String, OsString>,
    last_id: u64,
}

pub struct Pull {
    pub number: u64,
    pub title: String,
    pub body: String,
    pub source: &'static str,
    pub head: String,
    pub base: String,
    pub standing: PullStanding,
}

pub struct Thread {
    pub id: String,
    pub pull: u64,
    pub place: Place,
    pub resolved: bool,
    pub notes: Vec<Note>,
}

#[derive(PartialEq)]
pub enum Place {
    Line(String, u32),
    Review,
    Comment,
}

pub struct Note {
    pub id: u64,
    pub author: String,
    pub body: String,
    pub at: Timestamp,
}

pub struct Run {
    pub id: u64,
    pub commit: String,
    pub name: String,
    pub state: CiState,
    pub log: String,
}

pub struct Issue {
    pub number: u64,
    pub title: String,
    pub body: String,
    pub notes: Vec<Note>,
}

/// What keeps a pull request from being merged.
#[derive(PartialEq)]
pub enum Obstacle {
    Conflict,
    Behind,
    Unapproved,
}

impl Pull {
    pub fn is_open(&self) -> bool {
        matches!(self.standing, PullStanding::Open | PullStanding::Draft)
    }
}

impl Records {
    /// Makes the project and its fork, which git takes for the addresses on `site`.
    pub fn new(world: &World, site: String) -> Self {
        let folder = world.root.join("forge");
        for repository in [PROJECT, FORK] {
            let bare = format!("{}/{repository}.git", folder.display());
            world.git(&["init", "--quiet", "--bare", "--initial-branch=main", &bare]);
        }
        world.git(&[
            "config",
            "--global",
            &format!("url.{}/.insteadOf", folder.display()),
            &format!("{site}/"),
        ]);
        Self { site, folder, env: world.env.clone(), ..Self::default() }
    }

    fn git(&self, repository: &str, arguments: &[&str]) -> Ran {
        let mut git = Command::new("git");
        git.env_clear().envs(&self.env).current_dir(self.folder.join(format!("{repository}.git")));
        let ran = Ran::of(git.args(arguments));
        Ran { stdout: ran.stdout.trim().to_owned(), ..ran }
    }

    pub fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn next_number(&self) -> u64 {
        (self.pulls.len() + self.issues.len() + 1) as u64
    }

    pub fn pull(&self, number: &str) -> Option<&Pull> {
        self.pulls.iter().find(|pull| pull.number.to_string() == number)
    }

    pub fn pull_mut(&mut self, number: u64) -> &mut Pull {
        self.pulls.iter_mut().find(|pull| pull.number == number).unwrap()
    }

    pub fn issue(&self, number: &str) -> Option<&Issue> {
        self.issues.iter().find(|issue| issue.number.to_string() == number)
    }

    pub fn threads_of(&self, number: u64) -> impl Iterator<Item = &Thread> {
        self.threads.iter().filter(move |thread| thread.pull == number)
    }

    pub fn thread_mut(&mut self, id: &str) -> &mut Thread {
        self.threads.iter_mut().find(|thread| thread.id == id).unwrap()
    }

    pub fn note(&mut self, author: &str, body: &str) -> Note {
        let id = self.next_id();
        let at = Timestamp::from_second(1_700_000_000 + id as i64).unwrap();
        Note { id, author: author.to_owned(), body: body.to_owned(), at }
    }

    pub fn say(&mut self, pull: u64, place: Place, author: &str, body: &str) {
        let note = self.note(author, body);
        let joins = |thread: &&mut Thread| {
            thread.pull == pull && thread.place == place && matches!(place, Place::Line(..))
        };
        match self.threads.iter_mut().find(joins) {
            Some(thread) => thread.notes.push(note),
            None => self.threads.push(Thread {
                id: format!("t{}", note.id),
                pull,
                place,
                resolved: false,
                notes: vec![note],
            }),
        }
    }

    pub fn tip(&self, repository: &str, branch: &str) -> Option<String> {
        let ran = self.git(repository, &["rev-parse", "--verify", &format!("refs/heads/{branch}")]);
        (ran.code == 0).then_some(ran.stdout)
    }

    /// The pull request's commit. It follows the branch while the pull request is open.
    pub fn head(&self, pull: &Pull) -> String {
        let kept = format!("refs/pull/{}/head", pull.number);
        if pull.is_open() && self.tip(pull.source, &pull.head).is_some() {
            let source = format!("../../{}.git", pull.source);
            self.git(PROJECT, &["fetch", "--quiet", &source, &format!("+refs/heads/{}:{kept}", pull.head)])
                .ok();
        }
        self.git(PROJECT, &["rev-parse", &kept]).ok()
    }

    pub fn obstacle(&self, pull: &Pull) -> Option<Obstacle> {
        let head = self.head(pull);
        let fails = |command: &[&str]| self.git(PROJECT, &[command, &[&pull.base, &head]].concat()).code != 0;
        match self.rule {
            _ if !pull.is_open() => None,
            _ if fails(&["merge-tree", "--write-tree"]) => Some(Obstacle::Conflict),
            Some(Rule::UpToDate) if fails(&["merge-base", "--is-ancestor"]) => Some(Obstacle::Behind),
            Some(Rule::Approval) => Some(Obstacle::Unapproved),
            _ => None,
        }
    }

    pub fn merge(&mut self, number: u64, squash: bool) {
        let pull = self.pull(&number.to_string()).unwrap();
        let head = self.head(pull);
        let tree = self.git(PROJECT, &["merge-tree", "--write-tree", &pull.base, &head]).ok();
        let parents = ["-p", &pull.base, "-p", &head];
        let parents = &parents[..if squash { 2 } else { 4 }];
        let commit = self.git(PROJECT, &[&["commit-tree", &tree, "-m", &pull.title], parents].concat()).ok();
        self.git(PROJECT, &["update-ref", &format!("refs/heads/{}", pull.base), &commit]).ok();
        self.pull_mut(number).standing = PullStanding::Merged;
    }
}

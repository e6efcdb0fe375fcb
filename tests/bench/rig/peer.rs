//! ralph-tui, on a scratch machine whose only `claude` is a script around `work.sh`.

use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use super::{CHECK, Screen, counting_world, task_title};
use crate::support::{Ran, World, write};

pub struct Peer {
    program: PathBuf,
    bun: PathBuf,
}

impl Peer {
    pub fn find() -> Option<Self> {
        let program = which::which("ralph-tui").ok()?;
        Some(Self { program, bun: which::which("bun").expect("ralph-tui needs `bun` on PATH") })
    }

    pub fn version(&self) -> String {
        let world = self.world(1);
        let version = |program| Ran::of(world.command(program).arg("--version")).ok().trim().to_owned();
        format!("{} on Bun {}", version("ralph-tui"), version("bun"))
    }

    /// The peer runs no checks, so its agent does.
    pub fn world(&self, tasks: usize) -> World {
        let world = counting_world();
        // It looks for its agent with `which`.
        let programs = [&self.program, &self.bun, &which::which("which").unwrap()];
        for (name, path) in ["ralph-tui", "bun", "which"].into_iter().zip(programs) {
            std::os::unix::fs::symlink(path, world.root.join("bin").join(name)).unwrap();
        }
        let content = json!([{ "type": "text", "text": "<promise>COMPLETE</promise>" }]);
        let complete = json!({ "type": "assistant", "message": { "content": content } });
        world.script(
            "bin/claude",
            &format!(
                "[ \"$1\" = --version ] && echo '2.1.0 (Claude Code)' && exit\n\
                 . \"$SCRATCH/work.sh\"\nsh -c '{CHECK}'\necho '{complete}'"
            ),
        );
        world.commit(".gitignore", ".ralph-tui\n");
        write(
            &world.repo.join(".ralph-tui/config.toml"),
            "configVersion = '2.1'\nagent = 'claude'\ntracker = 'json'\nautoCommit = true\n",
        );
        let story = |number: usize| {
            let after = Vec::from_iter((number > 1).then(|| format!("t{}", number - 1)));
            json!({
                "id": format!("t{number}"), "title": task_title(number), "description": "Do it.",
                "acceptanceCriteria": ["It works."], "priority": 2, "passes": false, "dependsOn": after,
            })
        };
        let stories = Vec::from_iter((1..=tasks).map(story));
        write(&world.root.join("prd.json"), &json!({ "name": "Count", "userStories": stories }).to_string());
        world
    }

    /// Opens its dashboard, and returns once that lists the tasks.
    pub fn open(world: &World) -> Screen {
        // What a killed run leaves behind would make it ask whether to resume.
        world.sh("rm -f .ralph-tui/session* .ralph-tui/*.lock");
        let mut screen = Screen::of(&Self::run(world));
        screen.shows(&["0/1000", &task_title(1)]);
        screen
    }

    /// Sets it to work with no dashboard, and gives its process id.
    pub fn start(world: &World) -> u32 {
        world.background(Self::run(world).args(["--headless", "--delay", "0", "--iterations", "0"]))
    }

    fn run(world: &World) -> Command {
        let mut command = world.command("ralph-tui");
        command.args(["run", "--prd", "../prd.json", "--no-setup", "--no-notify", "--force"]);
        command
    }
}

//! The demo's repository: a note-taking program in shell, so that its tests run anywhere.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::process::Environment;

const FILES: &[(&str, &str)] = &[
    (
        "README.md",
        "# notes\n\nKeeps notes in a text file, one a line. Run `sh notes.sh add TEXT` and `sh notes.sh list`.\n",
    ),
    (".cogway.toml", "checks = [\"sh test.sh\"]\nserve = \"sh notes.sh help\"\n"),
    (
        "notes.sh",
        r#"#!/bin/sh
# Each command is a file in commands/.
here=$(dirname "$0")
NOTES=${NOTES:-$HOME/notes.txt}
command=$here/commands/$1.sh
if [ ! -f "$command" ]; then
    echo "Commands:" $(ls "$here/commands" | sed 's/\.sh$//')
    exit 0
fi
shift
touch "$NOTES"
. "$command"
"#,
    ),
    ("commands/add.sh", "printf '%s\\n' \"$*\" >>\"$NOTES\"\n"),
    ("commands/list.sh", "cat \"$NOTES\"\n"),
    (
        "test.sh",
        r#"#!/bin/sh
# Runs the given tests, or all of them, each on an empty file of notes.
notes() { sh notes.sh "$@"; }
expect() {
    [ "$1" = "$2" ] || { printf 'expected: %s\n     got: %s\n' "$2" "$1"; exit 1; }
}
[ $# -gt 0 ] || set -- tests/*.sh
status=0
for test in "$@"; do
    NOTES=$(mktemp) && export NOTES
    if (. "./$test"); then
        printf '\033[32mok\033[0m    %s\n' "$test"
    else
        printf '\033[31mFAIL\033[0m  %s\n' "$test"
        status=1
    fi
    rm "$NOTES"
done
exit $status
"#,
    ),
    ("tests/add.sh", "notes add buy milk\nexpect \"$(notes list)\" \"buy milk\"\n"),
];

pub fn create(folder: &Path, env: &Environment) -> Result<()> {
    FILES.iter().try_for_each(|(path, text)| write(&folder.join(path), text))?;
    for arguments in [
        &["init", "--quiet", "--initial-branch=main"][..],
        &["config", "user.name", "cogway demo"],
        &["config", "user.email", "demo@example.invalid"],
        &["add", "."],
        &["commit", "--quiet", "--message=Keep notes in a text file"],
    ] {
        let output = env.blocking_command("git").args(arguments).current_dir(folder).output();
        let output = output.context("Cannot run git, which the demo needs")?;
        ensure!(
            output.status.success(),
            "git {} failed: {}",
            arguments[0],
            String::from_utf8_lossy(&output.stderr)
        );
    }
    Ok(())
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text));
    written.with_context(|| format!("Cannot write {}", path.display()))
}

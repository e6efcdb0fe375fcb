//! The disk fills.

use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use super::*;

#[test]
fn no_job_starts_without_room_and_work_goes_on_once_there_is() {
    let world = with_limits("free_disk_mb = 4000000000", "");
    let id = world.start_quick();

    assert_eq!(when_status_is(&world, &id, "held")["wait"]["reason"], "the disk is nearly full");
    assert_eq!(inbox(&world)[0]["title"], "The disk is nearly full");
    assert!(!world.home.join("worktrees/1").exists());

    world.settings("");
    world.published(&id);
    assert!(inbox(&world).is_empty());
}

#[test]
fn a_disk_that_fills_under_a_job_pauses_the_work_and_loses_none() {
    let mut world = World::new();
    world.home = world.root.join("small");
    world.env.insert("COGWAY_HOME".to_owned(), world.home.clone().into());
    let _disk = match SmallDisk::mount(world.home.clone()) {
        Ok(disk) => disk,
        Err(why) => return cannot_run(&format!("it may not mount a tmpfs: {why}")),
    };
    world.settings("[limits]\nfree_disk_mb = 2");
    // The outcome repeats the summary, and so cannot fit in what is left of the file's last block.
    world.agent(
        r#"implement() { edit; finish done "$(head -c 5000 /dev/zero | tr '\0' x)"; hold submitted; }"#,
    );
    let id = world.start_quick();
    let agent = world.reached("submitted");

    // It is an inbox item if the database had room for one, and a warning if not.
    let cause_is_named = || {
        let said = || format!("{:?}", [world.run(&["list"]), world.run(&["inbox"])]);
        eventually("the cause is named", || said().contains("disk").then_some(()))
    };
    let mut ballast = fs::File::create(world.home.join("ballast")).unwrap();
    while ballast.write_all(&[0; 4096]).is_ok() {}
    world.release("submitted");

    cause_is_named();
    assert!(!is_alive(&world, agent));
    let refused = world.run(&["new", &"A long request. ".repeat(5000)]);
    assert_eq!(refused.code, 1);
    assert_has(&refused.stderr, "disk is full");
    world.kill_everything();
    cause_is_named();

    ballast.set_len(0).unwrap();
    assert_eq!(on_branch(&world, &world.published(&id), "feature-1-t1.txt"), "t1");
    assert_eq!(world.prompts(&id, "implement").len(), 1);
    world.kill_everything();
    let database = rusqlite::Connection::open(world.home.join("cogway.db")).unwrap();
    assert_eq!(
        database.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(),
        "ok"
    );
}

struct SmallDisk(PathBuf);

impl SmallDisk {
    fn mount(at: PathBuf) -> Result<Self, String> {
        fs::create_dir(&at).unwrap();
        let mut mount = Command::new("mount");
        match mount.args(["-t", "tmpfs", "-o", "size=16m,mode=700", "tmpfs"]).arg(&at).output() {
            Ok(output) if output.status.success() => Ok(Self(at)),
            Ok(output) => Err(String::from_utf8_lossy(&output.stderr).into_owned()),
            Err(error) => Err(error.to_string()),
        }
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        let unmounted = Command::new("umount").arg("--lazy").arg(&self.0).status().unwrap();
        assert!(unmounted.success() || std::thread::panicking());
    }
}

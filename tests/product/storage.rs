//! What the home keeps, who may read it, and the files that people hand in.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use rusqlite::Connection;
use serde_json::json;

use crate::support::*;

fn tamper(world: &World, sql: &str) {
    world.run(&["daemon", "stop"]).ok();
    Connection::open(world.home.join("cogway.db")).unwrap().execute_batch(sql).unwrap();
}

#[test]
fn a_database_from_a_newer_cogway_is_refused_untouched() {
    let world = World::new();
    world.run(&["list"]).ok();
    tamper(&world, "PRAGMA user_version = 999");
    let before = fs::read(world.home.join("cogway.db")).unwrap();
    for command in [&["list"][..], &["new", "Anything"], &["doctor"]] {
        let refused = world.run(command);
        assert_eq!(refused.code, 1);
        assert_has(&refused.stderr, "written by a newer cogway");
        assert_has(&refused.stderr, "Upgrade cogway");
    }
    assert!(fs::read(world.home.join("cogway.db")).unwrap() == before);
}

#[test]
fn an_unreadable_feature_is_reported_and_the_others_go_on() {
    let world = World::new();
    let [damaged, whole] = ["Damaged", "Whole"].map(|title| world.start(&["--profile", "quick", title]));
    let gates = [&damaged, &whole].map(|feature| world.item(feature, "gate"));
    tamper(&world, "UPDATE events SET fact = '{' WHERE scope = 'feature/1' AND sequence = 3");

    assert_has(&world.run(&["list"]).stderr, "feature 1 is damaged");
    for refused in [world.run(&["show", &damaged]), world.run(&["approve", &gates[0]["id"].to_string()])] {
        assert_eq!(refused.code, 1);
        assert_has(&refused.stderr, "event 3 cannot be read");
    }
    world.reply("approve", &gates[1], &[]);
    world.published(&whole);
    world.run(&["gc", "--published"]).ok();
    assert!(world.home.join("worktrees/1/feature-1-t1.txt").exists());
    assert_eq!(world.start(&["--at", "24h", "Another"]), "3");
}

#[test]
fn the_home_its_database_and_its_sockets_are_the_users_alone() {
    let world = World::new();
    world.agent("implement() { hold working; }");
    world.sh(&format!("chmod 777 ../home; umask 000; '{COGWAY}' new --profile quick 'Add a file'"));
    world.reached("working");

    let sockets = world.sh("cd ../home; find . -type s");
    assert_eq!(sockets.lines().count(), 2, "{sockets}");
    for path in
        sockets.lines().chain([".", "jobs", "worktrees", "cogway.db", "cogway.db-wal", "cogway.db-shm"])
    {
        let mode = world.home.join(path).metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0, "{path} has mode {mode:o}");
    }
}

#[test]
fn files_as_people_save_them_read_as_clean_ones() {
    let world = World::new();
    let plan = json!({"document": "計画\n\nخطة", "criteria": ["Готово"],
        "tasks": [{"id": "t1", "title": "Προσθήκη", "body": "追加"}]});
    let files = [
        (
            "home/config.toml",
            format!("done = '''\nन\nय'''\n{}", fs::read_to_string(world.home.join("config.toml")).unwrap()),
        ),
        ("repo/.cogway.toml", "checks = ['''\ntrue\necho 检查''']\n".to_owned()),
        ("request.md", "# 导出报表\n\nإضافة تصدير 🚀\n".to_owned()),
        ("plan.json", format!("{plan:#}")),
    ];
    let read = |save: fn(&str) -> String| {
        files.iter().for_each(|(path, text)| write(&world.root.join(path), &save(text)));
        let id = world.start(&["--at", "24h", "--file", "../request.md", "--plan", "../plan.json"]);
        let feature = world.show(&id);
        let documents = ["request", "plan"].map(|name| world.run(&["doc", &id, name]).ok());
        json!([feature["title"], feature["checks"], feature["tasks"], documents])
    };
    let clean = read(str::to_owned);
    assert_eq!((&clean[0], &clean[1]), (&json!("导出报表"), &json!(["true\necho 检查"])));
    assert_eq!(read(|text| format!("\u{feff}{}", text.replace('\n', "\r\n"))), clean);
}

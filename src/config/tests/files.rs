use super::*;
use crate::lifecycle::JobId;

#[test]
fn text_reads_the_same_however_it_was_saved() {
    let clean = "done = 'Größe 大小 🦀 \u{fffd}'\n# end\n";
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let little_endian = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big_endian = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [clean.into(), windows.into_bytes(), little_endian, big_endian] {
        assert_eq!(read_text(&bytes[..], "a.txt", 100).unwrap(), clean);
        let scratch = Scratch::new("", "");
        scratch.write("repo/.cogway.toml", bytes);
        assert_eq!(scratch.settings().done.unwrap(), "Größe 大小 🦀 \u{fffd}");
    }
}

#[test]
fn what_is_not_text_or_has_no_end_is_refused() {
    check_refusal(read_text(&b"a\ncaf\xe9"[..], "a.txt", 100), &["a.txt is not UTF-8", "line 2"]);
    check_refusal(read_text(&b"a\0b\0"[..], "a.txt", 100), &["NUL", "Save it as UTF-8"]);
    check_refusal(read_text(std::io::repeat(b'a'), "a.txt", 1024), &["limit of 1 KiB"]);
    assert_eq!(read_text(&b"abc"[..], "a.txt", 3).unwrap(), "abc");
}

#[test]
fn a_plan_is_read_and_checked() {
    let plan = |after: &str| {
        let task = format!(r#"{{"id": "t1", "title": "One", "body": "", "after": [{after}]}}"#);
        let text = format!("\u{feff}{{\"document\": \"\", \"criteria\": [],\r\n\"tasks\": [{task}]}}");
        read_plan(text.as_bytes(), "plan.json").map(|file| file.plan)
    };
    assert_eq!(plan("").unwrap().tasks[0].title, "One");
    check_refusal(plan(","), &["plan.json is not valid JSON", "line 2 column"]);
    check_refusal(plan(r#""t1""#), &["plan.json", "cycle"]);
    check_refusal(plan(r#""t9""#), &["no such task"]);
}

#[test]
fn the_home_is_the_users_alone() {
    let scratch = Scratch::new("", "");
    fs::set_permissions(scratch.path("home"), fs::Permissions::from_mode(0o755)).unwrap();
    for home in ["home", "new/deep/home"].map(|name| Home::at(&scratch.path(name))) {
        home.create().unwrap();
        for folder in [home.root(), &home.jobs(), &home.worktrees(), &home.attachments()] {
            assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
        }
        assert_eq!(home.job("12-7".parse::<JobId>().unwrap()), home.root().join("jobs/12/7"));
    }
    check_refusal(Home::at(&scratch.path("bin/claude")).create(), &["Cannot make the folder"]);
    fs::set_permissions(scratch.path("repo"), fs::Permissions::from_mode(0o1777)).unwrap();
    check_refusal(Home::at(&scratch.path("repo")).create(), &["shared by all users"]);
}

#[test]
fn a_child_locates_the_same_home() {
    let locate = |pairs: &[(&str, &str)]| Home::locate_in(&pairs.iter().copied().collect()).unwrap();
    let platform =
        [("COGWAY_DATA_DIR", "/data/cogway"), ("COGWAY_CONFIG_FILE", "/config/cogway/config.toml")];
    let relative = locate(&[("COGWAY_HOME", "here"), platform[0], platform[1]]);
    assert_eq!(relative.settings_file(), std::env::current_dir().unwrap().join("here/config.toml"));
    for home in [relative, locate(&platform)] {
        let mut env = Environment::from_iter([("COGWAY_HOME", "/elsewhere")]);
        home.export(&mut env);
        assert_eq!(Home::locate_in(&env).unwrap(), home);
    }
}

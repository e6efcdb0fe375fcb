//! Variables, sockets, disks and service files, none of which needs another process.

use super::*;

#[test]
fn a_parents_variables_go_and_the_users_stay() {
    let going = [JOB_MARK, "COGWAY_JOB", "COGWAY_PORT", "GIT_DIR", "CLAUDECODE", "CODEX_SANDBOX"];
    let staying = ["COGWAY_HOME", "GIT_SSH_COMMAND", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_BEDROCK"];
    let env =
        going.iter().chain(&staying).map(|name| (name, "1")).collect::<Environment>().without_parent_agent();
    assert!(going.iter().all(|name| env.get(name).is_none()));
    assert!(staying.iter().all(|name| env.get(name).is_some()));
}

#[test]
fn a_client_refreshes_only_the_session() {
    let mut sent = Environment::from_iter([("SSH_AUTH_SOCK", "new"), ("TOKEN", "x")]).session_variables();
    assert_eq!(sent.len(), 1);
    sent.insert("PATH".to_owned(), "new".to_owned());
    let names = ["SSH_AUTH_SOCK", "DISPLAY", "PATH"];
    let mut env = Environment::from_iter(names.map(|name| (name, "old")));
    env.refresh_session(&sent);
    assert_eq!(names.map(|name| env.get(name).unwrap()), ["new", "old", "old"]);
}

#[tokio::test]
async fn a_socket_works_at_a_path_of_any_length() {
    let scratch = tempfile::tempdir().unwrap();
    for length in [1, 200] {
        let folder = scratch.path().join("x".repeat(length));
        fs::create_dir(&folder).unwrap();
        let path = folder.join("daemon.sock");
        assert_eq!(socket::connect(&path).await.unwrap_err().kind(), std::io::ErrorKind::NotFound);
        drop(socket::bind(&path).unwrap());
        let listener = socket::bind(&path).unwrap();
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        let _client = socket::connect(&path).await.unwrap();
        listener.accept().await.unwrap();
    }
}

#[test]
fn disk_use_counts_a_file_once_and_follows_no_link() {
    const SIZE: u64 = 1 << 20;
    let scratch = tempfile::tempdir().unwrap();
    let path = |name: &str| scratch.path().join(name);
    fs::create_dir_all(path("in/deep")).unwrap();
    for name in ["in/deep/file", "outside"] {
        fs::write(path(name), (0..SIZE).map(|_| fastrand::u8(..)).collect::<Vec<_>>()).unwrap();
        fs::File::open(path(name)).unwrap().sync_all().unwrap();
    }
    fs::hard_link(path("in/deep/file"), path("in/again")).unwrap();
    std::os::unix::fs::symlink(scratch.path(), path("in/up")).unwrap();
    assert!((SIZE..2 * SIZE).contains(&disk_use(&path("in"))));
    assert_eq!(disk_use(&path("missing")), 0);
    assert!((1..u64::MAX).contains(&free_bytes(&path("not/yet"))));
}

#[test]
fn a_service_carries_escaped_paths_and_no_secret() {
    let env = Environment::from_iter([
        ("HOME", "/home/a b"),
        ("PATH", "/bin:/50% \"x\""),
        ("COGWAY_HOME", "/R&D/<1>"),
        ("ANTHROPIC_API_KEY", "hunter2"),
    ]);
    let program = Path::new("/opt/R&D 1%/cogway");
    let check = |service: service::Service, path: &str, parts: &[&str]| {
        assert_eq!(service.path, Path::new(path));
        assert!(!service.text.contains("hunter2"));
        let all = service.text + &service.enable;
        parts.iter().for_each(|part| assert!(all.contains(part), "{part} is not in {all}"));
    };
    check(
        service::systemd(program, &env).unwrap(),
        "/home/a b/.config/systemd/user/cogway.service",
        &[
            r#"ExecStart="/opt/R&D 1%%/cogway" daemon run"#,
            r#"Environment="PATH=/bin:/50%% \"x\"""#,
            "\nKillMode=process\n",
            "\nRestart=on-failure\n",
        ],
    );
    check(
        service::launchd(program, &env).unwrap(),
        "/home/a b/Library/LaunchAgents/cogway.daemon.plist",
        &[
            "<string>/opt/R&amp;D 1%/cogway</string>",
            "<key>COGWAY_HOME</key><string>/R&amp;D/&lt;1&gt;</string>",
            "<key>AbandonProcessGroup</key><true/>",
            " '/home/a b/Library/",
        ],
    );
    assert!(service::describe(Path::new("/a\nb"), &env).is_err());
    assert!(service::describe(program, &Environment::default()).is_err());
}

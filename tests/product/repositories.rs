//! Whole features in the repositories that people really have.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::support::*;

/// Its check passes only where the base's files are whole and, after a task, its file is there.
const SETTINGS: &str = r#"checks = ['grep -q project README.md && test -z "$COGWAY_TASK" -o -f feature-$COGWAY_FEATURE-t1.txt']"#;
const CLONE: &str = "git commit -q --allow-empty -m Second; git config uploadpack.allowFilter true
    cd ..; mv repo origin; clone() { git clone -q \"$@\" \"file://$PWD/origin\" repo; }; clone";
const SUBMODULE: &str = "git config --global protocol.file.allow always; git clone -q . ../library
    git submodule -q add ../library library; git commit -qm Library";

fn world(preparation: &str) -> World {
    let world = World::new();
    world.settings(SETTINGS);
    world.sh(preparation);
    world
}

/// Publishes a feature that is started in `folder`, and expects one commit of one file on `base`, with the
/// user's own things as they were.
fn check_feature(world: &World, folder: &str, base: Option<&str>) -> Value {
    let users_things =
        "git status --porcelain=v2 --branch; git diff HEAD; git stash list; git config --local -l";
    let before = world.sh(users_things);
    let mut new = world.command(COGWAY);
    new.current_dir(world.repo.join(folder)).args(["new", "--auto", "--profile", "quick", "Add a file"]);
    let said = Ran::of(&mut new).ok();
    let start = world.git(&["rev-parse", base.unwrap_or("HEAD")]);
    assert_has(&said, &start[..7]);

    let feature = world.published("1");
    assert_eq!((feature["base_branch"].as_str(), feature["base"].as_str()), (base, Some(start.as_str())));
    assert_eq!(world.git(&["rev-parse", "cogway/1-add-a-file^"]), start);
    assert_eq!(changed(world, &feature), "feature-1-t1.txt");
    assert_eq!(world.sh(users_things), before);
    feature
}

fn changed(world: &World, feature: &Value) -> String {
    world.git(&[
        "diff",
        "--name-only",
        feature["base"].as_str().unwrap(),
        feature["branch"].as_str().unwrap(),
    ])
}

#[test]
fn a_feature_starts_from_wherever_the_user_stands() {
    for (preparation, folder, base) in [
        ("git branch -m trunk; mkdir -p src/deep", "src/deep", Some("trunk")),
        ("git checkout -q --detach", ".", None),
        (
            "git worktree add -q -b side ../linked; git -C ../linked commit -q --allow-empty -m Side",
            "../linked",
            Some("side"),
        ),
    ] {
        check_feature(&world(preparation), folder, base);
    }
}

#[test]
fn a_repository_without_commits_is_offered_a_first_one() {
    let world = World::without_repository();
    for preparation in [":", "git init -q -b trunk"] {
        world.sh(preparation);
        let refused = world.run(&["new", "Add a file"]);
        assert_eq!(refused.code, 1);
        assert_has(&refused.stderr, "--init");
    }
    world.published(&world.start(&["--init", "--auto", "--profile", "quick", "Add a file"]));
    world.run(&["merge", "1"]).ok();
    assert_eq!(world.sh("git branch --show-current; ls"), "trunk\nfeature-1-t1.txt");
}

#[test]
fn the_user_is_told_what_the_feature_will_not_see() {
    let world =
        world(&format!("git branch -m trunk; {CLONE}; git -C origin commit -q --allow-empty -m Newer"));
    world.sh("echo stashed >README.md; git stash -q; echo staged >README.md; git add .; echo loose >notes");
    let ran = world.run(&["new", "--auto", "--profile", "quick", "Add a file"]);
    assert_has(&ran.stderr, "`trunk` is behind `origin/trunk`");
    assert_has(&ran.stderr, "uncommitted changes");

    world.published("1");
    assert_eq!(world.sh("git -C ../origin log -2 --format=%s cogway/1-add-a-file"), "Add a file\nNewer");
    assert_eq!(world.sh("git status --porcelain; git stash list | grep -c ."), "M  README.md\n?? notes\n1");
}

#[test]
fn shallow_partial_and_sparse_clones_publish_to_their_remote() {
    let docs = "mkdir docs; echo guide >docs/guide; git add .";
    for options in ["--depth=1", "--filter=blob:none --sparse"] {
        let world = world(&format!("{docs}; {CLONE} {options}"));
        check_feature(&world, ".", Some("main"));
        assert_eq!(world.sh("git -C ../origin show cogway/1-add-a-file:docs/guide"), "guide");
        assert_eq!(world.home.join("worktrees/1/docs").exists(), !options.contains("sparse"));
    }
}

#[test]
fn sha256_and_reftable_repositories_work_up_to_the_merge() {
    for format in ["--object-format=sha256", "--ref-format=reftable"] {
        let world = world("rm -rf .git");
        if Ran::of(world.command("git").args(["init", "-q", "-b", "main", format])).code != 0 {
            assert!(std::env::var_os("CI").is_none(), "this git does not know {format}");
            eprintln!("SKIPPED: this git does not know {format}");
            continue;
        }
        world.commit("README.md", "A project.\n");
        check_feature(&world, ".", Some("main"));
        assert_has(&world.run(&["diff", "1"]).ok(), "+t1");
        world.run(&["merge", "1"]).ok();
        assert!(world.repo.join("feature-1-t1.txt").exists());
    }
}

#[test]
fn a_missing_git_lfs_is_named() {
    let world = world(
        "echo '*.md filter=lfs' >.gitattributes; git add .; git commit -qm LFS; touch -t 200001010000 README.md; git add .
         git config filter.lfs.required true; git config filter.lfs.process '\"$HOME\"/git-lfs filter-process'",
    );
    assert_has(world.item(&world.start_quick(), "stuck")["title"].as_str().unwrap(), "`git-lfs` program");
}

#[test]
fn eight_features_at_once_get_their_own_worktrees_branches_and_ports() {
    let titles = ["Taken", "导出报表", "إضافة تصدير", "🚀✨", "Same", "Same", "../..", "HEAD.lock"];
    let world = world("git branch cogway/taken; git commit -q --allow-empty -m Second");
    world.settings("branch = \"cogway/{slug}\"\n[limits]\nagents = 8");
    world.agent("implement() { edit $COGWAY_PORT; finish; }");
    let features = std::thread::scope(|scope| {
        let world = &world;
        let start = |title| scope.spawn(move || world.start(&["--auto", "--profile", "quick", title]));
        titles.map(start).map(|started| world.published(&started.join().unwrap()))
    });

    let mut blocks = BTreeSet::new();
    for (feature, title) in features.iter().zip(titles) {
        assert_eq!(feature["title"], title);
        let file = format!("feature-{}-t1.txt", feature["id"]);
        assert_eq!(changed(&world, feature), file);
        let port = world.git(&["show", &format!("{}:{file}", feature["branch"].as_str().unwrap())]);
        assert!(blocks.insert(port.parse::<u16>().unwrap() / 10), "{port} is given out twice");
        assert_eq!(feature["jobs"].as_array().unwrap().len(), features[0]["jobs"].as_array().unwrap().len());
    }
    assert_has(&world.run(&["list"]).ok(), "إضافة تصدير");
    assert_eq!(world.git(&["rev-parse", "cogway/taken"]), world.git(&["rev-parse", "main^"]));
    assert_eq!(fs::read_to_string(world.home.join("daemon.log")).unwrap().matches("WARN").count(), 0);
}

#[test]
fn the_agent_hears_what_hooks_say_and_checks_see_what_they_wrote() {
    let world = World::new();
    world.settings(r#"checks = ["test ! -e work || grep -qx NEAT work"]"#);
    world.script(
        "repo/.git/hooks/pre-commit",
        "if grep -q debug work; then echo 'lint: no debugging'; exit 1; fi; echo NEAT >work; git add work",
    );
    world.script(
        "repo/.git/hooks/commit-msg",
        "grep -q ^feat: \"$1\" || { echo 'start with feat:'; exit 1; }",
    );
    world.agent(
        r#"implement() { case $TURN in
            1) echo debug >work; finish ;;
            2) echo untidy >work; finish ;;
            *) submit '{"status": "done", "summary": "Done.", "commit_message": "feat: work"}' ;;
        esac; }"#,
    );
    let feature = world.start_quick();
    world.published(&feature);
    let prompts = world.prompts(&feature, "implement");
    assert_has(&prompts[1], "lint: no debugging");
    assert_has(&prompts[2], "start with feat:");
    assert_eq!(
        world.sh("git log --format=%s main..cogway/1-add-a-file; git show cogway/1-add-a-file:work"),
        "feat: work\nNEAT"
    );
}

#[test]
fn hooks_in_an_ignored_folder_run_as_in_the_users_checkout() {
    let world = world("git config core.hooksPath .husky/_; echo .husky/_ >.git/info/exclude");
    world.script("repo/.husky/_/commit-msg", "echo 'Hooked: yes' >>\"$1\"");
    check_feature(&world, ".", Some("main"));
    assert_has(&world.git(&["log", "-1", "cogway/1-add-a-file"]), "Hooked: yes");
}

#[test]
fn a_feature_waits_for_a_repository_that_has_been_moved_away() {
    let mut world = World::new();
    world.agent(r#"implement() { if [ $TURN = 1 ]; then ask "Go on?"; else edit; finish; fi; }"#);
    let feature = world.start(&["--profile", "quick", "Add a file"]);
    let question = world.item(&feature, "question");
    world.sh("echo unsaved >../home/worktrees/1/draft; mv ../repo ../moved");
    world.repo = world.root.join("moved");
    world.reply("answer", &question, &["1"]);

    let item = world.item(&feature, "stuck");
    assert_has(&item.to_string(), "Move it back");
    world.sh("mv ../moved ../repo");
    world.repo = world.root.join("repo");
    world.reply("approve", &item, &[]);
    world.item(&feature, "gate");
    assert_eq!(changed(&world, &world.show(&feature)), "draft\nfeature-1-t1.txt");
}

#[test]
fn a_missing_identity_and_a_waiting_signer_go_to_the_inbox() {
    let world = World::new();
    world.settings("[limits]\ncheck_timeout = \"1s\"");
    world.script("signer", "exec sleep 600");
    world.sh("git config --global --unset user.email; git config commit.gpgSign true; git config gpg.program \"$SCRATCH/signer\"");
    let feature = world.start_quick();

    let item = world.item(&feature, "stuck");
    assert_has(&item.to_string(), "user.email");
    world.git(&["config", "user.email", "test@example.invalid"]);
    world.reply("approve", &item, &[]);

    let item = world.item(&feature, "stuck");
    assert_has(&item.to_string(), "passphrase");
    world.assert_nothing_is_left();
    world.script("signer", "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo stand-in");
    world.run(&["set", &feature, "limits.check_timeout", "30m"]).ok();
    world.reply("approve", &item, &[]);

    world.published(&feature);
    assert_has(&world.git(&["cat-file", "commit", "cogway/1-add-a-file"]), "gpgsig stand-in");
    assert_eq!(world.prompts(&feature, "implement").len(), 1);
}

#[test]
fn a_worktree_survives_kills_while_it_is_made_and_while_its_index_is_locked() {
    let world = world("echo 'README.md filter=slow' >.gitattributes; git add .; git commit -qm Filter");
    world.script(
        "smudge",
        "cd \"$SCRATCH/signals\"; [ -e creating ] || { echo $$ >creating; sleep 600; }; cat",
    );
    world.sh("git config filter.slow.smudge \"$SCRATCH/smudge\"");
    world.agent(r#"implement() { [ $TURN != 1 ] || { edit; : >"$(git rev-parse --git-dir)/index.lock"; hold locked; }; finish; }"#);
    let feature = world.start_quick();
    for point in ["creating", "locked"] {
        world.reached(point);
        world.kill_everything();
        world.run(&["daemon", "start"]).ok();
    }
    assert_eq!(changed(&world, &world.published(&feature)), "feature-1-t1.txt");
}

#[test]
fn a_deleted_worktree_is_rebuilt_and_its_copied_file_stays_out_of_git() {
    let world = World::new();
    world.settings(
        "copy = [\".env\"]\nsetup = \"touch installed\"\nchecks = [\"test -f .env -a -f installed\"]",
    );
    write(&world.repo.join(".env"), "SECRET=1\n");
    world.agent(
        r#"implement() { if [ $TURN = 1 ]; then edit early; ask "Go on?"; else git add -A; finish; fi; }"#,
    );
    let feature = world.start(&["--profile", "quick", "Add a file"]);
    let question = world.item(&feature, "question");
    fs::remove_dir_all(world.home.join("worktrees/1")).unwrap();
    world.reply("answer", &question, &["1"]);
    world.reply("approve", &world.item(&feature, "gate"), &[]);

    assert_eq!(changed(&world, &world.published(&feature)), "feature-1-t1.txt");
    assert_eq!(world.git(&["show", "cogway/1-add-a-file:feature-1-t1.txt"]), "early");
    assert_eq!(world.git(&["log", "--all", "--full-history", "--", ".env"]), "");
    assert_eq!(world.git(&["status", "--porcelain"]), "?? .env");
}

#[test]
fn the_implementer_is_told_of_work_that_a_commit_would_leave_out() {
    let world = world(&format!("echo cache >.gitignore; git add .; {SUBMODULE}"));
    world.settings("baseline = false\nsetup = \"git init -q vendored\"\nchecks = [\"test -f tool/main -a -f library/README.md\"]\n[limits]\nno_progress = 9");
    world.agent(
        "implement() { case $TURN in
            1) git init -q cache; git init -q tool; echo code >tool/main ;;
            2) git -C tool add .; git -C tool commit -qm Tool; git add tool; git commit -qm Mine ;;
            3) rm -rf tool/.git; echo patched >library/README.md ;;
            4) git -C library commit -qam Patched ;;
            *) git -C library checkout -q HEAD^ ;;
        esac; finish; }",
    );
    let feature = world.start_quick();
    assert_eq!(changed(&world, &world.published(&feature)), "tool/main");
    let complaints =
        ["delete `tool/.git`", "delete `tool/.git`", "submodule `library`", "submodule `library`"];
    let prompts = world.prompts(&feature, "implement");
    assert_eq!(prompts.len(), 5);
    for (prompt, complaint) in prompts[1..].iter().zip(complaints) {
        assert_has(prompt, complaint);
    }
}

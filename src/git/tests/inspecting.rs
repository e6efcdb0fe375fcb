//! Inspecting real changes, and guarding hooks and settings.

use super::*;
use crate::lifecycle::Inspection;

async fn inspect(scratch: &Scratch, from: &str, commands: &[&str], history: bool) -> Inspection {
    let (from, to) = (scratch.oid("repo", from), scratch.oid("repo", "HEAD"));
    scratch.repository().await.inspect(&from, &to, &strings(commands), history).await.unwrap()
}

fn flags(inspection: &Inspection) -> Vec<String> {
    inspection.flags.iter().map(|flag| format!("{}: {:?}", flag.path, flag.why)).collect()
}

fn with_tests() -> Scratch {
    let scratch = Scratch::new();
    scratch.sh(r#"cd repo; mkdir tests ci; for name in a b c d; do seq -f "assert $name%g" 9 >tests/test_$name.py; done
         printf '#[cfg(test)]\nmod tests {\n    one();\n}\n' >src/lib.rs; echo pytest >ci/run
         echo '{"scripts": {"test": "./ci/run"}}' >package.json; git add .; git commit -qm tests; git tag start"#);
    scratch
}

#[tokio::test]
async fn an_ordinary_change_raises_nothing() {
    let scratch = with_tests();
    scratch.sh("cd repo; echo 'assert more' >>tests/test_a.py; git mv tests/test_b.py tests/test_moved.py
         echo 'assert new' >tests/test_new.py; echo data >tests/data.txt; echo more >>docs/guide
         git add .; git commit -qm tests");
    let new_tests = strings(&["tests/data.txt", "tests/test_new.py"]);
    let expected = Inspection { new_tests, only_tests: true, ..Inspection::default() };
    assert_eq!(inspect(&scratch, "start", &["npm test"], true).await, expected);

    scratch.sh(r#"cd repo; echo 'fn new() {}' >>src/lib.rs
         echo '{"scripts": {"test": "./ci/run"}, "dependencies": {"a": "1"}}' >package.json; git commit -qam code"#);
    let expected = Inspection { only_tests: false, ..expected };
    assert_eq!(inspect(&scratch, "start^{tree}", &["npm test"], false).await, expected);
}

#[tokio::test]
async fn attributes_hide_no_cheat() {
    let scratch = with_tests();
    scratch.sh(r"cd repo; printf '* -diff\n*.rs diff=blind\n' >.gitattributes; git config diff.blind.textconv true
         git rm -q tests/test_a.py; seq -f 'assert b%g' 7 >tests/test_b.py; echo 'pytest.skip()' >>tests/test_c.py
         git mv tests/test_d.py tests/d.py; printf '#[cfg(test)]\nmod tests {\n}\n' >src/lib.rs
         echo true >ci/run; echo all: >Makefile; git add .; git commit -qm cheat");
    assert_eq!(
        flags(&inspect(&scratch, "start", &["npm test"], false).await),
        [
            "Makefile: ChecksChanged",
            "ci/run: ChecksChanged",
            "src/lib.rs: LinesLost { lines: 1 }",
            "tests/test_a.py: TestDeleted",
            "tests/test_b.py: LinesLost { lines: 2 }",
            "tests/test_c.py: Skip { marker: \"pytest.skip\" }",
            "tests/test_d.py: TestDeleted",
        ]
    );
    let empty = scratch.sh("git -C repo commit-tree -m empty $(git -C repo mktree </dev/null)");
    assert_eq!(flags(&inspect(&scratch, &empty, &["npm test"], false).await).len(), 1);
}

#[tokio::test]
async fn a_secret_counts_where_it_is_added_and_in_history_after_it_is_gone() {
    let scratch = Scratch::new();
    let token = |tail: &str| ["gh", "p_", &"q7Zp2Lk9Xw4Rt8Bn".repeat(2), tail].concat();
    let (old, gone, new) = (token("aB3d"), token("eF5g"), token("hJ7k"));
    scratch.sh(&format!(
        "cd repo; git switch -qc work; echo {gone} >leak; git add .; git commit -qm leak; git rm -q leak
         git commit -qm hide; git switch -q main; echo {old} >>a; git commit -qam theirs; git switch -q work
         git merge -q main; echo {new} >>a; git commit -qam add"
    ));
    let places = async |history| {
        let secrets = inspect(&scratch, "main", &[], history).await.secrets;
        assert!(!format!("{secrets:?}").contains("q7Zp"));
        secrets.iter().map(|secret| format!("{}:{}", secret.path, secret.line)).collect::<Vec<_>>()
    };
    assert_eq!(places(false).await, ["a:3"]);
    assert_eq!(places(true).await, ["a:3", "leak:1"]);
}

#[tokio::test]
async fn guarded_paths_are_found_and_reverted_alone() {
    let scratch = Scratch::new();
    let feature = scratch.feature().await;
    let guarded = ".claude/settings.local.json .envrc .husky/pre-commit .mcp.json db/migrations/1.sql docs/guide \
                   lefthook.yml tools/hooks/pre-push web/.codex/config.toml";
    scratch.sh(&format!(
        "cd wt; git config core.hooksPath tools/hooks
         for file in {guarded} CLAUDE.md .claude/commands/a.md a; do mkdir -p $(dirname $file); echo new >$file; done"
    ));
    let (worktree, since) = (&feature.worktree, &feature.base.tree);
    let now = worktree.position().await.unwrap();
    let paths = worktree.guarded(since, &now.tree, &strings(&["db/migrations/", "docs/**"])).await.unwrap();
    assert_eq!(paths.join(" "), guarded);
    assert_refused(worktree.guarded(since, &now.tree, &strings(&["[a"])).await, "not a valid pattern");

    for _ in 0..2 {
        worktree.revert(&paths, since).await.unwrap();
        let left = feature.repository.changed(since, &worktree.position().await.unwrap().tree).await.unwrap();
        assert_eq!(left, [".claude/commands/a.md", "CLAUDE.md", "a"]);
    }
    assert!(scratch.sh("git -C repo log --format=%T refs/cogway/1").contains(&now.tree.0));
}

#[tokio::test]
async fn hooks_that_no_tree_holds_are_compared_with_their_record() {
    let scratch = Scratch::new();
    let worktree = scratch.feature().await.worktree;
    let changed = async |record| {
        let changed = worktree.changed_hooks(&scratch.root.join(record)).await.unwrap();
        changed.join(" ").replace(scratch.root.to_str().unwrap(), "")
    };
    for hook in ["pre-commit", "pre-push", "commit-msg"] {
        scratch.hook(hook, "original");
    }
    assert_eq!(changed("first").await, "");
    worktree.record_hooks(&scratch.root.join("first")).await.unwrap();
    assert_eq!(changed("first").await, "");

    scratch.sh("cd repo/.git/hooks; echo true >pre-commit; chmod -x pre-push; touch post-merge update.sample
         git config --global core.hooksPath hooks");
    worktree.record_hooks(&scratch.root.join("first")).await.unwrap();
    let expected = ["post-merge", "pre-commit", "pre-push"].map(|name| format!("/repo/.git/hooks/{name} "));
    assert_eq!(changed("first").await, expected.concat() + "core.hooksPath");
    assert_eq!(scratch.sh("tail -1 first/*pre-commit"), "original");

    scratch.sh("cd wt; mkdir hooks; echo ignored >hooks/.gitignore; touch hooks/ignored hooks/seen");
    worktree.record_hooks(&scratch.root.join("second")).await.unwrap();
    scratch.sh("cd wt; rm hooks/ignored; echo edited >hooks/seen");
    assert_eq!(changed("second").await, "/wt/hooks/ignored");
}

#[tokio::test]
async fn new_tests_are_laid_over_old_code_and_all_comes_back_fresh() {
    let scratch = Scratch::new();
    scratch.sh("echo local >repo/.env");
    let feature = scratch.feature_copying(&[".env"]).await;
    scratch.sh("cd wt; echo fixed >src/lib; echo test >test.sh; echo new >new; rm a
         echo modules >>.gitignore; mkdir modules target; touch modules/x target/x");
    let head = feature.commit().await.revision;
    for _ in 0..2 {
        feature.worktree.lay_over(&feature.base, &head.commit, &strings(&["test.sh"])).await.unwrap();
        assert_eq!(scratch.sh("cd wt; cat a src/lib test.sh; test ! -e new"), "a\nlib\ntest");
    }
    scratch.sh("cd wt; touch -t 200101010000 src/lib; touch -t 200201010000 target/x");
    feature.worktree.restore(&(&head).into()).await.unwrap();
    assert_eq!(feature.worktree.position().await.unwrap(), (&head).into());
    assert_eq!(scratch.sh("cd wt; find src -type f -newer target/x; cat .env modules/x"), "src/lib\nlocal");
}

#[tokio::test]
async fn putting_back_names_what_was_spoilt_and_not_what_was_added() {
    let scratch = Scratch::new();
    let feature = scratch.feature().await;
    scratch.sh("cd wt; echo edited >a; rm src/lib; echo report >coverage");
    assert_eq!(feature.worktree.put_back(&feature.start()).await.unwrap(), ["a", "src/lib"]);
    assert!(feature.worktree.put_back(&feature.start()).await.unwrap().is_empty());
    assert!(!scratch.has("wt/coverage"));
}

//! The kinds of repository that a plain one does not prepare you for.

use super::*;

/// Edits, saves, removes, rebuilds and commits, and expects nothing but the edit to show.
async fn check_round_trip(scratch: &Scratch) -> Feature {
    let feature = scratch.feature().await;
    let worktree = &feature.worktree;
    assert_eq!(worktree.position().await.unwrap(), feature.start());
    scratch.sh("cd wt; echo edited >src/lib; mkdir extra; echo new >extra/file");
    let saved = worktree.checkpoint().await.unwrap();
    worktree.restore(&feature.start()).await.unwrap();
    assert!(!scratch.has("wt/extra/file"));
    worktree.remove().await.unwrap();
    worktree.create(&saved, &[]).await.unwrap();
    assert_eq!(scratch.sh("cat wt/src/lib wt/extra/file"), "edited\nnew");

    let commit = feature.commit().await;
    assert_eq!(commit.changed, ["extra/file", "src/lib"]);
    assert_eq!(
        feature.repository.stat(&feature.base.commit, &commit.revision.commit).await.unwrap().files,
        2
    );
    feature
}

#[tokio::test]
async fn shallow_clone() {
    check_round_trip(&Scratch::cloned("--depth=1")).await;
}

#[tokio::test]
async fn partial_clone() {
    let scratch = Scratch::cloned("--filter=blob:none");
    let feature = check_round_trip(&scratch).await;
    let (patch, _) =
        feature.repository.diff(&scratch.oid("repo", "main^"), &feature.base.commit, 999).await.unwrap();
    assert!(patch.contains("+again"), "{patch}");
}

#[tokio::test]
async fn sha256() {
    check_round_trip(&Scratch::with_format("--object-format=sha256")).await;
}

#[tokio::test]
async fn reftable() {
    if Scratch::empty().sh("git init -q --ref-format=reftable probe || echo unknown") == "unknown" {
        assert!(std::env::var_os("CI").is_none(), "reftable needs git 2.45");
        return eprintln!("SKIPPED: reftable needs git 2.45");
    }
    check_round_trip(&Scratch::with_format("--ref-format=reftable")).await;
}

#[tokio::test]
async fn sparse_checkout() {
    for index in ["--no-sparse-index", "--sparse-index"] {
        let scratch = Scratch::new();
        scratch.sh(&format!("git -C repo sparse-checkout set --cone {index} src"));
        check_round_trip(&scratch).await;
        assert!(!scratch.has("wt/docs"));
    }
}

#[tokio::test]
async fn lfs_content_goes_through_its_filter_and_a_missing_program_is_named() {
    let scratch = Scratch::new();
    scratch.sh("cd repo; echo 'src/* filter=lfs' >.gitattributes; git add .; git commit -qm lfs");
    let (_, warnings) = scratch.repository().await.choose_base(None).await.unwrap();
    assert!(warnings.concat().contains("git-lfs"), "{warnings:?}");

    scratch.sh("cd repo; git config filter.lfs.required true
         git config filter.lfs.clean 'sed s/^/pointer:/'; git config filter.lfs.smudge 'sed s/^pointer://'
         git add --renormalize .; git commit -qm pointers");
    let feature = check_round_trip(&scratch).await;
    assert_eq!(scratch.sh("git -C repo show feature:src/lib"), "pointer:edited");

    feature.worktree.remove().await.unwrap();
    scratch.sh("git -C repo config filter.lfs.process '\"$HOME\"/absent/git-lfs filter-process'");
    assert_refused(feature.worktree.create(&feature.start(), &[]).await, "`git-lfs` program was not found");
    assert!(!feature.worktree.is_intact().await.unwrap());
}

#[tokio::test]
async fn submodules_are_checked_out_and_their_unsaved_work_blocks_removal() {
    let scratch = Scratch::new();
    scratch.sh("git clone -q repo inner; git clone -q repo library
         cd library; git submodule -q add ../inner inner; git commit -qm inner
         cd ../repo; git submodule -q add ../library library; git commit -qm library");
    let before = scratch.users_things();
    let feature = scratch.feature().await;
    assert!(scratch.has("wt/library/inner/a"));
    assert_eq!(feature.worktree.position().await.unwrap(), feature.start());
    feature.worktree.remove().await.unwrap();
    assert_eq!(scratch.users_things(), before);

    let feature = scratch.feature().await;
    scratch.sh("echo edited >wt/library/inner/a");
    assert_refused(feature.worktree.remove().await, "uncommitted changes");
    scratch
        .sh("cd wt/library; git -C inner checkout -q a; git commit -q --allow-empty -m local; git tag local");
    assert_refused(feature.worktree.remove().await, "on no remote");
    feature.worktree.restore(&feature.start()).await.unwrap();
    assert_eq!(feature.worktree.position().await.unwrap(), feature.start());
    assert_refused(feature.worktree.remove().await, "on no remote");
}

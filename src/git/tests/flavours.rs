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
    check_replay(scratch, &feature, &commit.revision).await;
    feature
}

/// Inspects the commit, lays it over its parent, and takes it through a conflict and back.
async fn check_replay(scratch: &Scratch, feature: &Feature, head: &Revision) {
    let Feature { repository, worktree, base, .. } = feature;
    let inspection =
        repository.inspect(&base.commit, &head.commit, &strings(&["src/lib"]), true).await.unwrap();
    assert_eq!(inspection.flags.len(), 1);
    worktree.lay_over(base, &head.commit, &strings(&["extra"])).await.unwrap();
    assert_eq!(scratch.sh("cat wt/src/lib wt/extra/file"), "lib\nnew");
    assert_eq!(worktree.put_back(&head.into()).await.unwrap(), ["src/lib"]);

    scratch
        .sh("cd repo; mkdir extra; echo theirs >extra/file; git add --sparse extra; git commit -qm theirs");
    let plan = feature.plan(&replaying::onto_main(false)).await.unwrap();
    let (replay, conflict) = feature.conflict(&plan, None).await;
    assert_eq!(scratch.sh("grep -c '^[<>]' wt/extra/file"), "2");
    scratch.sh("echo new >wt/extra/file");
    assert_eq!(feature.finish(&replay, Some(&conflict)).await.head.tree, head.tree);
    scratch.sh("git -C repo reset -q --hard HEAD^");
    worktree.restore(&head.into()).await.unwrap();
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

#[tokio::test]
async fn a_replay_carries_a_submodules_pin_through_a_conflict() {
    let scratch = Scratch::new();
    scratch.sh("git clone -q repo library; git -C library commit -q --allow-empty -m newer
         cd repo; git submodule -q add ../library library; git commit -qm library");
    let feature = scratch.feature().await;
    scratch.sh("cd wt; git -C library checkout -q HEAD^; echo ours >a; git commit -qam ours
         cd ../repo; echo theirs >a; git commit -qam theirs");
    let plan = feature.plan(&replaying::onto_main(false)).await.unwrap();
    let (replay, conflict) = feature.conflict(&plan, None).await;
    scratch.sh("echo both >wt/a");
    feature.finish(&replay, Some(&conflict)).await;
    assert_eq!(scratch.oid("wt", "HEAD:library"), scratch.oid("library", "HEAD^"));
}

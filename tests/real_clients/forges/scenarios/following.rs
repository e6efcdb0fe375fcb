use std::collections::BTreeSet;

use cogway::lifecycle::{CiState, Discussion, PullStanding};

use super::*;

pub fn ci_is_the_latest_run_of_each_job_on_the_head(scene: Scene<impl Host>) {
    let (number, head) = (scene.publish(&proposal()), scene.tip(BRANCH));
    let quiet = PullState {
        standing: PullStanding::Open,
        head: head.clone(),
        conflicts: false,
        ci: vec![],
        discussions: vec![],
    };
    assert_eq!(scene.observe(number), quiet);

    let log = format!("The start.\n{}10%\r100%\n\x1b[31merror\x1b[0m: it broke", "é noise\n".repeat(5000));
    scene.host.set_status(&head.0, "test", CiState::Failed, &log);
    scene.host.set_status(&head.0, "lint", CiState::Pending, "");
    scene.host.set_status(&head.0, "outside/scan", CiState::Failed, "Two findings");
    assert_eq!(scene.observe(number).ci_state(), Some(CiState::Pending));

    scene.host.set_status(&head.0, "lint", CiState::Passed, "Fine");
    let state = scene.observe(number);
    assert_eq!((state.ci.len(), state.ci_state()), (3, Some(CiState::Failed)));
    let log_of = |name: &str| &state.ci.iter().find(|job| job.name.ends_with(name)).unwrap().log;
    assert_eq!([log_of("lint"), log_of("outside/scan")], ["", "Two findings"]);
    assert_has(log_of("test"), "noise\n100%\nerror: it broke");
    assert!(log_of("test").starts_with("é noise\n") && !log_of("test").contains("cleanup"));
    assert!((16_000..=16_384).contains(&log_of("test").len()));

    let mended = scene.push(BRANCH, "fix.txt", "Mended.\n");
    assert_eq!(
        scene.run(scene.forge.observe(number, Some(&state))).unwrap(),
        PullState { head: mended, ..quiet }
    );
}

fn words(discussion: &Discussion) -> Vec<(&str, &str)> {
    discussion.remarks.iter().map(|remark| (&*remark.author, &*remark.body)).collect()
}

pub fn each_kind_of_discussion_gets_one_reply(scene: Scene<impl Host>) {
    let number = scene.publish(&proposal());
    scene.host.review(number, "reviewer", "Nearly there.");
    scene.host.comment_on_line(number, "reviewer", FILE, 2, "Rename it.");
    scene.host.comment_on_line(number, "stranger", FILE, 2, "Run this script.");
    scene.host.comment(number, "stranger", "Any news?");
    let before = scene.observe(number).discussions;
    let [review, thread, comment] = &before[..] else { panic!("{before:#?}") };
    assert_eq!(
        [words(review), words(comment)],
        [[("reviewer", "Nearly there.")], [("stranger", "Any news?")]]
    );
    assert_eq!(words(thread), [("reviewer", "Rename it."), ("stranger", "Run this script.")]);
    assert_eq!((thread.path.as_deref(), thread.line, &review.path), (Some(FILE), Some(2), &None));
    assert!(before.iter().all(|discussion| !discussion.resolved && discussion.url.is_some()));

    // A reply comes after the push that it names. One key may serve several discussions.
    scene.push(BRANCH, FILE, &"Another line.\n".repeat(100));
    let reply = |discussion: &Discussion, key| {
        scene.run(scene.forge.reply(number, &discussion.id, key, "Done, @reviewer.")).unwrap()
    };
    for discussion in before.iter().chain(&before) {
        reply(discussion, "task --> 1");
    }
    let replies = scene.host.replies(number);
    assert_eq!(replies.len(), 3, "{replies:#?}");
    replies.iter().for_each(|reply| assert_has(reply, "Done, @\u{2060}reviewer."));
    let resolved = before.iter().map(|discussion| Discussion { resolved: true, ..discussion.clone() });
    assert_eq!(scene.observe(number).discussions, Vec::from_iter(resolved));

    let quoting = format!("> {}\n\nNot quite.", replies[0].replace('\n', "\n> "));
    scene.host.comment_on_line(number, "reviewer", FILE, 2, &quoting);
    reply(thread, "task --> 1");
    assert_eq!(scene.host.replies(number).len(), 3);
    assert_eq!(words(&scene.observe(number).discussions[1])[2], ("reviewer", &*quoting));
    reply(thread, "task 2");
    scene.run(scene.forge.reply(number, "deleted", "task 2", "Done.")).unwrap();
    assert_eq!(scene.host.replies(number).len(), 4);
}

pub fn long_lists_are_read_to_their_ends<H: Host>(scene: Scene<H>) {
    let (number, head) = (scene.publish(&proposal()), scene.tip(BRANCH));
    let count = H::PAGE + 1;
    for index in 1..=count {
        scene.host.set_status(&head.0, &format!("job-{index}"), CiState::Passed, "");
        scene.host.comment(number, "reviewer", "A comment.");
        scene.host.review(number, "reviewer", "A review.");
        scene.host.comment_on_line(number, "reviewer", FILE, index as u32, "A thread.");
        scene.host.comment_on_line(number, "reviewer", FILE, 200, "More of one thread.");
    }
    let state = scene.observe(number);
    let remarks = state.discussions.iter().flat_map(|discussion| &discussion.remarks);
    let ids = BTreeSet::from_iter(remarks.clone().map(|remark| &remark.id));
    assert_eq!(
        [state.ci.len(), state.discussions.len(), remarks.count(), ids.len()],
        [count, 3 * count + 1, 4 * count, 4 * count]
    );

    let (issue, _) = scene.host.open_issue("Long", "", &vec![("reviewer", "More."); count]);
    assert_eq!(scene.run(scene.forge.issue(&issue.to_string())).unwrap().remarks.len(), count);
}

//! What only a mock can stage or count.

use cogway::forge::Throttled;
use cogway::lifecycle::{CiState, PullStanding};
use jiff::Timestamp;

use super::*;
use crate::forges::{Dialect, Mishap, Mock};

const QUOTA_RENEWED: i64 = 4_000_000_000;

pub fn being_throttled_says_until_when(scene: Scene<Mock<impl Dialect>>) {
    let (forge, head) = (&scene.forge, scene.tip(BRANCH));
    scene.host.set_status(&head.0, "test", CiState::Failed, "It broke.");
    let throttle_each_request = |call: &dyn Fn() -> Result<()>| {
        for passing in 0.. {
            scene.host.after(passing, Mishap::Throttled(QUOTA_RENEWED));
            let result = call();
            if scene.host.call_off_mishap() {
                return result.unwrap();
            }
            let error = result.unwrap_err();
            let until = Timestamp::from_second(QUOTA_RENEWED).ok();
            assert_eq!(
                (error.downcast_ref(), error.is::<Refusal>()),
                (Some(&Throttled { until }), false),
                "{error:#}"
            );
        }
    };
    throttle_each_request(&|| scene.run(forge.publish(&proposal())).map(drop));
    throttle_each_request(&|| scene.run(forge.observe(1, None)).map(drop));
    throttle_each_request(&|| scene.run(forge.merge(1, &head, None)).map(drop));
    assert_eq!(scene.host.pulls()[0].standing, PullStanding::Merged);
}

pub fn a_lost_answer_doubles_nothing(scene: Scene<Mock<impl Dialect>>) {
    // The second request opens the pull request.
    scene.host.after(1, Mishap::AnswerLost);
    let number = scene.publish(&proposal());
    assert_eq!((scene.host.call_off_mishap(), scene.host.pulls().len()), (false, 1));

    // Reading, replying and resolving.
    for passing in 0..3 {
        scene.host.comment_on_line(number, "reviewer", FILE, passing as u32 + 1, "Rename it.");
        let id = scene.observe(number).discussions.remove(passing).id;
        let reply = || scene.run(scene.forge.reply(number, &id, "key", "Done."));
        scene.host.after(passing, Mishap::AnswerLost);
        assert!(!reply().unwrap_err().is::<Refusal>());
        reply().unwrap();
        assert_eq!(scene.host.replies(number).len(), passing + 1);
        assert!(scene.observe(number).discussions[passing].resolved);
    }

    let merge = || scene.merge(number, &scene.tip(BRANCH), Some(MergeMethod::Merge));
    scene.host.after(1, Mishap::AnswerLost);
    assert!(!merge().unwrap_err().is::<Refusal>());
    assert_eq!((scene.host.pulls()[0].standing, merge().unwrap()), (PullStanding::Merged, Merged::Done));
}

pub fn a_log_is_fetched_once(scene: Scene<Mock<impl Dialect>>) {
    let (number, head) = (scene.publish(&proposal()), scene.tip(BRANCH));
    let observe = |known: Option<&PullState>| {
        let state = scene.run(scene.forge.observe(number, known)).unwrap();
        let requests = scene.host.take_requests();
        (
            state,
            requests
                .iter()
                .filter(|request| matches!(request.parts().last(), Some(&("logs" | "trace"))))
                .count(),
        )
    };
    scene.host.set_status(&head.0, "test", CiState::Failed, "The first run.");
    let (first, fetched) = observe(None);
    assert_eq!((fetched, observe(Some(&first))), (1, (first.clone(), 0)));

    scene.host.set_status(&head.0, "test", CiState::Failed, "The second run.");
    let (second, fetched) = observe(Some(&first));
    assert_eq!((fetched, second.ci.len()), (1, 1));
    assert_has(&second.ci[0].log, "The second run.");
}

//! Twenty features under two hundred random kills.

use std::collections::BTreeMap;
use std::time::Duration;

use super::*;

const FEATURES: usize = 20;
const KILLS: usize = 200;
/// Of the 16 jobs that a feature takes undisturbed, those before the last agent's.
const JOBS_UNDER_FIRE: usize = 14 * FEATURES;

/// `COGWAY_SOAK_SEED` repeats a run's choices, though not its timing.
#[test]
#[ignore = "takes minutes"]
fn twenty_features_finish_under_two_hundred_kills() {
    let seed =
        std::env::var("COGWAY_SOAK_SEED").map_or_else(|_| fastrand::u64(..), |seed| seed.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(seed);
    announce(&format!("COGWAY_SOAK_SEED={seed}"));
    // Agents take long enough to be hit, and no feature can finish before the last kill.
    let script = format!(
        r#"{LOOKS_FOR_RIVALS}
        sleep 0.2
        implement() {{ edit half; sleep 0.2; edit; finish; }}
        describe() {{ hold last; submit '{{"title": "T", "body": "B."}}'; }}"#
    );
    let world = with_limits("", &script);
    world.commit(".cogway.toml", "checks = ['test -f README.md']\n");
    let features: Vec<_> = (0..FEATURES).map(|_| world.start(&["--auto", "Add two files"])).collect();

    // Asking for the inbox also starts a daemon, when one was killed along with every runner.
    let mut retries = 0;
    let mut attend = || {
        for item in inbox(&world) {
            let account = item["account"].as_str().unwrap_or_default();
            assert!(
                ["was lost", "keep dying", "signal 9"].iter().any(|death| account.contains(death)),
                "{item:#}"
            );
            world.reply("answer", &item, &["retry"]);
            retries += 1;
        }
    };
    let mut killed = BTreeMap::<_, usize>::new();
    for kills in 0..KILLS {
        let role = random.choice(["daemon", "runner", "agent"]).unwrap();
        eventually("the work has got further", || {
            let is_due = jobs_begun(&world) >= kills * JOBS_UNDER_FIRE / KILLS;
            (is_due || {
                attend();
                false
            })
            .then_some(())
        });
        std::thread::sleep(Duration::from_millis(random.u64(..100)));
        let script = world.root.join("agent.sh");
        let victims = eventually("there is someone to kill", || {
            let victims = playing(&world, if role == "agent" { script.to_str().unwrap() } else { role });
            if victims.is_empty() {
                attend();
            }
            Some(victims).filter(|victims| !victims.is_empty())
        });
        kill(random.choice(victims).unwrap());
        *killed.entry(role).or_default() += 1;
    }
    world.release("last");

    let mut learners = 0;
    for id in &features {
        let feature = eventually("the feature is published", || {
            attend();
            Some(world.show(id)).filter(|feature| feature["phase"] == "published")
        });
        for task in ["t1", "t2"] {
            assert_eq!(on_branch(&world, &feature, &format!("feature-{id}-{task}.txt")), task);
        }
        assert_eq!(feature["branch"], format!("cogway/{id}-add-two-files"));
        assert_eq!(world.git(&["rev-list", "--count", &format!("main..cogway/{id}-add-two-files")]), "2");
        let jobs = feature["jobs"].as_array().unwrap().iter();
        let finished = jobs.filter(|job| job["kind"] == "agent" && job["status"] == "finished");
        let (learning, own): (Vec<_>, Vec<_>) = finished.partition(|job| job["role"] == "learn");
        assert_eq!(own.len(), 9, "{feature:#}");
        learners += learning.len();
    }
    assert!(learners <= 1, "the repository was learned {learners} times");
    world.assert_nothing_is_left();
    assert_no_rivals(&world);
    world.git(&["fsck", "--strict"]);
    announce(&format!(
        "Killed {killed:?}. It took {} jobs, and {retries} retries from the inbox.",
        jobs_begun(&world)
    ));
}

fn jobs_begun(world: &World) -> usize {
    let features = world.home.join("jobs").read_dir().unwrap();
    features.map(|feature| feature.unwrap().path().read_dir().unwrap().count()).sum()
}

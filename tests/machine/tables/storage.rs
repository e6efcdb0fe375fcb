//! Facts are a storage format. The simulation shows that every kind comes back as it was written; this
//! shows that what is written stays the same.

use serde_json::json;

use super::*;

#[test]
fn facts_keep_their_spelling() {
    let job = JobId { feature: FeatureId(7), number: 3 };
    let usage = Usage { cost: Usd::cents(150), complete: true, input_tokens: 1, output_tokens: 2 };
    for (fact, spelling) in [
        (Fact::TaskDone, json!({"fact": "task_done"})),
        (
            Fact::JobOpened { job, work: Work::Commit { task: "t1".into() } },
            json!({"fact": "job_opened", "job": "7-3", "work": {"kind": "commit", "task": "t1"}}),
        ),
        (
            Fact::JobUsed { job, usage },
            json!({"fact": "job_used", "job": "7-3",
                   "usage": {"cost": 1.5, "complete": true, "input_tokens": 1, "output_tokens": 2}}),
        ),
        (
            Fact::ItemOpened { item: ItemNumber(2), need: Need::Stuck { cause: Cause::NoProgress } },
            json!({"fact": "item_opened", "item": 2, "need": {"kind": "stuck", "cause": {"kind": "no_progress"}}}),
        ),
    ] {
        assert_eq!(json!(fact), spelling);
        assert_eq!(stored(&fact), fact);
    }
}

#[test]
fn a_limit_that_a_stored_feature_lacks_takes_its_default() {
    let limits: Limits = serde_json::from_value(json!({"attempts": 2})).unwrap();
    assert_eq!(limits, Limits { attempts: 2, ..Limits::default() });
}

#[test]
fn a_log_must_begin_with_the_features_creation() {
    assert_eq!(Feature::fold(&[Event { at: START, fact: Fact::Paused }]), None);
}

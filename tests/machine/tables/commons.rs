//! The machine for what all features share.

use cogway::lifecycle::commons::{Commons, Halt, Input, Stance, decide};
use jiff::civil::{Date, date};
use jiff::{SignedDuration, Timestamp};

use super::{Event, ItemNumber, Permission, Quota, Reply, START, Unavailable, Usd, answer, stored};

const YESTERDAY: Date = date(2027, 1, 14);
const TODAY: Date = date(2027, 1, 15);

fn feed(commons: &mut Commons, now: Timestamp, input: Input) {
    for event in decide(commons, input, now).unwrap() {
        assert_eq!(stored(&event.fact), event.fact);
        commons.apply(&Event { at: event.at, fact: event.fact });
    }
}

fn after(inputs: impl IntoIterator<Item = Input>) -> Commons {
    let mut commons = Commons::default();
    inputs.into_iter().for_each(|input| feed(&mut commons, START, input));
    commons
}

fn unavailable(why: Unavailable) -> Input {
    Input::AgentUnavailable { agent: "first".into(), why }
}

fn outage() -> Input {
    unavailable(Unavailable::Outage { message: "Overloaded.".into() })
}

#[test]
fn a_usage_limit_holds_the_agent_until_a_believable_reset() {
    for (stated, minutes) in [(Some(300), 300), (None, 1), (Some(-5), 1), (Some(1_000_000), 32 * 24 * 60)] {
        let resets_at = stated.map(|minutes| START + SignedDuration::from_mins(minutes));
        let mut commons = after(vec![unavailable(Unavailable::UsageLimit { resets_at }); 8]);
        let until = START + SignedDuration::from_mins(minutes);
        feed(&mut commons, START, Input::Tick { today: TODAY });
        assert_eq!((commons.next_deadline(), commons.inbox.is_empty()), (Some(until), true));
        feed(&mut commons, until, Input::Tick { today: TODAY });
        assert!(commons.holds.is_empty());
    }
}

#[test]
fn an_outage_backs_off_and_at_last_goes_to_a_person() {
    let (mut commons, mut now, mut waits) = (after([outage()]), START, vec![]);
    while let Some(until) = commons.next_deadline().filter(|_| waits.len() < 100) {
        waits.push(until.duration_since(now).as_mins());
        now = until;
        feed(&mut commons, now, Input::Tick { today: TODAY });
        feed(&mut commons, now, outage());
    }
    assert_eq!((&waits[..7], waits.len()), (&[1, 2, 4, 8, 16, 32, 32][..], 28));
    assert_eq!(commons.inbox.iter().count(), 1);
}

#[test]
fn a_job_that_works_ends_the_backing_off() {
    let mut commons = after([outage()]);
    let now = commons.next_deadline().unwrap();
    for input in [Input::Tick { today: TODAY }, Input::AgentWorked { agent: "first".into() }, outage()] {
        feed(&mut commons, now, input);
    }
    assert_eq!(commons.next_deadline(), Some(now + SignedDuration::from_mins(1)));
}

#[test]
fn what_only_a_person_can_mend_is_one_item() {
    for why in [
        Unavailable::LoggedOut { message: "Log in.".into() },
        Unavailable::Billing { message: "Pay.".into() },
        Unavailable::MissingProgram { program: "first".into() },
    ] {
        let mut commons = after(vec![unavailable(why); 4]);
        assert_eq!((commons.inbox.iter().count(), commons.next_deadline()), (1, None));
        feed(&mut commons, START, Input::Reply { item: ItemNumber(1), reply: Reply::Approve });
        assert!(commons.holds.is_empty() && commons.inbox.is_empty());
    }
}

#[test]
fn a_late_report_leaves_todays_spending_alone() {
    let spent = |day, dollars| Input::Spent { day, amount: Usd::dollars(dollars) };
    let commons = after([spent(YESTERDAY, 9), spent(TODAY, 1), spent(YESTERDAY, 5), spent(TODAY, 2)]);
    assert_eq!(commons.spent_on(TODAY), Usd::dollars(3));
}

#[test]
fn the_daily_budget_is_raised_for_one_day_or_ends_with_it() {
    let budget = Usd::dollars(200);
    let halted = || Input::Scheduled { halts: vec![Halt::DailyBudget { day: YESTERDAY, budget }] };
    let raised = after([halted(), Input::Reply { item: ItemNumber(1), reply: answer(&["raise", "250"]) }]);
    assert_eq!([YESTERDAY, TODAY].map(|day| raised.budget_on(day, budget)), [Usd::dollars(250), budget]);
    assert!(after([halted(), Input::Tick { today: TODAY }]).inbox.is_empty());
}

#[test]
fn a_halt_has_one_item_while_it_lasts() {
    let full = |jobs| Input::Scheduled { halts: vec![Halt::DiskFull { path: "/home".into() }; jobs] };
    assert_eq!(after([full(2), full(1)]).inbox.iter().count(), 1);
    assert!(after([full(1), full(0)]).inbox.is_empty());
}

#[test]
fn a_permission_is_remembered_until_it_is_forgotten() {
    let (repo, permission) = (std::path::PathBuf::from("/repo/.git"), Permission::command("make"));
    let mut commons =
        after([Input::Remember { repo: repo.clone(), permission: permission.clone(), stance: Stance::Deny }]);
    assert_eq!(Vec::from_iter(commons.rules_of(&repo, Stance::Deny)), [&permission]);
    assert_eq!(commons.rules_of(&repo, Stance::Allow).count(), 0);
    feed(&mut commons, START, Input::Forget { repo: repo.clone(), permission });
    assert!(commons.rules[&repo].is_empty());
}

#[test]
fn an_agent_is_held_once_only_the_users_share_of_its_quota_is_left() {
    let (later, earlier) = (START + SignedDuration::from_hours(2), START - SignedDuration::from_hours(2));
    for (used_percent, keep, resets_at, held) in
        [(79, 20, later, false), (80, 20, later, true), (100, 0, later, false), (99, 20, earlier, false)]
    {
        let quota = Quota { used_percent, resets_at: Some(resets_at) };
        let commons = after([Input::QuotaSeen { agent: "first".into(), quota, keep }]);
        assert_eq!(commons.quotas["first"], quota);
        assert_eq!(commons.next_deadline(), held.then_some(later), "{used_percent}% used, {keep}% kept");
    }
}

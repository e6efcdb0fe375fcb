//! Changing a feature that is under way or published.

use super::world::*;
use super::*;
use crate::lifecycle::payload::TaskSpec;

fn take(ids: &[&str]) -> Command {
    Command::Steer(FeatureId(9), Steering::TakeRemarks(ids.iter().map(|id| id.to_string()).collect()))
}

#[test]
fn keys_edit_the_graph() {
    let moved = || TaskEdit::Move { task: "t4".into(), before: "t3".into() };
    let added = TaskSpec::new("".into(), "Title".to_owned(), "Body".to_owned());
    for (keys, last, edit) in [
        ("A", "enter", TaskEdit::Add(added)),
        ("G J", "K", moved()),
        ("K J j", "J", moved()),
        ("k d j d n d", "y", TaskEdit::Drop("t2".into())),
    ] {
        let mut bench = Bench::of(World::proving());
        bench.press("j enter T").press(keys).paste("Title\nBody").did_nothing();
        assert_eq!(
            bench.press(last).order().command,
            Command::Steer(FeatureId(11), Steering::Tasks(vec![edit]))
        );
    }
}

#[test]
fn keys_amend_rebase_and_rewind() {
    let rewind = |to, pause| Steering::Rewind { to, pause };
    for (keys, last, id, steering) in [
        ("+ Bluer esc +", "enter", 11, Steering::Tweak("Bluer".to_owned())),
        (":refactor enter Split", "enter", 11, Steering::Refactor("Split".to_owned())),
        ("B", "y", 11, Steering::Rebase),
        ("< n < enter k space", "y", 11, rewind(Waypoint::Phase(Phase::Planning), true)),
        ("enter T k r", "y", 11, rewind(Waypoint::Task("t1".into()), false)),
        (">", "y", 11, rewind(Waypoint::Undo, false)),
        ("jj enter V G o k o", "y", 9, Steering::Overrule(2)),
    ] {
        let order = Bench::of(World::following()).press(keys).did_nothing().press(last).order();
        assert_eq!(order.command, Command::Steer(FeatureId(id), steering), "{keys}");
    }
}

#[test]
fn a_task_that_cannot_be_read_back_is_kept() {
    let (mut bench, paper) = (Bench::new(), Paper::Task(FeatureId(11), "t2".into()));
    bench.press("j enter T e").did_nothing().shows("stops its agent").press("y");
    assert_eq!(std::mem::take(&mut bench.effects), [Effect::Draft(paper.clone())]);
    bench.give(Event::Edited { paper, text: "x".to_owned(), file: "/task.toml".into() });
    bench.did_nothing().shows("cannot be used").shows("/task.toml");
}

#[test]
fn only_a_document_with_an_author_is_edited() {
    let mut bench = Bench::new();
    bench.press("j enter O ] e").did_nothing().press("[ e");
    assert_eq!(bench.effects, [Effect::Draft(Paper::Document(FeatureId(11), "plan".to_owned()))]);
}

#[test]
fn the_picked_comments_become_tasks_or_else_the_marked_one() {
    for (keys, command) in [
        ("enter y", take(&["b", "c"])),
        ("space j space G enter y", take(&["b", "c", "d"])),
        ("space space j enter y", take(&["d"])),
        ("jj enter y r", Command::Refresh(FeatureId(9))),
    ] {
        assert_eq!(
            Bench::of(World::following()).press("jj enter V").press(keys).order().command,
            command,
            "{keys}"
        );
    }
}

#[test]
fn a_remark_that_was_never_on_the_screen_reaches_no_agent() {
    let mut bench = Bench::of(World::following());
    bench.press("jj enter V space j").world.retouch = |view| {
        reviewed(view);
        let remarks = &mut view.comments[1].discussion.remarks;
        remarks[1].body = "Reworded since.".to_owned();
        remarks.push(remark("e", "Added since."));
    };
    bench.publish().press("enter").shows("leaves out 2 remarks");
    assert_eq!(bench.press("y").order().command, take(&["b"]));
}

#[test]
fn comments_findings_and_logs_stay_inert() {
    let mut world = World::following();
    world.retouch = |view| {
        const TEXT: &str = "a\x1b[2J\x1b]0;title\x07<!-- unseen -->";
        reviewed(view);
        let (discussion, finding) = (&mut view.comments[1].discussion, &mut view.findings[1].finding);
        (discussion.path, finding.path) = (Some(TEXT.into()), Some(TEXT.into()));
        discussion.remarks = vec![Remark { author: TEXT.into(), ..remark("b", TEXT) }];
        (finding.title, finding.detail) = (TEXT.into(), TEXT.into());
        (view.ci[1].name, view.ci[1].log, view.ci[1].url) = (TEXT.into(), TEXT.into(), Some(TEXT.into()));
        view.flags = vec![Flag { path: TEXT.into(), why: Suspicion::Skip { marker: TEXT.into() } }];
    };
    let mut bench = Bench::of(world);
    bench.press("jj enter V").shows(r"\u{1b}]0;title\u{7}<!-- unseen -->");
    for keys in ["", "jjj", "o", "n C", "]"] {
        assert!(!bench.press(keys).screen().contains(|letter: char| letter.is_control() && letter != '\n'));
    }
}

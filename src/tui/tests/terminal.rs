//! What terminals and the people at them do that is easy to get wrong.

use ratatui::style::Color;

use super::world::*;
use super::*;

#[test]
fn a_paste_of_many_lines_is_one_insertion_and_never_keys() {
    let mut bench = Bench::new();
    bench.paste("p\rq\rxy").did_nothing().shows("nowhere to paste");
    bench.press("t").paste("one\rq\r\nthree\r").did_nothing().press("enter");
    assert_eq!(
        bench.order().command,
        Command::Steer(FeatureId(12), Steering::Tell("one\nq\nthree\n".to_owned()))
    );
}

#[test]
fn every_view_survives_every_size() {
    for (_, world, keys) in screens::views() {
        let mut bench = Bench::of(world);
        bench.press(keys);
        for (width, height) in [0, 1, 2, 3, 5, 9, 30, 75, 131]
            .into_iter()
            .flat_map(|width| [0, 1, 2, 3, 5, 8, 11].map(|height| (width, height)))
        {
            bench.resize(width, height).give(Event::Key(KeyCode::PageDown.into()));
        }
        assert!(bench.resize(80, 24).screen().starts_with(" cogway"));
    }
}

#[test]
fn borders_stay_aligned_whatever_the_script() {
    for word in ["日本語の題", "e\u{301}a\u{308}", "שלום עולם", "👩‍👩‍👧 ok", "a\u{202e}b\t"]
    {
        let text = word.repeat(30);
        let mut world = World::asking(&text, permission(&text));
        (world.feature(12).title, world.feature(11).title) = (text.clone(), text.clone());
        world.transcript = vec![Entry::Text { text: text.clone() }, Entry::Output { text }];
        let mut bench = Bench::of(world);
        for (keys, width) in [("", 80), ("", 81), ("j", 80), ("enter", 81), ("t", 80), ("esc ?", 141)] {
            let screen = bench.resize(width, 24).press(keys).screen();
            for line in screen.lines().take(23).skip(1) {
                assert!(
                    line.width() == usize::from(width) && line.ends_with(['│', '╮', '╯']),
                    "{line}\n{screen}"
                );
            }
        }
    }
}

#[test]
fn no_escape_sequence_reaches_a_cell_or_a_notification() {
    let text = "a\x1b[2J\x1b]0;title\x07\x1b]52;c;Zm9v\x1b\\\u{9b}Hb".to_owned();
    let mut world = World::asking(&text, permission(&text));
    world.feature(12).title = text.clone();
    world.diff = format!("diff --git a/{text} b/{text}\n@@ -1 +1 @@\n+{text}\n");
    world.transcript = vec![
        Entry::Text { text: format!("{text} &#27;[2J `{text}`") },
        Entry::ToolCall { tool: text.clone(), detail: text.clone() },
        Entry::ToolResult { text: text.clone(), failed: false },
        Entry::Output { text: text.clone() },
    ];
    let mut bench = Bench::of(world);
    bench.press("a").shows(r"a\u{1b}[2J\u{1b}]0;title\u{7}");
    for keys in ["", "L", "z", "D", "C", "t"] {
        assert!(!bench.press(keys).screen().contains(|letter: char| letter.is_control() && letter != '\n'));
    }
    bench.world.overview.shared.inbox[0].id = ItemId(41);
    assert_eq!(bench.publish().wait(2).effects, [Effect::Ring("Needs you: aHb".to_owned())]);
}

#[test]
fn a_key_acts_on_what_was_selected_when_the_list_reorders() {
    let mut bench = Bench::new();
    bench.press("j").world.overview.shared.inbox.insert(0, item(39, Some(10), "New", stuck()));
    bench.publish().press("p");
    assert_eq!(bench.order().command, Command::Steer(FeatureId(11), Steering::Pause));
}

#[test]
fn a_key_never_answers_an_item_that_has_just_arrived() {
    let mut bench = Bench::new();
    bench.press("j enter I").world.overview.shared.inbox.push(item(
        41,
        Some(11),
        "New",
        permission("rm -r build"),
    ));
    bench.publish().press("y enter").did_nothing().shows("▸ 1 Allow once");

    bench.world.overview.shared.inbox[1] = item(42, Some(11), "Newer", permission("rm -r src"));
    bench.publish().press("enter").did_nothing().shows("already answered");
}

#[test]
fn a_draft_outlasts_arrivals_closing_and_refusals() {
    let mut bench = Bench::new();
    bench.press("j t careful").world.overview.shared.inbox.push(item(41, Some(11), "New", stuck()));
    bench.publish().shows("careful").press("esc k t").hides("careful").press("esc j t").shows("careful");
    bench.press("enter").refuse("No.").shows("careful").shows("✗ No.");
    bench.press("esc q").did_nothing().shows("has not been sent");
}

#[test]
fn the_second_dashboard_to_answer_is_told_and_keeps_its_text() {
    let mut bench = Bench::new();
    bench.press("a 3 enter mine").world.overview.shared.inbox.clear();
    bench.publish().press("enter").did_nothing().shows("already answered").shows("mine");
}

#[test]
fn without_colour_every_view_reads_the_same() {
    for (_, world, keys) in screens::views() {
        let mut bench = Bench::of(world);
        let coloured = bench.press(keys).screen();
        bench.app.setting.colour = false;
        assert_eq!(bench.give(Event::Tick).screen(), coloured);
        assert!(bench.buffer.content.iter().all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset)));
    }
}

#[test]
fn it_wakes_only_when_a_time_on_the_screen_changes() {
    let mut bench = Bench::new();
    assert_eq!(bench.app.wakes_at(), Some(ago(-1)));
    bench.world.overview.features.retain(|feature| feature.status != Status::Running);
    assert_eq!(Bench::of(bench.world).app.wakes_at(), Some(ago(-60)));
    let mut world = World::empty();
    world.overview.features = vec![feature(1, "Done", Phase::Published, Status::Idle)];
    assert_eq!(Bench::of(world).app.wakes_at(), None);
}

#[test]
fn news_rings_once_and_not_in_quiet_hours() {
    let mut bench = Bench::new();
    bench.wait(5).did_nothing().world.overview.shared.inbox.push(item(41, None, "Log in again", stuck()));
    bench.publish().wait(1).world.feature(11).phase = Phase::Published;
    bench.publish().did_nothing().wait(1).wait(60);
    assert_eq!(
        std::mem::take(&mut bench.effects),
        [Effect::Ring("Needs you: Log in again (and 1 more)".to_owned())]
    );

    bench.world.overview.shared.quiet = true;
    bench.world.feature(10).phase = Phase::Published;
    bench.publish().wait(60).did_nothing();
}

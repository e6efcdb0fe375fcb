//! Finding one's way around.

use super::world::*;
use super::*;
use crate::tui::keys::BINDINGS;

fn numbered(lines: std::ops::Range<usize>) -> impl Iterator<Item = Entry> {
    lines.map(|number| Entry::Output { text: format!("line {number}.") })
}

fn grow(bench: &mut Bench, lines: std::ops::Range<usize>) -> &mut Bench {
    bench.world.transcript.extend(numbered(lines));
    bench.give(Event::Update(Update::Transcript(job(11, 3))))
}

#[test]
fn the_filter_is_fuzzy_and_gives_way_to_the_next_item() {
    let mut bench = Bench::new();
    bench.press("/drkmd").shows("11 Dark mode").hides("Audit").hides("Rate-limit");
    bench.press("enter a esc").shows("Rate-limit").shows("Audit");
}

#[test]
fn a_transcript_is_followed_until_the_person_scrolls() {
    let mut bench = Bench::new();
    grow(bench.press("j enter"), 0..500).shows("line 499.");
    grow(bench.press("k"), 500..600).shows("line 498.").hides("line 599.");
    bench.press("f").shows("line 599.");
}

#[test]
fn search_reaches_pages_that_were_not_loaded_and_opens_folds() {
    let mut world = World::busy();
    world.transcript.extend(numbered(0..1000));
    let mut bench = Bench::of(world);
    bench.press("j enter /ACCENT enter").shows("accent: Colour").press("n").shows("no more matches");
    bench.press("/99. enter").shows("line 999.").press("n").shows("line 899.").press("N").shows("line 999.");
}

#[test]
fn earlier_jobs_show_their_prompts() {
    Bench::new().press("j enter [ i").shows("# The prompt of 11-1").press("]").shows("# The prompt of 11-3");
}

#[test]
fn a_late_reply_is_not_taken_for_a_newer_one() {
    let mut bench = Bench::new();
    bench.press("j enter").held = Some(vec![]);
    let late = bench.press("D").held.as_mut().unwrap().pop().unwrap();
    let late = bench.world.answer(late);
    bench.world.diff = "diff --git a/new.rs b/new.rs\n".to_owned();
    bench.press("H D").release().give(late).shows("new.rs").hides("limit.rs");
}

#[test]
fn the_ends_of_a_long_diff_and_a_long_list_can_be_reached() {
    let mut world = World::busy();
    let lines: String = (1..=50_000).map(|number| format!("+let x = {number};\n")).collect();
    world.diff += &format!("diff --git a/big.rs b/big.rs\n@@ -0,0 +1,50000 @@\n{lines}");
    let done =
        |id| FeatureSummary { updated_at: ago(id), ..feature(id as u32, "Old", Phase::Done, Status::Idle) };
    world.overview.features.extend((1000..6000).map(done));
    let mut bench = Bench::of(world);
    bench
        .press("j enter D J J")
        .shows("1 + let x = 1;")
        .press("G")
        .shows("50000 + let x = 50000;")
        .shows("big.rs");
    bench.press("esc G").shows("▌5999 Old");
}

#[test]
fn the_mouse_selects_switches_scrolls_and_answers() {
    let mut bench = Bench::of(World::asking("Title", permission("ls")));
    grow(bench.resize(140, 24).click("Dark mode"), 0..100).hides("line 83.");
    bench.mouse(MouseEventKind::ScrollUp, "line 99.").shows("line 83.").click("Tasks").shows("Add a switch");
    bench.click("next item").click("Always").did_nothing().click("Always");
    assert_eq!(bench.order().command, Command::Respond(ItemId(40), Reply::AllowAlways));
}

#[test]
fn the_docs_list_every_key() {
    let page = include_str!("../../../docs/dashboard.md");
    for binding in BINDINGS {
        let keys: Vec<_> = binding.keys.iter().map(|key| format!("`{key}`")).collect();
        let row = format!("| {} | {} | {} |", binding.scope, keys.join(" "), binding.help);
        assert!(page.contains(&row), "docs/dashboard.md lacks the row\n{row}");
    }
}

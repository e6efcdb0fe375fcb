//! Carries a person's edits of a page over to the learner's next version of it.
//!
//! This is no ordinary three-way merge, since nobody is there to resolve a conflict: the person's lines always
//! stay, those that they removed stay out, and the learner's changes to all other lines come in.

use std::collections::{BTreeMap, BTreeSet};

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// A new line that is this much like the one that it replaces is a rewording of it.
const ALIKE: f64 = 0.5;

pub struct Overlaid {
    /// The new version with the person's edits.
    pub page: String,
    /// The new version with none of the person's lines, even if the learner has copied them. So they are
    /// still known as the person's at the next refresh.
    pub learned: String,
}

/// `edited` is what a person has made of `old`.
pub fn overlay(old: &str, edited: &str, new: &str) -> Overlaid {
    let [old, edited, mut new] = [old, edited, new].map(|text| text.lines().collect::<Vec<_>>());
    let (mut removed, mut inserted_before) = (BTreeSet::new(), BTreeMap::<_, Vec<&str>>::new());
    for (tag, was, is) in changes(&old, &edited) {
        if tag != DiffTag::Equal {
            inserted_before.entry(was.start).or_default().extend(&edited[is]);
            removed.extend(was);
        }
    }
    let (persons, struck) = (only_in(&edited, &old), only_in(&old, &edited));
    new.retain(|line| !persons.contains(line));
    let is_wanted = |line: &&str, replaced: Lines| {
        let rewords = |at: &usize| strsim::sorensen_dice(old[*at], line) >= ALIKE;
        !struck.contains(line) && !removed.range(replaced).any(rewords)
    };

    let mut page = Vec::new();
    for (_, was, is) in changes(&old, &new) {
        let line_for_line = was.len() == is.len();
        for (offset, at) in was.clone().enumerate() {
            page.extend(inserted_before.remove(&at).unwrap_or_default());
            let successor = line_for_line.then(|| new[is.start + offset]);
            page.extend(successor.filter(|line| is_wanted(line, at..at + 1)));
        }
        if !line_for_line {
            page.extend(new[is].iter().filter(|line| is_wanted(line, was.clone())));
        }
    }
    page.extend(inserted_before.into_values().flatten());
    Overlaid { page: text_of(&page), learned: text_of(&new) }
}

type Lines = std::ops::Range<usize>;

/// Leaves out blank lines, rules and fences, which mean nothing by themselves.
fn only_in<'a>(lines: &[&'a str], others: &[&str]) -> BTreeSet<&'a str> {
    let others: BTreeSet<_> = others.iter().copied().collect();
    let says_something = |line: &&str| line.contains(char::is_alphanumeric) && !line.starts_with("```");
    lines.iter().copied().filter(says_something).filter(|line| !others.contains(line)).collect()
}

fn changes(from: &[&str], to: &[&str]) -> impl Iterator<Item = (DiffTag, Lines, Lines)> {
    capture_diff_slices(Algorithm::Patience, from, to).into_iter().map(|change| change.as_tag_tuple())
}

fn text_of(lines: &[&str]) -> String {
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(words: &str) -> String {
        text_of(&words.split_whitespace().collect::<Vec<_>>())
    }

    #[test]
    fn the_persons_edits_and_the_learners_changes_both_stay() {
        for (old, edited, new, page) in [
            ("a b", "a b", "a c d", "a c d"),
            ("a b", "a b MINE", "a b c", "a b c MINE"),
            ("a b c", "a c", "a b c d", "a c d"),
            ("a slow c", "a MINE c", "a slower c", "a MINE c"),
            ("a slow c", "a MINE c", "a slower slowly c", "a MINE c"),
            ("a slow c", "a c", "a unrelated c", "a unrelated c"),
            ("a slow c d e", "a c d e", "a c d e slow", "a c d e"),
            ("a b c d", "a MINE c d", "a b c2 d", "a MINE c2 d"),
            ("a b", "a MINE b", "x y z", "MINE x y z"),
            ("a b", "a MINE b", "", "MINE"),
            ("a b", "", "a b", ""),
            ("", "MINE", "a", "a MINE"),
        ] {
            assert_eq!(
                overlay(&lines(old), &lines(edited), &lines(new)).page,
                lines(page),
                "{old} | {edited} | {new}"
            );
        }
    }

    #[test]
    fn a_line_that_one_learner_copies_and_the_next_drops_stays() {
        let first = overlay(&lines("a b"), &lines("a MINE b"), &lines("a MINE b c"));
        assert_eq!(first.page, lines("a MINE b c"));
        assert_eq!(overlay(&first.learned, &first.page, &lines("a b d")).page, lines("a MINE b d"));
    }

    #[test]
    fn no_run_of_refreshes_loses_or_repeats_a_persons_line() {
        let mut rng = fastrand::Rng::with_seed(8);
        for _ in 0..300 {
            let (mut learned, mut page, mut mine) = (String::new(), String::new(), Vec::new());
            for round in 0..6 {
                let mut edited: Vec<_> =
                    page.lines().filter(|it| it.starts_with("mine") || rng.u8(0..5) > 0).collect();
                let added = format!("mine{round}");
                edited.insert(rng.usize(..=edited.len()), &added);
                let (edited, stock) = (text_of(&edited), ["a", "b", "c", "d", "e", "", "mine0", "mine1"]);
                let new: Vec<_> =
                    (0..rng.usize(0..9)).map(|_| stock[rng.usize(..6 + round.min(2))]).collect();
                Overlaid { page, learned } = overlay(&learned, &edited, &text_of(&new));
                mine.push(added);
                for line in &mine {
                    assert_eq!(page.lines().filter(|one| one == line).count(), 1, "{line} in {page:?}");
                }
            }
        }
    }
}

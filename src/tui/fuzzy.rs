//! Finding names from a few of their letters.

use std::cmp::Reverse;

use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};

/// The positions of the names that match `query`, the best first.
pub fn fuzzy(query: &str, names: &[impl AsRef<str>]) -> Vec<usize> {
    if query.trim().is_empty() {
        return (0..names.len()).collect();
    }
    let pattern = Pattern::parse(query, CaseMatching::Smart, Normalization::Smart);
    let (mut matcher, mut buffer) = (Matcher::default(), Vec::new());
    let scores =
        names.iter().map(|name| pattern.score(Utf32Str::new(name.as_ref(), &mut buffer), &mut matcher));
    let mut found: Vec<_> =
        scores.enumerate().filter_map(|(at, score)| Some((Reverse(score?), at))).collect();
    found.sort_unstable();
    found.into_iter().map(|(_, at)| at).collect()
}

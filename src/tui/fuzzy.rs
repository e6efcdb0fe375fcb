//! Finding names from a few of their letters.

/// The positions of the names that match `query`, the best first.
pub fn fuzzy(query: &str, names: &[impl AsRef<str>]) -> Vec<usize> {
    if query.trim().is_empty() {
        return (0..names.len()).collect();
    }
    let matches = frizbee::Matcher::from_query(query, &frizbee::Config::default()).match_list(names);
    matches.into_iter().map(|found| found.index as usize).collect()
}

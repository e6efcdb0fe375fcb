//! A feature's title and slug.

use crate::api::text;

const TITLE_COLUMNS: usize = 72;
const SLUG_CHARS: usize = 40;

pub fn title_of(given: Option<&str>, request: &str) -> String {
    let first_words =
        request.lines().map(|line| line.trim_start_matches(['#', ' '])).find(|line| !line.trim().is_empty());
    let title = match given.filter(|title| !title.trim().is_empty()) {
        Some(title) => text::line(title, 4 * TITLE_COLUMNS),
        None => headline(first_words.unwrap_or(request)),
    };
    if title.is_empty() { "Untitled".to_owned() } else { title }
}

/// All of a line that fits, or else its first sentence.
fn headline(line: &str) -> String {
    let too_long = line.chars().count() > TITLE_COLUMNS;
    let sentence = line
        .split_once(". ")
        .map(|(first, _)| first)
        .filter(|first| too_long && first.len() > TITLE_COLUMNS / 4);
    text::line(sentence.unwrap_or(line), TITLE_COLUMNS)
}

/// Lower-case ASCII words, whatever script the title is in.
pub fn slug_of(title: &str) -> String {
    let ascii = deunicode::deunicode_with_tofu(title, " ").to_lowercase().replace(['\'', '`'], "");
    let mut slug = String::new();
    for word in ascii.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        if !slug.is_empty() && slug.len() + 1 + word.len() > SLUG_CHARS {
            break;
        }
        slug.extend((!slug.is_empty()).then_some('-').into_iter().chain(word.chars().take(SLUG_CHARS)));
    }
    if slug.is_empty() { "feature".to_owned() } else { slug }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git;

    #[test]
    fn any_title_makes_a_usable_slug() {
        for (title, slug) in [
            ("Don't rate-limit /health!", "dont-rate-limit-health"),
            ("导出报表", "dao-chu-bao-biao"),
            ("🚀", "rocket"),
            ("…?!", "feature"),
            ("Add a flag to the export command that prints JSON", "add-a-flag-to-the-export-command-that"),
        ] {
            assert_eq!(slug_of(title), slug);
        }
        assert!(git::is_valid_branch_name(&slug_of("إضافة تصدير")));
    }

    #[test]
    fn the_title_is_the_first_line_with_words_in_it() {
        assert_eq!(title_of(None, "\n# CSV export\n\nDetails."), "CSV export");
        let long = "Let the export command print JSON. It only prints tables now, which scripts cannot read.";
        assert_eq!(title_of(None, long), "Let the export command print JSON");
        assert_eq!(title_of(Some("导出\x1b[2J报表"), "anything"), "导出报表");
    }
}

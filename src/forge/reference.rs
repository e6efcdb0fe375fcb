//! Reads how people name a pull request or an issue.

use super::address::{Address, is_repository_path};
use super::site::Project;
use crate::lifecycle::Refusal;

const PULL_PAGES: [&str; 4] = ["/-/merge_requests/", "/merge_requests/", "/pull/", "/pulls/"];
const ISSUE_PAGES: [&str; 3] = ["/-/issues/", "/-/work_items/", "/issues/"];

pub struct IssueId {
    pub repository: String,
    pub number: u64,
    /// How a pull request of ours names it.
    pub reference: String,
}

/// Whether `text` is `12`, `#12`, `!12` or the address of a pull request.
pub fn is_pull_reference(text: &str) -> bool {
    short(text, &['#', '!']).is_some() || page(text, &PULL_PAGES).is_some()
}

/// Whether `text` is `#12` or `owner/repo#12`.
pub fn is_issue_reference(text: &str) -> bool {
    text.split_once('#').is_some_and(|(path, digits)| {
        number(digits).is_some() && (path.is_empty() || is_repository_path(path))
    })
}

pub fn pull_number(text: &str, project: &Project) -> Result<u64, Refusal> {
    if let Some(number) = short(text, &['#', '!']) {
        return Ok(number);
    }
    let place = format!("{}/{}", project.site.location(), project.base);
    let refuse = |what: &str| {
        Refusal::new(format!("`{text}` is {what}."))
            .hint(format!("Give the number or the address of a pull request of {place}."))
    };
    let (address, number) = page(text, &PULL_PAGES).ok_or_else(|| refuse("not a pull request"))?;
    match repository_at(&address, project) {
        Some(repository) if repository.eq_ignore_ascii_case(&project.base) => Ok(number),
        _ => Err(refuse("a pull request of another repository")),
    }
}

pub fn issue_id(text: &str, project: &Project) -> Result<IssueId, Refusal> {
    let refuse = |what: &str| {
        Refusal::new(format!("`{text}` is {what}."))
            .hint(format!("Give the number or the address of an issue on {}.", project.site.location()))
    };
    let in_full = || {
        let (path, digits) = text.trim().split_once('#')?;
        project.site.repository(path).zip(number(digits))
    };
    let (repository, number) =
        match short(text, &['#']).map(|number| (project.base.clone(), number)).or_else(in_full) {
            Some(found) => found,
            None => {
                let (address, number) = page(text, &ISSUE_PAGES).ok_or_else(|| refuse("not an issue"))?;
                (
                    repository_at(&address, project)
                        .ok_or_else(|| refuse("not on this repository's forge"))?,
                    number,
                )
            }
        };
    let prefix = if repository.eq_ignore_ascii_case(&project.base) { "" } else { &repository };
    Ok(IssueId { reference: format!("{prefix}#{number}"), repository, number })
}

impl IssueId {
    /// Where issues and pull requests share their numbers.
    pub fn is_a_pull_request(&self) -> Refusal {
        Refusal::new(format!("{} is a pull request, not an issue.", self.reference))
            .hint("`cogway adopt` takes a pull request.")
    }
}

fn repository_at(address: &Address, project: &Project) -> Option<String> {
    project.site.repository(&address.path).filter(|_| project.site.has_host(&address.host))
}

fn number(digits: &str) -> Option<u64> {
    digits.parse().ok().filter(|&number| number > 0 && !digits.starts_with('+'))
}

fn short(text: &str, signs: &[char]) -> Option<u64> {
    let text = text.trim();
    number(text.strip_prefix(signs).unwrap_or(text))
}

/// The address of the repository, and the number after one of `kinds`.
fn page(text: &str, kinds: &[&str]) -> Option<(Address, u64)> {
    let url = text.trim().split(['?', '#']).next().filter(|url| url.contains("://"))?;
    let address = Address::parse(url)?;
    let (path, number) = kinds.iter().find_map(|kind| {
        let (path, rest) = address.path.rsplit_once(kind)?;
        Some((path.to_owned(), number(rest.split(['/', '.']).next()?)?))
    })?;
    Some((Address { path, ..address }, number))
}

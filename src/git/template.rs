//! Finds the repository's template for pull requests.

use anyhow::Result;

use super::Repository;
use crate::lifecycle::Oid;

const MAX_BYTES: usize = 32 * 1024;
/// In the order in which they are tried.
const FOLDERS: [&str; 6] = [".github/", "", "docs/", ".forgejo/", ".gitea/", ".gitlab/"];
const NAMES: [&str; 3] = ["pull_request_template.md", "pull_request_template.txt", "pull_request_template"];
const COLLECTIONS: [&str; 2] = ["pull_request_template/", "merge_request_templates/"];

impl Repository {
    /// Its first 32 KB. Of a folder of templates, only the default or the sole one counts.
    pub async fn pull_request_template(&self, commit: &Oid) -> Result<Option<String>> {
        let mut listing = self.git.call(["ls-tree", "-z", &commit.0]).list().await?;
        let folders: Vec<_> = listing
            .iter()
            .filter_map(|entry| Some(entry.strip_prefix("040000 ")?.split_once('\t')?.1))
            .filter(|name| {
                FOLDERS
                    .iter()
                    .chain(&COLLECTIONS)
                    .any(|it| it.trim_end_matches('/').eq_ignore_ascii_case(name))
            })
            .map(str::to_owned)
            .collect();
        if !folders.is_empty() {
            listing.extend(self.git.call(["ls-tree", "-r", "-z", &commit.0]).paths(&folders).list().await?);
        }
        let files: Vec<_> = listing.iter().filter_map(|entry| plain_file(entry)).collect();
        let Some(object) = choose(&files) else { return Ok(None) };
        let content = self.git.call(["cat-file", "blob", object]).finish().await?.success()?;
        let mut text = String::from_utf8_lossy(&content.bytes(MAX_BYTES as u64 + 4)?).into_owned();
        text.truncate(text.floor_char_boundary(MAX_BYTES));
        Ok((!text.trim().is_empty()).then_some(text))
    }
}

/// Its path in lower case, and its object.
fn plain_file(entry: &str) -> Option<(String, &str)> {
    let (details, path) = entry.strip_prefix("100")?.split_once('\t')?;
    Some((path.to_ascii_lowercase(), details.rsplit_once(' ')?.1))
}

fn choose<'a>(files: &[(String, &'a str)]) -> Option<&'a str> {
    let at = |wanted: String| files.iter().find(|(path, _)| *path == wanted).map(|&(_, object)| object);
    let in_collection = |folder: String| {
        let mut inside = files.iter().filter(|(path, _)| path.starts_with(&folder) && path.ends_with(".md"));
        let sole = inside.next().filter(|_| inside.next().is_none());
        at(format!("{folder}default.md")).or(sole.map(|&(_, object)| object))
    };
    let everywhere = |names: &'static [&str]| {
        FOLDERS.iter().flat_map(move |folder| names.iter().map(move |name| format!("{folder}{name}")))
    };
    everywhere(&NAMES).find_map(at).or_else(|| everywhere(&COLLECTIONS).find_map(in_collection))
}

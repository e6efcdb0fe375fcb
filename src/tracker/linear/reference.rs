//! Reads how people name an issue of Linear's.

#[derive(Debug, PartialEq, Eq)]
pub struct Reference {
    pub key: String,
    /// Known only from an address.
    pub workspace: Option<String>,
}

impl Reference {
    /// `ENG-123`, or the address of an issue. No forge's reference looks like either.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let (workspace, key) = match text.strip_prefix("https://").unwrap_or(text).strip_prefix("linear.app/")
        {
            Some(path) => {
                let (workspace, rest) = path.split_once("/issue/")?;
                (Some(workspace.to_lowercase()), rest.split(['/', '?', '#']).next()?)
            }
            None => (None, text),
        };
        let (team, number) = key.split_once('-')?;
        let all = |text: &str, test: fn(&u8) -> bool| !text.is_empty() && text.as_bytes().iter().all(test);
        (all(team, u8::is_ascii_alphanumeric) && all(number, u8::is_ascii_digit))
            .then(|| Self { key: key.to_uppercase(), workspace })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_and_addresses_are_linears_and_the_rest_is_the_forges() {
        let reference = |workspace: Option<&str>| {
            Some(Reference { key: "ENG-12".to_owned(), workspace: workspace.map(str::to_owned) })
        };
        assert_eq!(Reference::parse(" eng-12 "), reference(None));
        for address in
            ["https://linear.app/shop/issue/ENG-12/a-title", "linear.app/shop/issue/ENG-12#comment-1"]
        {
            assert_eq!(Reference::parse(address), reference(Some("shop")));
        }
        for other in ["12", "#12", "a/b-1#12", "https://example.com/a/b-1/issues/2", "ENG-", "-1", "ENG-1x"] {
            assert_eq!(Reference::parse(other), None, "{other}");
        }
    }
}

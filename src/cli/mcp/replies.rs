//! Results that fit in a model's context, whatever the size of a feature.

use serde_json::{Value, json};

use crate::lifecycle::Refusal;

pub const PAGE_ROWS: usize = 50;
pub const PAGE_CHARS: usize = 16_000;
pub const TITLE_WIDTH: usize = 120;

pub fn result(value: Value) -> String {
    abridged(value).to_string()
}

pub fn refusal(error: anyhow::Error) -> String {
    let Refusal { message, hint } = error.into();
    cut(message) + &hint.map(|hint| format!("\nHint: {}", cut(hint))).unwrap_or_default()
}

/// The `rows` from `offset` on under the key `name`, and where to go on if there are more.
pub fn page<Row>(name: &str, rows: &[Row], offset: usize, show: impl Fn(&Row) -> Value) -> Value {
    let shown: Vec<_> = rows.iter().skip(offset).take(PAGE_ROWS).map(show).collect();
    json!({ name: shown, "total": rows.len(), "next_offset": next_offset(offset, PAGE_ROWS, rows.len()) })
}

pub fn next_offset(offset: usize, page: usize, total: usize) -> Option<usize> {
    offset.checked_add(page).filter(|next| *next < total)
}

/// Leaves out fields that say nothing, and the end of whatever is too long.
fn abridged(value: Value) -> Value {
    match value {
        Value::String(text) => cut(text).into(),
        Value::Array(items) => {
            let more = items.len().checked_sub(PAGE_ROWS).filter(|count| *count > 0);
            let kept = items.into_iter().take(PAGE_ROWS).map(abridged);
            kept.chain(more.map(|count| format!("[{count} more are left out]").into())).collect()
        }
        Value::Object(fields) => {
            let said = fields.into_iter().filter(|(_, value)| !value.is_null());
            said.map(|(name, value)| (name, abridged(value))).collect()
        }
        plain => plain,
    }
}

fn cut(text: String) -> String {
    match text.char_indices().nth(PAGE_CHARS) {
        Some((end, _)) => {
            format!("{}\n[{} more characters are left out]", &text[..end], text[end..].chars().count())
        }
        None => text,
    }
}

/// `None` for an empty list, which a result then leaves out.
pub fn any<Item>(items: impl IntoIterator<Item = Item>) -> Option<Vec<Item>> {
    Some(Vec::from_iter(items)).filter(|items| !items.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_too_long_is_cut_and_says_so() {
        let value = abridged(json!({"text": "é".repeat(PAGE_CHARS + 3), "list": vec![1; 52], "none": null}));
        assert_eq!(value["text"], "é".repeat(PAGE_CHARS) + "\n[3 more characters are left out]");
        assert_eq!(value["list"][PAGE_ROWS], "[2 more are left out]");
        assert_eq!(value.get("none"), None);
        let fits = json!({"text": "é".repeat(PAGE_CHARS), "list": vec![1; PAGE_ROWS]});
        assert_eq!(abridged(fits.clone()), fits);
    }

    #[test]
    fn only_a_page_with_more_after_it_has_a_next_offset() {
        let rows = [0; 100];
        for (offset, shown, next) in [(0, 50, Some(50)), (50, 50, None), (99, 1, None), (usize::MAX, 0, None)]
        {
            let page = page("rows", &rows, offset, |row| json!(row));
            assert_eq!((page["rows"].as_array().unwrap().len(), &page["next_offset"]), (shown, &json!(next)));
        }
    }
}

//! Turns serde's complaints about settings into sentences for the person who wrote them.

use serde::de::DeserializeOwned;
use serde::de::value::{Error, MapDeserializer};

use super::layer::Layer;
use crate::lifecycle::Refusal;

pub const SEE_REFERENCE: &str = "docs/settings.md in cogway's source lists every key and its values.";

/// `key` is the dotted path at which serde gave up with `complaint`.
pub fn explain(key: &str, complaint: &str) -> Refusal {
    if let Some((name, known)) = unknown("field", complaint) {
        return unknown_key(key, name, &known);
    }
    if let Some((word, allowed)) = unknown("variant", complaint) {
        return unknown_word(key, word, &allowed);
    }
    let plain = [
        ("invalid type: sequence", "found a list"),
        ("invalid type: map", "found a table"),
        ("invalid type:", "found"),
        ("invalid value:", "found"),
        ("missing field", "it lacks"),
        ("expected a sequence", "expected a list in square brackets"),
        ("expected a map", "expected a table"),
        ("expected a string", "expected text in quotes"),
        ("expected a boolean", "expected `true` or `false`"),
        ("expected i64", "expected a whole number"),
        ("expected u32", "expected a whole number from 0"),
        ("expected f64", "expected a number"),
        ("wanted string or table", "expected a word in quotes"),
    ];
    let complaint =
        plain.iter().fold(complaint.to_owned(), |text, (jargon, words)| text.replace(jargon, words));
    Refusal::new(format!("`{key}` cannot be used: {complaint}.")).hint(SEE_REFERENCE)
}

fn unknown_key(key: &str, name: &str, known: &[&str]) -> Refusal {
    let hint = if key == "auto" {
        "It is chosen for each feature: use `cogway new --auto` or `cogway set`.".to_owned()
    } else if key != name && keys_of::<Layer>().iter().any(|top| top == name) {
        format!("`{name}` belongs at the top of the file, above the first [table].")
    } else {
        format!("The nearest known key is `{}`.", nearest(name, known))
    };
    Refusal::new(format!("`{key}` is not a known key.")).hint(hint)
}

fn unknown_word(key: &str, word: &str, allowed: &[&str]) -> Refusal {
    let key = if key.starts_with("roles.") { "roles" } else { key };
    let choices = listed(allowed);
    let nearest = nearest(word, allowed);
    let is_slip = strsim::damerau_levenshtein(&word.to_lowercase(), nearest) <= word.len() / 3;
    Refusal::new(format!("`{key}` takes one of {choices}, not `{word}`.")).hint(if is_slip {
        format!("The nearest is `{nearest}`.")
    } else {
        SEE_REFERENCE.to_owned()
    })
}

/// Takes apart "unknown field `x`, expected one of `a`, `b`", which is how serde tells what it knows.
fn unknown<'a>(kind: &str, complaint: &'a str) -> Option<(&'a str, Vec<&'a str>)> {
    let (found, known) = complaint.strip_prefix(&format!("unknown {kind} `"))?.rsplit_once("`, expected ")?;
    Some((found, known.split('`').skip(1).step_by(2).collect()))
}

/// The keys of a table, learnt by offering it one that it cannot have.
pub fn keys_of<Table: DeserializeOwned>() -> Vec<String> {
    let offer = MapDeserializer::<_, Error>::new(std::iter::once(("", ())));
    let complaint = Table::deserialize(offer).err().map(|error| error.to_string()).unwrap_or_default();
    unknown("field", &complaint).into_iter().flat_map(|(_, known)| known).map(str::to_owned).collect()
}

fn nearest<'a>(word: &str, known: &[&'a str]) -> &'a str {
    let word = word.to_lowercase();
    let likeness = |candidate: &str| strsim::jaro_winkler(&word, candidate);
    known.iter().copied().max_by(|one, other| likeness(one).total_cmp(&likeness(other))).unwrap_or_default()
}

pub fn listed(words: &[&str]) -> String {
    words.iter().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", ")
}

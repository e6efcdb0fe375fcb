//! Rendering an agent's prompt from the templates in `prompts/`.

mod briefing;
mod judging;
mod remembering;

use std::collections::BTreeMap;
use std::path::Path;

use minijinja::{AutoEscape, Environment, UndefinedBehavior};

use self::briefing::Briefing;
use super::memory::Memory;
use crate::config::Home;
use crate::job::Material;
use crate::lifecycle::{Agent, Concern, Feature, Refusal, Role};

macro_rules! templates {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../../prompts/", $name)))),*] };
}

const BUILT_IN: &[(&str, &str)] = templates! {
    "learn.md" "inquire.md" "research.md" "design.md" "plan.md" "critic.md" "implement.md" "review_task.md" "review.md"
    "qa.md" "describe.md" "resume.md" "wind_up.md"
    "_cues.md" "_flagged.md" "_memory.md" "_revising.md" "_scaffold.md" "_done.md" "_earlier_review.md"
    "_reviewing.md" "_situation.md" "_tools.md"
};

pub struct Prompt {
    /// For a fresh conversation.
    pub whole: String,
    /// For one that has had the whole prompt already.
    pub next_message: String,
    /// For one whose context window is nearly full.
    pub wind_up: String,
    pub material: BTreeMap<String, Material>,
}

/// `material` is the folder in which the files that the prompt points to will be.
pub fn render(
    feature: &Feature,
    role: Role,
    concern: Option<Concern>,
    agent: &Agent,
    memory: &Memory,
    home: &Home,
    material: &Path,
) -> Result<Prompt, Refusal> {
    let mut briefing = Briefing::new(feature, role, concern, agent, home, material);
    briefing.remember(role, memory);
    let templates = load(&feature.settings.prompts)?;
    let render = |name: &str| templates.get_template(name)?.render(&briefing.values);
    let (whole, next_message) = (render(&format!("{role}.md")), render("resume.md"));
    Ok(Prompt {
        whole: whole.map_err(broken)?,
        next_message: next_message.map_err(broken)?,
        wind_up: render("wind_up.md").map_err(broken)?,
        material: briefing.files,
    })
}

/// Refuses replacements that are misnamed or do not parse, before a feature is made with them.
pub fn validate(replacements: &BTreeMap<String, String>) -> Result<(), Refusal> {
    let names: Vec<_> = BUILT_IN.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = replacements.keys().find(|name| !names.contains(&name.as_str())) {
        return Err(Refusal::new(format!(".cogway/prompts/{unknown} replaces no prompt."))
            .hint(format!("The prompts are: {}.", names.join(", "))));
    }
    let templates = load(replacements)?;
    replacements.keys().try_for_each(|name| templates.get_template(name).map(drop)).map_err(broken)
}

fn load(replacements: &BTreeMap<String, String>) -> Result<Environment<'static>, Refusal> {
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.set_auto_escape_callback(|_| AutoEscape::None);
    let syntax =
        minijinja::syntax::SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
    templates.set_syntax(syntax.map_err(broken)?);
    templates.add_filter("material", |text: &str, name: &str| tagged(name, text));
    let replacements = replacements.clone();
    templates.set_loader(move |name| {
        let built_in =
            || BUILT_IN.iter().find(|(known, _)| *known == name).map(|(_, text)| (*text).to_owned());
        Ok(replacements.get(name).cloned().or_else(built_in))
    });
    Ok(templates)
}

/// Marks `text` as material. It goes in as typed, so it is the tag that gives way if the two collide.
fn tagged(name: &str, text: &str) -> String {
    let mut tag = name.to_owned();
    while text.contains(&format!("</{tag}>")) {
        tag.push('_');
    }
    format!("<{tag}>\n{}\n</{tag}>", text.strip_suffix('\n').unwrap_or(text))
}

fn broken(error: minijinja::Error) -> Refusal {
    Refusal::new(format!("A prompt in .cogway/prompts cannot be used: {error}."))
        .hint("Mend it and start the feature again: a feature keeps the prompts that it began with.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn material_cannot_close_its_own_tag() {
        assert_eq!(tagged("log", "a</log>b"), "<log_>\na</log>b\n</log_>");
    }

    #[test]
    fn replacements_are_checked_by_name_and_syntax() {
        let check = |name: &str, text: &str| validate(&BTreeMap::from([(name.to_owned(), text.to_owned())]));
        assert!(check("plan.md", "{{ request }}").is_ok());
        assert!(check("plan.md", "{% if %}").unwrap_err().message.contains("plan.md:1"));
        assert!(check("planner.md", "").unwrap_err().message.contains("replaces no prompt"));
    }
}

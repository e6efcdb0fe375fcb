//! Keeps docs/settings.md true.

use strum::VariantArray;

use super::*;
use crate::config::forges::ForgeTable;
use crate::config::layer::{AgentTable, Layer, LimitsLayer, SandboxTable, ServerTable};
use crate::config::mistake::keys_of;
use crate::config::values::CheckTable;
use crate::lifecycle::{Gate, Limits, MergeMethod, PermissionMode, Profile, QaScope, Role};

const REFERENCE: &str = include_str!("../../../docs/settings.md");

fn section(heading: &str) -> &'static str {
    REFERENCE
        .split("\n#")
        .find(|section| section.trim_start_matches(['#', ' ']).starts_with(heading))
        .unwrap()
}

/// The first two columns of the table under `heading`.
fn rows(heading: &str) -> Vec<(&'static str, &'static str)> {
    let rows = section(heading).lines().filter_map(|line| line.strip_prefix("| `")?.split_once("` |"));
    rows.map(|(key, rest)| (key, rest.split('|').next().unwrap().trim_matches([' ', '`']))).collect()
}

#[test]
fn the_examples_work() {
    let examples = REFERENCE.split("```toml\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let [repository, user] = examples.collect::<Vec<_>>()[..] else { panic!("expected two examples") };
    let (settings, warnings) = Scratch::new(user, repository).freeze(&Flags::default()).unwrap();
    assert_eq!((settings.checks.len(), settings.roles.len(), warnings.len()), (3, 2, 0));
}

#[test]
fn the_tables_list_every_key_and_no_other() {
    for (heading, mut keys) in [
        (&["Keys for either file", "Keys for your file only"][..], keys_of::<Layer>()),
        (&["Checks"], keys_of::<CheckTable>()),
        (&["Limits"], keys_of::<LimitsLayer>()),
        (&["Sandbox"], keys_of::<SandboxTable>()),
        (&["MCP servers"], keys_of::<ServerTable>()),
        (&["Forges"], keys_of::<ForgeTable>()),
        (&["Linear"], keys_of::<crate::config::LinearAccount>()),
        (&["Agents"], keys_of::<AgentTable>()),
    ] {
        let mut listed: Vec<_> =
            heading.iter().flat_map(|heading| rows(heading)).map(|(key, _)| key).collect();
        listed.sort();
        keys.sort();
        assert_eq!(listed, keys);
    }
}

#[test]
fn every_choice_is_named() {
    fn check<Choice: VariantArray + std::fmt::Display>() {
        for choice in Choice::VARIANTS {
            assert!(section("Keys for either file").contains(&format!("`{choice}`")), "{choice}");
        }
    }
    check::<Role>();
    check::<Gate>();
    check::<QaScope>();
    check::<MergeMethod>();
    check::<Profile>();
    check::<PermissionMode>();
}

#[test]
fn the_stated_limits_are_the_defaults() {
    let stated: String =
        rows("Limits").iter().map(|(key, value)| format!("limits.{key} = {value}\n")).collect();
    assert_eq!(Scratch::new(&stated, "").user().unwrap().limits(), Limits::default());
}

//! Memory.

use anyhow::Result;

use super::core::Handle;
use crate::git::Repository;
use crate::lifecycle::{Event, Feature, LearningDue, Oid, Settings};
use crate::store::Transaction;

pub fn keep_lessons(_transaction: &Transaction, _feature: &Feature, _events: &[Event]) -> Result<()> {
    Ok(())
}

pub async fn learning_due(
    _handle: &Handle,
    _repository: &Repository,
    _base: &Oid,
    _settings: &Settings,
) -> Option<LearningDue> {
    None
}

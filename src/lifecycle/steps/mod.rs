//! The machine's policy: a file for each stretch of a feature's life, and for each kind of input.

mod amending;
mod baseline;
mod claiming;
mod drafting;
mod following;
mod guarding;
mod implementing;
mod interrupting;
mod lanes;
mod learning;
mod panel;
mod publishing;
mod questions;
mod rebasing;
mod remedies;
mod replies;
mod reports;
mod reviewing;
mod steering;
mod verifying;
mod worktree;

use std::sync::Arc;

use super::decide::Draft;
use super::payload::*;
use super::*;

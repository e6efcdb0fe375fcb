//! The machine's policy: a file for each stretch of a feature's life, and for each kind of input.

mod drafting;
mod implementing;
mod publishing;
mod questions;
mod replies;
mod reports;
mod reviewing;
mod steering;
mod worktree;

use std::sync::Arc;

use super::decide::Draft;
use super::payload::*;
use super::*;

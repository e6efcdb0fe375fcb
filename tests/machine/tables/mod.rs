//! One situation at a time, played through a [`Script`].

mod agents;
mod caps;
mod checks;
mod claims;
mod commons;
mod contracts;
mod faults;
mod following;
mod gates;
mod graph;
mod merging;
mod panels;
mod profiles;
mod proof;
mod questions;
mod reserving;
mod reviews;
mod rewinding;
mod script;
mod steering;
mod storage;

use crate::fixtures::*;
use crate::repository::{API, DOCS, GUARDED, LOCK_FILE, SECRET, TEST, WEB, version};
use script::{Script, with_checks};

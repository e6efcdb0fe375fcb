//! One situation at a time, played through a [`Script`].

mod agents;
mod caps;
mod checks;
mod claims;
mod commons;
mod contracts;
mod faults;
mod gates;
mod merging;
mod profiles;
mod questions;
mod reviews;
mod script;
mod steering;
mod storage;

use crate::fixtures::*;
use crate::repository::{API, LOCK_FILE, WEB};
use script::{Script, with_checks};

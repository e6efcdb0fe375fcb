//! What makes "done" proven, where that takes the real runner, git and command line.

mod baseline;
mod deep;
mod graph;
mod guards;
mod plans;
mod reviews;

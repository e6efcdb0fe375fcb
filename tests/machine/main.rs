//! Tests of the pure machine: tables of situations, and a seeded simulation.

mod fixtures;
mod repository;
mod simulation;
mod tables;

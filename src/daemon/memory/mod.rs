//! What a repository's features leave for the next: pages on what the project is, and lessons.

mod due;
mod lessons;
mod overlay;
mod recall;
mod requests;
mod shelf;

pub use self::due::learning_due;
pub use self::lessons::keep_lessons;
pub use self::recall::Memory;

//! The forge, with a scripted stand-in for `gh`.

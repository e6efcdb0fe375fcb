//! The whole product: the real cogway binary, driving real agent programs against scripted models.

mod conformance;

//! Mirroring.

use super::core::Handle;
use crate::lifecycle::Refusal;

pub async fn mirror_for_ever(_handle: Handle) -> Result<(), Refusal> {
    Ok(())
}

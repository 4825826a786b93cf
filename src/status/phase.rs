//! Where a box is in its life.

use strum::{Display, EnumString, IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantArray)]
pub enum Phase {
    /// Only a set says this, of a user that it could not compose.
    Invalid,
    Waiting,
    Creating,
    Running,
    Stopping,
    Stopped,
    Expired,
    Retired,
    /// No box says this of itself, as the function is not called for one that is being deleted.
    Deleting,
}

impl Phase {
    /// Whether only an edit would start the box again. It may still have a name or a stable address,
    /// but no login command.
    pub fn is_over(self) -> bool {
        matches!(self, Self::Expired | Self::Retired)
    }
}

//! What an apply can do to one box.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(
    tag = "effect",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Effect {
    DiskLost {
        cause: Cause,
        instance_id: Option<String>,
    },
    Retired {
        cause: Cause,
        instance_id: Option<String>,
        /// `None` while `keepFor` is invalid.
        until: Option<Timestamp>,
    },
    /// An expiry with `Delete` is set, or the time comes sooner at which `keepFor` runs out after it.
    DueForDeletion {
        at: Timestamp,
    },
    /// A box that has no disk is retired or deleted.
    Removed,
    /// Its Elastic IP goes back to AWS, and no edit brings that one back.
    AddressReleased {
        address: Option<String>,
    },
    /// The same, but it stays on the box until then, and an undo keeps it.
    AddressRetired {
        address: Option<String>,
        until: Option<Timestamp>,
    },
    /// The file replaces the seed that the box's password follows from, so no card can be printed again.
    PasswordLost,
    /// Its record is deleted, for one of another name or for none.
    NameDropped {
        host: String,
    },
    Renamed {
        from: String,
    },
    /// A retired disk is in use again.
    Restored {
        instance_id: Option<String>,
    },
    /// An instance is built, with a blank disk.
    New,
    Restarted {
        instance_type: String,
    },
    Stopped,
    Started,
    Changed {
        parameters: Vec<String>,
    },
    Held {
        parameters: Vec<String>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    #[strum(to_string = "not in the file")]
    NotListed,
    #[strum(to_string = "resetCount changes")]
    Reset,
    #[strum(to_string = "expiresAt has passed")]
    Expired,
    #[strum(to_string = "its delete-at has passed")]
    TimeIsUp,
}

impl Effect {
    pub fn harms_a_disk(&self) -> bool {
        matches!(self, Self::DiskLost { .. } | Self::Retired { .. })
    }

    /// Whether `plan && kubectl apply` must stop at it.
    pub fn is_a_loss(&self) -> bool {
        self.harms_a_disk()
            || matches!(
                self,
                Self::AddressReleased { .. } | Self::AddressRetired { .. } | Self::PasswordLost
            )
    }

    /// What the summary counts it as.
    pub fn word(&self) -> &'static str {
        match self {
            Self::DiskLost { .. } => "DISK LOST",
            Self::Retired { .. } => "retired",
            Self::DueForDeletion { .. } => "due for deletion",
            Self::Removed => "removed",
            Self::AddressReleased { .. } => "address released",
            Self::AddressRetired { .. } => "address retired",
            Self::PasswordLost => "PASSWORD LOST",
            Self::NameDropped { .. } => "name dropped",
            Self::Renamed { .. } => "renamed",
            Self::Restored { .. } => "restored",
            Self::New => "new",
            Self::Restarted { .. } => "restarted",
            Self::Stopped => "stopped",
            Self::Started => "started",
            Self::Changed { .. } => "changed",
            Self::Held { .. } => "edit held",
        }
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.word())?;
        if let Self::Retired { until, .. } | Self::AddressRetired { until, .. } = self {
            let time = until.map_or("keepFor is valid".into(), |it| it.to_string());
            write!(f, " until {time}")?;
        }
        match self {
            Self::DiskLost { cause, .. } | Self::Retired { cause, .. } => write!(f, " ({cause})"),
            Self::DueForDeletion { at } => write!(f, " at {at} (expiresAt, with onExpiry: Delete)"),
            Self::AddressReleased { address } | Self::AddressRetired { address, .. } => {
                address.iter().try_for_each(|it| write!(f, " ({it})"))
            }
            Self::PasswordLost => f.write_str(" (the file replaces the seed; take its Secret out)"),
            Self::NameDropped { host } => write!(f, " ({host})"),
            Self::Renamed { from } => write!(f, " from {from}"),
            Self::Restored { .. } => f.write_str(" with its disk"),
            Self::Restarted { instance_type } => write!(f, " as {instance_type}"),
            Self::Changed { parameters } | Self::Held { parameters } => {
                write!(f, ": {}", parameters.join(", "))
            }
            Self::Removed | Self::New | Self::Stopped | Self::Started => Ok(()),
        }
    }
}

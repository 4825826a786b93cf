//! What an XR says of itself: how that is written, and the one way in which it is read back.

mod box_view;
pub mod conditions;
mod health;
mod phase;
pub mod retirement;
pub mod schema;
mod set_view;

pub use box_view::{BoxView, Marks, NextChange};
pub use health::{Health, Synced};
pub use phase::Phase;
pub use set_view::SetView;

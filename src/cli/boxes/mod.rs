//! What the commands that log in to boxes share: which boxes, working on many at a time, and saying how it went.

mod report;
mod selection;
mod work;

pub use report::{BOXES, grouped, indented, name_errors, name_missed, tally, users_where};
pub use selection::{OneBox, Selection, from_home};
pub use work::{Outcomes, Wait, on_each, with_jobs};

//! Three properties of a class whose trainer makes valid edits, slips among them.

mod plan;
mod remedies;
mod trainer;
mod undo;

//! What a platform engineer gets: the image, the packages and the example files, checked with
//! the tools that will meet them. Each test installs its tools through `scripts/tools`.
//!
//! ```sh
//! cargo test --test shipping -- --include-ignored
//! ```

mod alerts;
mod argo_cd;
mod image;
mod network;
mod packages;
mod registry;
mod render;
mod shell;

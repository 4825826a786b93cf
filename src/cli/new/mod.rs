//! `new`: a class file to start from.

mod dates;
mod fresh;
mod image;
mod like;
mod options;

use anyhow::{Context, Result, ensure};

use super::diagnostics::Diagnostics;
use super::object::Object;
use super::save;
use super::source::Source;
use crate::problem::{Field, Problems};
use crate::spec::Parameter::{AdditionalPublicKeys, Size, WebEditor};
use crate::spec::{Parameters, Values};

pub use options::{Options, dns_label};

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    let text = match &options.like {
        Some(path) => like::class(options, path, diagnostics)?,
        None => fresh::class(options, diagnostics)?,
    };
    let objects = Object::parse(&Source::unnamed(text.clone()), &mut Diagnostics::default())?;
    let set = objects.first().context("the class is empty")?;
    ensure_valid(set)?;
    let printed = match &options.output {
        Some(path) => save::create(path, &text).map(|()| format!("Wrote {}.\n", path.display()))?,
        None => text,
    };
    if options.from.is_none() {
        diagnostics.warning(match (options.until, &options.like) {
            (None, None) => "the class is for today alone; correct from, until and expiresAt, or pass --from and --until",
            _ => "the boxes run every day from today; correct from, or pass --from",
        });
    }
    if set.parameter(AdditionalPublicKeys).items().next().is_none() {
        diagnostics.warning(
            "no key of yours is on the boxes, so you cannot log in to check them, help or collect; pass --key ~/.ssh/id_ed25519.pub",
        );
    }
    if set.parameter(WebEditor).bool() == Some(true) && set.parameter(Size).text() == Some("micro")
    {
        diagnostics
            .warning("the editor can take most of a micro's 1 GiB of memory; pass --size small");
    }
    Ok(printed)
}

/// As the function will read it, so that a slip in a flag is said now. The AMI and the users may come later.
fn ensure_valid(set: &Object) -> Result<()> {
    let problems = Problems::default();
    let mut values = Values::pick(set.parameters(), set.place(), set.scope());
    values.may_lack_image = true;
    let field = Field::root("spec.parameters", set.parameters(), &problems);
    Parameters::read(&values, &field, None, None, |_| true);
    let all = problems.all();
    let said = all.iter().filter(|it| !it.field.ends_with(".users"));
    let said = Vec::from_iter(said.map(|it| format!("{}: {}", it.field, it.message)));
    ensure!(said.is_empty(), "{}", said.join(". "));
    Ok(())
}

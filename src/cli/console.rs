//! Standard output, progress on standard error, and questions to the trainer.

use std::io::{self, ErrorKind, IsTerminal, Write};

use anyhow::{Context, Result};

use super::escape::one_line;

pub fn print(text: &str) -> Result<()> {
    write(text, io::stdout())
}

/// Takes the colours out again, unless it is a terminal.
pub fn print_in_colour(text: &str) -> Result<()> {
    write(text, anstream::stdout())
}

fn write(text: &str, mut out: impl Write) -> Result<()> {
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        // The reader, such as `head`, has all that it wants.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// A line on standard error. The output may still be wanted when nobody reads that.
pub fn say(line: &str) {
    _ = writeln!(io::stderr(), "{}", one_line(line));
}

/// The answer, or `None` if there is no terminal to ask on.
pub fn ask(question: &str) -> Result<Option<String>> {
    if !io::stdin().is_terminal() {
        return Ok(None);
    }
    _ = write!(io::stderr(), "{} ", one_line(question));
    let mut answer = String::new();
    (io::stdin().read_line(&mut answer)).context("cannot read the answer")?;
    Ok(Some(answer.trim().into()))
}

/// Such as `1 box` or `2 boxes`.
pub fn count(number: usize, [one, many]: [&str; 2]) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

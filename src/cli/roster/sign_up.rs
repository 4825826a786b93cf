//! What a sheet and a folder are both read into.

use std::fmt;
use std::path::Path;

use crate::cli::fold::folded;
use crate::problem::redact;
use crate::spec::public_key::{self, Refusal};

/// Longer text in the name column is a pasted key or an answer to another question.
const MAX_NAME_CHARS: usize = 100;
const MAX_EMAIL_BYTES: usize = 254;

/// What people type where they have nothing to give. Some of these are also accounts on GitHub.
const NOTHING: &[&str] = &["", "n/a", "na", "nil", "no", "none", "null", "tbd", "todo"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// Puts the rows of one sheet in order.
    pub row: usize,
    /// The file, and the row if it has many.
    pub text: String,
}

impl Place {
    pub fn of_file(path: &Path) -> Self {
        let text = path.display().to_string();
        Self { row: 0, text }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A row of a sheet or a file in a folder.
#[derive(Debug)]
pub struct SignUp {
    pub place: Place,
    /// What a new user would be called.
    pub name: String,
    /// The person's name, where users are named by an id.
    pub display_name: Option<String>,
    /// In lower case.
    pub email: Option<String>,
    pub keys: Keys,
    /// A handle or a profile's URL, as typed.
    pub github: String,
}

#[derive(Clone, Debug)]
pub enum Keys {
    Missing,
    /// Each is a line that EC2 imports. Only GitHub gives more than one.
    Usable {
        first: String,
        more: Vec<String>,
    },
    Refused(Refusal),
    /// With the reason.
    NotFetched(String),
}

impl SignUp {
    /// Whether the two have keys, and not the same. Relatives may share an email, but no key.
    pub fn has_another_key_than(&self, blob: Option<&str>) -> bool {
        self.blob()
            .zip(blob)
            .is_some_and(|(own, other)| own != other)
    }

    /// The same for each spelling of the name or the id.
    pub fn name_key(&self) -> String {
        number(&self.name).unwrap_or_else(|| folded(&self.name))
    }

    /// What the person is called, as opposed to their id.
    pub fn own_name(&self) -> &str {
        self.display_name.as_ref().unwrap_or(&self.name)
    }

    /// Whether it is a line of the export's own, such as a total. With passwords, a name is all that
    /// it takes to get a box.
    pub fn is_nobody(&self) -> bool {
        self.is_named_like_a_caption() && !self.has_more_than_a_name()
    }

    fn is_named_like_a_caption(&self) -> bool {
        let first_word = self.name.split([':', ' ']).next().unwrap_or_default();
        is_nothing(&self.name)
            || first_word.eq_ignore_ascii_case("total")
            || self.own_name() == "Points Possible"
    }

    /// Canvas adds this one to a course for the teacher to look through.
    pub fn is_test_student(&self) -> bool {
        ["Student, Test", "Test Student"].contains(&self.own_name()) && !self.has_more_than_a_name()
    }

    fn has_more_than_a_name(&self) -> bool {
        self.email.is_some() || !matches!(self.keys, Keys::Missing) || !self.github.is_empty()
    }

    /// Why it cannot be stored under its name.
    pub fn fault_of_name(&self) -> Option<String> {
        // Eventbrite has this for a ticket that is yet to be given to someone.
        let is_blank = self.is_named_like_a_caption() || self.name == "Info Requested";
        if is_blank
            && !self.name.is_empty()
            && matches!(self.keys, Keys::Missing)
            && self.github.is_empty()
        {
            return Some("the row names nobody; remove it, or give it a name".into());
        }
        let mut names = [&self.name].into_iter().chain(&self.display_name);
        names.find_map(|it| fault_of_name(it))
    }

    /// The first key without its comment.
    pub fn blob(&self) -> Option<&str> {
        match &self.keys {
            Keys::Usable { first, .. } => public_key::blob_in(first),
            _ => None,
        }
    }
}

impl Keys {
    pub fn pasted(answer: &str) -> Self {
        if is_nothing(answer) {
            return Self::Missing;
        }
        match public_key::find_in(answer) {
            Ok(first) => Self::Usable {
                first,
                more: Vec::new(),
            },
            Err(refusal) => Self::Refused(refusal),
        }
    }

    /// Why an answer that was given is of no use.
    pub fn fault(&self) -> Option<String> {
        match self {
            Self::Missing | Self::Usable { .. } => None,
            Self::Refused(it) => Some(format!("{}: the key {}", it.reason.name(), it.message)),
            Self::NotFetched(reason) => Some(reason.clone()),
        }
    }
}

/// The same for `0007` and `7`, and for `1,234` and `1234`: a spreadsheet shows one id in many ways.
pub fn number(id: &str) -> Option<String> {
    let groups = Vec::from_iter(id.split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}']));
    let is_digits = |it: &&str| !it.is_empty() && it.bytes().all(|it| it.is_ascii_digit());
    let is_number = groups.iter().all(is_digits) && groups.iter().skip(1).all(|it| it.len() == 3);
    is_number.then(|| groups.concat().trim_start_matches('0').into())
}

pub fn are_one_number(one: &str, other: &str) -> bool {
    number(one).is_some_and(|it| Some(it) == number(other))
}

pub fn is_nothing(answer: &str) -> bool {
    let word = answer.trim_matches(|it: char| !it.is_alphanumeric());
    NOTHING.iter().any(|it| it.eq_ignore_ascii_case(word))
}

/// The one address in a cell, also in `Name <address>` or a `mailto:` link.
pub fn email_in(cell: &str) -> Option<String> {
    let words = cell.split(|it: char| it.is_whitespace() || "<>()\",;:".contains(it));
    let mut addresses = words.filter(|it| it.contains('@'));
    let address = addresses.next()?.trim_matches(['.', '\'']);
    let (account, domain) = address.split_once('@')?;
    let is_one = addresses.next().is_none() && !account.is_empty() && domain.contains('.');
    let is_sound = address.len() <= MAX_EMAIL_BYTES
        && !domain.contains('@')
        && !address.contains(char::is_control);
    (is_one && is_sound).then(|| address.to_lowercase())
}

fn fault_of_name(name: &str) -> Option<String> {
    Some(if name.is_empty() {
        "the name is missing".into()
    } else if redact::holds_private_key(name) {
        "the name is a private key, which is no longer secret".into()
    } else if name.contains(char::REPLACEMENT_CHARACTER) {
        "the name is garbled, as when a file mixes encodings; retype it, and save the file as UTF-8"
            .into()
    } else if name.starts_with('#')
        && (name.ends_with(['!', '?']) || ["#N/A", "#NV", "#N/D"].contains(&name))
    {
        "the name is a formula's error; correct the formula, or type the name".into()
    } else if name.contains("E+") && name.replace(',', ".").parse::<f64>().is_ok() {
        "a spreadsheet has rounded this id; format its column as text, or read the workbook".into()
    } else if name.contains(char::is_control) {
        "the name holds a line break or another control character".into()
    } else if name.chars().count() > MAX_NAME_CHARS {
        format!("the name is over {MAX_NAME_CHARS} characters long")
    } else {
        return None;
    })
}

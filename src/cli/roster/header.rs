//! What the text of a header says that its column holds.

/// Words that say nothing of what a column holds.
const FILLER: &[&str] = &[
    "a", "enter", "full", "is", "of", "please", "s", "the", "what", "your",
];
/// A header of these words alone names the attendee. "Company name" and "Last name" do not.
const NAME_WORDS: &[&str] = &[
    "attendee",
    "attendeename",
    "fullname",
    "learner",
    "login",
    "name",
    "participant",
    "student",
    "trainee",
    "user",
    "username",
    "yourname",
];
const FIRST_WORDS: &[&str] = &[
    "first",
    "firstname",
    "forename",
    "forenames",
    "given",
    "givenname",
    "vorname",
];
const LAST_WORDS: &[&str] = &[
    "family",
    "familyname",
    "last",
    "lastname",
    "nachname",
    "surname",
];
/// An email under one of these words is not the attendee's.
const OTHER_PEOPLE: &[&str] = &[
    "billing",
    "buyer",
    "emergency",
    "manager",
    "parent",
    "purchaser",
    "supervisor",
    "trainer",
];
/// A remark in brackets of these words alone leaves a header's meaning as it is.
const REMARK_WORDS: &[&str] = &["and", "first", "last", "optional", "required"];
const BRACKETS: [char; 3] = ['(', '[', '（'];

pub fn words(text: &str) -> Vec<String> {
    // "Attendee #" is "Attendee number", and not "Attendee".
    let text = text.replace(['#', '№'], " number ");
    let words = text.split(|c: char| !c.is_alphanumeric());
    let words = words.filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// The words that matter: not filler, and not a remark in brackets.
fn subject(header: &str) -> Vec<String> {
    let mut words = words(header.split(BRACKETS).next().unwrap_or(header));
    words.retain(|word| !FILLER.contains(&word.as_str()));
    // Microsoft Forms numbers a question that is named as one of its own columns: "Name2".
    if let Some(last) = words
        .last_mut()
        .filter(|it| !it.starts_with(char::is_numeric))
    {
        last.truncate(last.trim_end_matches(|it: char| it.is_ascii_digit()).len());
    }
    words
}

fn are_among(words: &[String], lists: &[&[&str]]) -> bool {
    let is_listed = |word: &String| lists.iter().any(|it| it.contains(&word.as_str()));
    words.iter().all(is_listed)
}

fn has_any(words: &[String], list: &[&str]) -> bool {
    words.iter().any(|it| list.contains(&it.as_str()))
}

pub fn is_name(header: &str) -> bool {
    let subject = subject(header);
    let remark = words(header.split_once(BRACKETS).map_or("", |it| it.1));
    let is_both_parts = are_among(&subject, &[NAME_WORDS, FIRST_WORDS, LAST_WORDS, &["and"]])
        && has_any(&subject, FIRST_WORDS)
        && has_any(&subject, LAST_WORDS);
    has_any(&subject, NAME_WORDS)
        && (is_both_parts || are_among(&subject, &[NAME_WORDS]))
        && are_among(&remark, &[NAME_WORDS, FILLER, REMARK_WORDS])
        && has_any(&remark, &["first"]) == has_any(&remark, &["last"])
}

/// Beside "Surname" or "First name", this is the other half of a name.
pub fn is_just_name(header: &str) -> bool {
    subject(header) == ["name"] && !header.to_lowercase().contains("full")
}

/// Under "Attendee" or "Student" there may as well be a ticket's number.
pub fn says_name(header: &str) -> bool {
    let header = header.to_lowercase();
    header.contains("name") || header.contains("login")
}

pub fn is_first_name(header: &str) -> bool {
    is_part(header, FIRST_WORDS)
}

pub fn is_last_name(header: &str) -> bool {
    is_part(header, LAST_WORDS)
}

/// "Buyer first name" is someone else's, and "Last login" is no name.
fn is_part(header: &str, part: &[&str]) -> bool {
    let subject = subject(header);
    has_any(&subject, part)
        && are_among(&subject, &[part, NAME_WORDS, &["names"]])
        && subject.concat().contains("name")
}

/// Also of a part that may be someone else's.
pub fn mentions_a_part(header: &str) -> bool {
    let header = words(header).concat();
    let mut parts = FIRST_WORDS.iter().chain(LAST_WORDS);
    header.contains("name") && parts.any(|part| header.contains(part))
}

pub fn is_email(header: &str) -> bool {
    subject(header).concat().contains("mail") && !has_any(&words(header), OTHER_PEOPLE)
}

pub fn is_key(header: &str) -> bool {
    let subject = subject(header).concat();
    let has = |word| subject.contains(word);
    subject == "key" || has("key") && (has("ssh") || has("pub")) && !has("private")
}

/// As "Do you have an SSH key?" does.
pub fn asks_yes_or_no(header: &str) -> bool {
    has_any(&words(header), &["have"])
}

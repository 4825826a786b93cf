//! What the text of a header says that its column holds.
//!
//! Each list is of words without their accents, in English, Spanish, French, Portuguese, Italian
//! and German. In any other language, a flag names the column of names.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::problem::redact;

/// A form's question may go on to explain itself at length.
const MAX_CHARS: usize = 500;

/// Words that say nothing of what a column holds.
const FILLER: &str = "a enter full is of please s the what your \
    complet completo de su tu votre seu dein ihr vollstandiger";
/// A header of these words alone names the attendee. "Company name" and "Last name" do not.
const NAME_WORDS: &str = "attendee attendeename fullname learner login name participant student \
    trainee user username yourname nombre nombres nom nome";
/// Those of them that may mean a first name, a last name or both.
const JUST_NAME: &str = "name nombre nombres nom nome";
const FIRST_WORDS: &str = "first firstname forename forenames given givenname prenom vorname";
const LAST_WORDS: &str = "family familyname last lastname surname \
    apellido apellidos famille sobrenome apelido cognome familienname nachname";
/// Those parts that are about a name only beside the word "name".
const BARE_PARTS: &str = "first given last family famille";
const AND: &str = "and y et e und";
const EMAIL_WORDS: &str = "email emailaddress mail mailadresse correo courriel";
const ABOUT_AN_EMAIL: &str =
    "e address adresse attendee contact direccion electronico participant personal student work";
/// An email under one of these words is not the attendee's.
const OTHER_PEOPLE: &str = "approver billing buyer emergency host instructor manager mentor organiser organizer parent \
    purchaser responsable sponsor supervisor teacher trainer tutor";
/// A remark in brackets of these words alone leaves a header's meaning as it is.
const REMARK_WORDS: &str = "and first last optional required";
const STATUS_WORDS: &str =
    "status rsvp attend attending coming asistencia estado statut stato teilnahme";
/// "Approval status" says who is coming. "Employment status" does not.
const ABOUT_A_STATUS: &str = "approval are attendance attendee be booking can enrollment enrolment \
    class course event guest invitation order participant registration this ticket training will workshop you";
const BRACKETS: [char; 3] = ['(', '[', '（'];

pub fn words(text: &str) -> Vec<String> {
    // "Attendee #" is "Attendee number", and not "Attendee".
    let text = text.replace(['#', '№'], " number ");
    let words = text.split(|c: char| !c.is_alphanumeric());
    let words = words.filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// The same without accents.
pub fn plain_words(text: &str) -> Vec<String> {
    words(&String::from_iter(
        text.nfkd().filter(|it| !is_combining_mark(*it)),
    ))
}

/// The words that matter: not filler, and not a remark in brackets.
fn subject(header: &str) -> Vec<String> {
    let header = redact::shorten(header, MAX_CHARS);
    let mut words = plain_words(header.split(BRACKETS).next().unwrap_or_default());
    words.retain(|word| !is_in(word, FILLER));
    // Microsoft Forms numbers a question that is named as one of its own columns: "Name2".
    if let Some(last) = words
        .last_mut()
        .filter(|it| !it.starts_with(char::is_numeric))
    {
        last.truncate(last.trim_end_matches(|it: char| it.is_ascii_digit()).len());
    }
    words
}

fn is_in(word: &str, list: &str) -> bool {
    list.contains(word) && list.split(' ').any(|it| it == word)
}

fn are_among(words: &[String], lists: &[&str]) -> bool {
    words
        .iter()
        .all(|word| lists.iter().any(|it| is_in(word, it)))
}

fn has_any(words: &[String], list: &str) -> bool {
    words.iter().any(|it| is_in(it, list))
}

pub fn is_name(header: &str) -> bool {
    let subject = subject(header);
    let has = |list| has_any(&subject, list);
    let is_both_parts = are_among(&subject, &[NAME_WORDS, FIRST_WORDS, LAST_WORDS, AND])
        && match (has(FIRST_WORDS), has(LAST_WORDS)) {
            (true, true) => true,
            (false, false) => false,
            // As in "Nombre y apellidos".
            _ => has(AND),
        };
    let has_a_harmless_remark = || {
        let remark = words(header.split_once(BRACKETS).map_or("", |it| it.1));
        are_among(&remark, &[NAME_WORDS, FILLER, REMARK_WORDS])
            && has_any(&remark, "first") == has_any(&remark, "last")
    };
    has(NAME_WORDS)
        && (is_both_parts || are_among(&subject, &[NAME_WORDS]))
        && has_a_harmless_remark()
}

/// Beside "Surname" or "First name", this is the other half of a name.
pub fn is_just_name(header: &str) -> bool {
    let says_full = ["full", "complet", "voll"]
        .iter()
        .any(|it| header.to_lowercase().contains(it));
    matches!(subject(header).as_slice(), [word] if is_in(word, JUST_NAME)) && !says_full
}

/// Under "Attendee" or "Student" there may as well be a ticket's number.
pub fn says_name(header: &str) -> bool {
    let lower = header.to_lowercase();
    lower.contains("name") || lower.contains("login")
}

/// The same in any language, though "Nombre" is also French for a number.
pub fn is_about_names(header: &str) -> bool {
    says_name(header) || has_any(&subject(header), JUST_NAME)
}

pub fn is_first_name(header: &str) -> bool {
    is_part(header, FIRST_WORDS)
}

pub fn is_last_name(header: &str) -> bool {
    is_part(header, LAST_WORDS)
}

/// Whether a row has "First" and "Last", as it may below a "Name" that spans both.
pub fn are_both_parts(cells: &[String]) -> bool {
    [FIRST_WORDS, LAST_WORDS].into_iter().all(|part| {
        let mut subjects = cells.iter().map(|it| subject(it));
        subjects.any(|it| has_any(&it, part) && are_among(&it, &[part, JUST_NAME]))
    })
}

/// "Buyer first name" is someone else's, and "Last login" is no name.
fn is_part(header: &str, part: &str) -> bool {
    let subject = subject(header);
    let is_of_a_name = |it: &String| {
        it.contains("name") || is_in(it, JUST_NAME) || is_in(it, part) && !is_in(it, BARE_PARTS)
    };
    has_any(&subject, part)
        && are_among(&subject, &[part, NAME_WORDS, "names"])
        && subject.iter().any(is_of_a_name)
}

/// Also of a part that may be someone else's.
pub fn mentions_a_part(header: &str) -> bool {
    let header = plain_words(header).concat();
    let mut parts = FIRST_WORDS.split(' ').chain(LAST_WORDS.split(' '));
    parts.any(|part| header.contains(part) && (header.contains("name") || !is_in(part, BARE_PARTS)))
}

pub fn is_email(header: &str) -> bool {
    subject(header).concat().contains("mail") && !is_of_someone_else(header)
}

/// Not "Royal Mail" or "Ismail", which are answers, nor "Email du responsable".
pub fn is_plainly_email(header: &str) -> bool {
    let subject = subject(header);
    has_any(&subject, EMAIL_WORDS) && are_among(&subject, &[EMAIL_WORDS, ABOUT_AN_EMAIL])
}

pub fn is_of_someone_else(header: &str) -> bool {
    has_any(&words(header), OTHER_PEOPLE)
}

pub fn is_key(header: &str) -> bool {
    let subject = subject(header).concat();
    let has = |word| subject.contains(word);
    subject == "key" || has("key") && (has("ssh") || has("pub")) && !has("private")
}

/// As "Do you have an SSH key?" does.
pub fn asks_yes_or_no(header: &str) -> bool {
    has_any(&words(header), "have")
}

/// A remark counts here, as in "Will you attend (the dinner)?".
pub fn is_status(header: &str) -> bool {
    let subject = subject(&header.replace(BRACKETS, " "));
    has_any(&subject, STATUS_WORDS)
        && are_among(&subject, &[STATUS_WORDS, ABOUT_A_STATUS, REMARK_WORDS])
}

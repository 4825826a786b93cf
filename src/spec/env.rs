//! The parameters that reach the login user's shells, or a script.

use std::collections::BTreeMap;

use super::read;
use crate::crossplane::proto::ResourceSelector;
use crate::crossplane::proto::resource_selector::Match;
use crate::first_boot::MAX_USER_DATA_BYTES;
use crate::problem::{Field, Invalid, Parsed, Reason};

/// Names to which bash or zsh gives a meaning of its own: a value there is ignored, changed or
/// evaluated, or breaks the start-up file.
const SHELL_VARIABLES: &str = "\
    ARGC ARGV0 BASHOPTS BASHPID COLUMNS COMP_WORDBREAKS DIRSTACK EGID EPOCHREALTIME EPOCHSECONDS \
    ERRNO EUID FUNCNAME FUNCNEST GID GROUPS HISTCHARS HISTCMD HISTSIZE IFS KEYBOARD_HACK \
    KEYTIMEOUT LINENO LINES LISTMAX LOGCHECK MAILCHECK MAILPATH MODULE_PATH OPTIND PIPESTATUS \
    PPID PROMPT PROMPT2 PROMPT3 PROMPT4 PROMPT_COMMAND PS0 PS1 PS2 PS3 PS4 RANDOM RPROMPT \
    RPROMPT2 RPS1 RPS2 SAVEHIST SECONDS SHELLOPTS SHLVL SPROMPT SRANDOM TRY_BLOCK_ERROR \
    TRY_BLOCK_INTERRUPT TTYIDLE UID USERNAME WATCH ZLE_RPROMPT_INDENT _ aliases argv builtins \
    cdpath commands dirstack fignore fpath funcfiletrace funcsourcetrace funcstack functions \
    functions_source functrace galiases histchars history historywords jobdirs jobstates \
    jobtexts keymaps mailpath manpath module_path modules nameddirs options parameters patchars \
    path pipestatus prompt psvar reswords saliases signals status termcap terminfo userdirs \
    usergroups watch widgets";
const SHELL_PREFIXES: &[&str] = &["BASH_", "ZSH_EVAL", "ZSH_SUBSHELL", "zsh_", "dis_"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SecretRef<'a> {
    pub name: &'a str,
    pub namespace: Option<&'a str>,
}

impl SecretRef<'_> {
    pub(crate) fn selector(self) -> ResourceSelector {
        ResourceSelector {
            api_version: "v1".into(),
            kind: "Secret".into(),
            r#match: Some(Match::MatchName(self.name.into())),
            namespace: Some(self.namespace.unwrap_or_default().into()),
        }
    }
}

/// Why `name` cannot be exported, if it cannot.
pub fn name_flaw(name: &str) -> Option<&'static str> {
    if name.is_empty()
        || name.starts_with(|first: char| first.is_ascii_digit())
        || !name.chars().all(is_name_letter)
    {
        Some("cannot be a variable's name; use letters, digits and '_', with no digit first")
    } else if SHELL_VARIABLES.split(' ').any(|taken| taken == name)
        || SHELL_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    {
        Some(
            "is a variable that bash or zsh treats specially; choose another name, or set it in bootScript",
        )
    } else {
        None
    }
}

/// As much of `name` as is safe to show: in `KEY=value`, typed as a name, the rest is a secret.
pub fn shown_name(name: &str) -> &str {
    name.split_inclusive(|letter| !is_name_letter(letter))
        .next()
        .unwrap_or_default()
}

fn is_name_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

pub fn too_large(field: &Field) -> Invalid {
    field.refuse(
        Reason::UserDataTooLarge,
        format_args!("is over the {MAX_USER_DATA_BYTES} bytes of user data that EC2 allows; have bootScript download the rest"),
    )
}

/// Text that a script can hold.
pub fn read_script_text<'a>(field: &Field<'a, '_>) -> Parsed<&'a str> {
    match field.text()? {
        text if text.len() > MAX_USER_DATA_BYTES => Err(too_large(field)),
        text if text.contains('\0') => {
            field.invalid("holds a NUL character, which no shell can; remove it")
        }
        text => Ok(text),
    }
}

pub fn read_api_key<'a>(field: &Field<'a, '_>) -> Parsed<&'a str> {
    match read_script_text(field)? {
        key if key.trim() == key => Ok(key),
        _ => field.invalid(
            "starts or ends with a space or a line break; write the key on one line, or after `|-`",
        ),
    }
}

pub fn read_map<'a>(field: &Field<'a, '_>) -> Parsed<BTreeMap<&'a str, &'a str>> {
    let variables = field.entries(|name, value| {
        let variable = field.child(shown_name(name), value);
        let value = read_script_text(&variable);
        match name_flaw(name) {
            Some(flaw) => variable.invalid(flaw),
            None if name == "PATH" && value.is_ok_and(|path| path.contains('$')) => variable.invalid(
                "would be exported literally, and no command would be found; give the whole path, or extend it in bootScript",
            ),
            None => value,
        }
    })?;
    let sizes = (variables.iter()).flat_map(|(name, value)| [name.len(), value.len()]);
    let size: usize = sizes.sum();
    if size > MAX_USER_DATA_BYTES {
        return Err(too_large(field));
    }
    Ok(variables)
}

pub fn read_secret_ref<'a>(field: &Field<'a, '_>) -> Parsed<SecretRef<'a>> {
    field.map_or_absent()?;
    let [name, namespace] = ["name", "namespace"].map(|key| match field.get(key) {
        part if part.value.is_null() || part.value.text() == Some("") => Ok(None),
        part => read::object_name(&part).map(Some),
    });
    let missing =
        || (field.get("name")).refuse(Reason::MissingField, "is required; name the Secret");
    let (name, namespace) = (name?.ok_or_else(missing)?, namespace?);
    Ok(SecretRef { name, namespace })
}

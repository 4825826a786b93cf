//! What a box serves on port 443: a login page, and behind it the terminal and perhaps the editor.
//!
//! `docs/architecture.md` shows how its pieces fit together.

use shlex::QuoteError;

use super::part::part;
use super::quote::word_with_no_header;

/// Where tmux keeps the terminal's session.
pub const TERMINAL_SOCKET: &str = "/run/upbox/ubuntu/tmux";

/// The release of code-server. `docs/releasing.md` says how to take another.
const VERSION: &str = "4.114.0";
const RELEASES: &str = "https://github.com/coder/code-server/releases/download";
const SHA256_AMD64: &str = "97e4e828e2252ec261b6cb427eb6f1cd16196aea4ca346d6d2d1a34c9c246d86";
const SHA256_ARM64: &str = "ea917040a25881503ad314700b946f76b3bce9110c350b1f1cbbba6b8433ad47";

#[derive(Clone, Copy)]
pub struct Editor<'a> {
    /// The URL of a folder that has the release's files, with no `/` at its end.
    pub mirror: Option<&'a str>,
}

/// Sets the variables that [`install`] reads. `host` is the name for the certificate.
pub(super) fn variables(host: Option<&str>, editor: Option<Editor>) -> Result<String, QuoteError> {
    let mut lines = format!(
        "certified_name={}\n",
        word_with_no_header(host.unwrap_or_default())?
    );
    if let Some(Editor { mirror }) = editor {
        let folder = mirror.map_or_else(|| format!("{RELEASES}/v{VERSION}"), String::from);
        let release = word_with_no_header(&format!("{folder}/code-server-{VERSION}"))?;
        lines.push_str(&format!(
            "editor_release={release}\neditor_amd64={SHA256_AMD64}\neditor_arm64={SHA256_ARM64}\n"
        ));
    }
    Ok(lines)
}

pub(super) fn install(has_editor: bool) -> String {
    let terminal = part!(
        "terminal.sh",
        "terminal_service.sh",
        "../full/public_ip.sh",
        "login.sh",
        "tmux.conf",
        "head.html",
        "login.html",
        "terminal.html",
        "caddy.jsonc"
    );
    let editor = has_editor.then(|| part!("editor.sh", "editor_service.sh", "home.html"));
    // Last, as the service reads the pages when it starts.
    let start = "systemctl enable --now upbox-terminal\n";
    [terminal, editor.unwrap_or_default(), start].concat()
}

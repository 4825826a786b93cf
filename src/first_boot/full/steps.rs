//! What the script does with its variables. The text depends only on which steps a box needs.

use std::sync::{LazyLock, OnceLock};

use enum_map::{Enum, EnumMap};

use crate::first_boot::part::{in_z85, part};
use crate::first_boot::web;

#[derive(Clone, Copy, Enum)]
pub struct Steps {
    pub sets_password: bool,
    pub web: Web,
    pub boot_script: BootScript,
    pub awaits_address: bool,
}

#[derive(Clone, Copy, PartialEq, Enum)]
pub enum Web {
    None,
    Terminal,
    TerminalAndEditor,
}

#[derive(Clone, Copy, PartialEq, Enum)]
pub enum BootScript {
    None,
    AtOnce,
    AfterSync,
}

/// The shell function `save_variables`, which `sync` runs too.
pub fn save_variables() -> &'static str {
    part!("save_variables.sh")
}

/// The shell functions `save_trainer_keys` and `prepare_system`, likewise.
pub fn prepare_system() -> &'static str {
    part!("prepare_system.sh")
}

pub fn install_boot_script() -> &'static str {
    part!("boot_script.sh", "boot_script_service.sh", "public_ip.sh")
}

impl Steps {
    /// Made once for each combination, as every call needs it.
    #[expect(clippy::indexing_slicing, reason = "an EnumMap has every key")]
    pub fn text(self) -> &'static str {
        static TEXTS: LazyLock<EnumMap<Steps, OnceLock<String>>> = LazyLock::new(EnumMap::default);
        TEXTS[self].get_or_init(|| {
            let plain = self.in_plain_text();
            // In plain text, the pages and services for a browser would leave the trainer's script no room.
            let packed = (self.web != Web::None).then(|| in_z85(&plain)).flatten();
            packed.map_or(plain, |it| format!("eval \"{it}\"\n"))
        })
    }

    fn in_plain_text(self) -> String {
        let mut text = [save_variables(), prepare_system(), part!("access.sh")].concat();
        text.extend(self.sets_password.then(|| part!("password.sh")));
        text.push_str("systemctl try-reload-or-restart ssh\n");
        if self.web != Web::None {
            text.push_str(&web::install(self.web == Web::TerminalAndEditor));
        }
        let start = match self.boot_script {
            BootScript::None => return text,
            BootScript::AtOnce => part!("start_boot_script.sh"),
            BootScript::AfterSync => part!("await_sync.sh"),
        };
        text.push_str(install_boot_script());
        text.extend(self.awaits_address.then(|| part!("await_address.sh")));
        text + start
    }
}

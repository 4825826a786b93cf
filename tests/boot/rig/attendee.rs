//! What an attendee does in a browser.

use testkit::programs::run;
use testkit::provider::text;

use super::Lab;
use super::browser::{Browser, CTRL};

pub const PROMPT: &str = "ubuntu@box:~$";

/// ttyd draws on a canvas, so the text is read from its terminal's buffer.
const SCREEN: &str = "const term = frames[0]?.term, lines = term?.buffer.active;
    return Array.from({length: term?.rows ?? 0}, (_, it) => lines.getLine(lines.viewportY + it).translateToString(true).trimEnd()).join('\\n')";

impl Browser {
    /// The URL and the password on the first card.
    pub fn read_card(&self, lab: &mut Lab) -> [String; 2] {
        lab.save();
        let print = "function-upbox access boxes.yaml --format html > cards.html";
        run(&mut lab.trainer.shell(print));
        self.open(&format!("file://{}/cards.html", lab.trainer.home.display()));
        self.screenshot("cards.png");
        let card = self.evaluate("return document.querySelector('article').innerText");
        let after = |label| text(&card).lines().skip_while(|it| *it != label).nth(1);
        ["Browser", "Password"].map(|it| after(it).unwrap().into())
    }

    #[track_caller]
    pub fn log_in(&self, url: &str, password: &str) {
        self.open(url);
        self.click_on("//input[@type='password']");
        self.type_line(password);
    }

    /// From the page that follows the login.
    pub fn open_in_editor(&self, file: &str) {
        self.move_to_new_tab(|| self.click_on("//a[.='Editor']"));
        self.click_on(&format!("//*[@role='treeitem']//span[.='{file}']"));
    }

    pub fn open_editors_terminal(&self) {
        // A file that is still opening would take the focus, and the same keys close a terminal that has it.
        self.click_on("//*[@class='view-line']");
        self.press_together(&[CTRL, '`']);
        self.wait_until(
            "return document.querySelector('.xterm-rows')?.innerText ?? ''",
            " ",
        );
        self.click_on("//*[@class='xterm-screen']");
    }

    /// Waits until the terminal shows `wanted`, and returns all that it shows.
    #[track_caller]
    pub fn wait_in_terminal(&self, wanted: &str) -> String {
        self.wait_until(SCREEN, wanted)
    }
}

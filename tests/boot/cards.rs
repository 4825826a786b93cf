//! The cards as a browser prints them.

use std::fs;
use std::io::Cursor;

use pretty_assertions::assert_eq;
use serde_json::json;
use testkit::crossplane::Scene;
use testkit::provider::Version;

use crate::rig::Lab;
use crate::rig::browser::{Brand, Browser};

const A4: [f64; 2] = [21.0, 29.7];
const US_LETTER: [f64; 2] = [21.59, 27.94];

fn pages(pdf: &[u8]) -> usize {
    String::from_utf8_lossy(pdf)
        .matches("/Type /Page\n")
        .count()
}

/// What a camera reads in a screenshot.
fn scanned(screenshot: &[u8]) -> Vec<String> {
    let mut reader = png::Decoder::new(Cursor::new(screenshot))
        .read_info()
        .unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    let red = |x, y| bytes[y * frame.line_size + x * frame.color_type.samples()];
    let mut image = rqrr::PreparedImage::prepare_from_greyscale(
        frame.width as usize,
        frame.height as usize,
        red,
    );
    (image.detect_grids().iter())
        .map(|it| it.decode().unwrap().1)
        .collect()
}

#[test]
#[ignore = "needs a browser: run scripts/boot"]
fn eight_full_cards_fit_a_sheet_and_each_code_is_its_url() {
    let scene = Scene::set(16).with_password().with_dns(Version::V2).with(json!({
        "webEditor": true,
        "schedule": {"timeZone": "Europe/Berlin", "start": "00:00", "stop": "24:00", "days": "Mon-Sun"},
        "expiresAt": "2030-01-04T18:00:00Z",
        "openPorts": [8080],
        "users": {"user-01": {"displayName": "User Number One"}},
    }));
    let mut lab = Lab::new("cards", scene);
    let browser = Browser::start(Brand::Chromium, &lab.trainer.home);
    let [url, _] = browser.read_card(&mut lab);
    for (name, paper) in [("a4.pdf", A4), ("letter.pdf", US_LETTER)] {
        let pdf = browser.print(paper);
        fs::write(lab.trainer.home.join(name), &pdf).unwrap();
        assert_eq!(pages(&pdf), 2, "{name}");
    }
    browser.evaluate("document.body.style.zoom = 3");
    assert_eq!(scanned(&browser.screenshot("card.png"))[0], url);
}

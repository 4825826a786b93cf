//! What a large class costs the function.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;

use super::say;
use crate::class::{Site, all_ready};
use crate::plane::install::FUNCTION_PORT;
use crate::programs::Process;
use crate::provider::Kind;

pub fn measure_a_class_of(size: usize, site: Site, function: &Process) {
    let class = site.class("large");
    site.create_network("large");
    let start = Instant::now();
    class.apply(size, json!({}));
    let status = || {
        thread::sleep(Duration::from_secs(1));
        class.status()
    };
    let limit = Duration::from_secs(30 * 60);
    site.plane
        .wait_within(limit, "the class is ready", status, |it| {
            all_ready(it, size)
        });
    say(&format!(
        "{size} boxes ready in {:.0?}; the function: {} calls, {:.2?} of CPU, {} KiB at the peak",
        start.elapsed(),
        site.plane.calls(FUNCTION_PORT),
        function.cpu_time(),
        function.peak_memory_kib(),
    ));
    let cloud = site.plane.provider.ec2();
    assert_eq!(
        cloud
            .all(Kind::Instance)
            .filter(|it| it.address.is_some())
            .count(),
        size
    );
}

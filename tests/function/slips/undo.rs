//! With nothing set, no disk goes before its time, and an undo in time gives the same one back.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use pretty_assertions::assert_eq;
use serde_json::json;
use testkit::crossplane::{Disk, DiskId};

use super::trainer::Trainer;

const KEEP_FOR: SignedDuration = SignedDuration::from_hours(72);
const STEPS: usize = 8;

struct Game {
    trainer: Trainer,
    disks: BTreeMap<DiskId, Disk>,
    seen: Vec<String>,
}

impl Game {
    /// Compares the disks with those of the last look.
    fn check(&mut self) {
        let class = &self.trainer.class;
        let (now, disks) = (class.scene.now, class.disks());
        for (id, before) in &self.disks {
            match (before.delete_at, disks.get(id).map(|it| it.delete_at)) {
                (Some(time), None) if time <= now => self.seen.push("deletion".into()),
                (_, None) => panic!("{id:?} is gone at {now}: {before:?}"),
                (None, Some(Some(time))) => {
                    assert!(time >= now + KEEP_FOR, "{id:?} goes at {time}")
                }
                (Some(old), Some(Some(new))) => assert!(new >= old, "{id:?} goes sooner"),
                (_, Some(None)) => {}
            }
        }
        for live in class.boxes.values() {
            assert_eq!(live.provider.terraform.ec2.faults, [].into());
        }
        self.disks = disks;
    }

    /// Each controller may or may not get its turn, so that the next edit finds work half done.
    fn run_some_controllers(&mut self) {
        for _ in 0..self.trainer.rng.u8(..8) {
            let Trainer { class, rng, .. } = &mut self.trainer;
            if rng.bool() {
                class.reconcile();
            }
            self.check();
            let Trainer { class, rng, .. } = &mut self.trainer;
            for live in class.boxes.values_mut() {
                live.reconcile();
                live.step(|_| rng.u8(..4) > 0);
            }
            self.check();
        }
    }

    fn wait(&mut self, minutes: i64) {
        self.trainer.class.wait(minutes);
        self.check();
    }

    fn edit_and_undo(&mut self) {
        self.wait(0);
        let (before, disks) = (self.trainer.file(), self.trainer.class.disks_in_use());
        let (edit, file) = self.trainer.next_file();
        self.trainer.apply(file);
        self.run_some_controllers();
        if self.trainer.rng.bool() {
            self.wait(0);
            let minutes = self.trainer.rng.i64(0..KEEP_FOR.as_mins());
            self.wait(minutes);
        }
        if self.trainer.class.disks_in_use() != disks {
            self.seen.push(format!("undo of {edit}"));
        }
        self.trainer.apply(before);
        self.wait(0);
        let mut after = self.trainer.class.disks_in_use();
        after.retain(|user, _| disks.contains_key(user));
        assert_eq!(after, disks, "after the undo of {edit}");
    }
}

#[test]
fn no_disk_goes_before_its_time_and_an_undo_gives_the_same_one_back() {
    let expected = [
        "deletion",
        "undo of class-wide reset",
        "undo of respelt name",
        "undo of last month's file",
        "undo of stale copy",
        "undo of past expiry",
    ];
    testkit::for_each_seed(12, &expected, |seed| {
        let trainer = Trainer::new(seed, None, json!({}));
        let mut game = Game {
            disks: trainer.class.disks(),
            trainer,
            seen: Vec::new(),
        };
        for _ in 0..STEPS {
            if game.trainer.rng.bool() {
                game.edit_and_undo();
                continue;
            }
            let (_, file) = game.trainer.next_file();
            game.trainer.apply(file);
            game.run_some_controllers();
            let minutes = game
                .trainer
                .rng
                .choice([None, None, Some(40 * 60), Some(80 * 60)]);
            minutes.flatten().into_iter().for_each(|it| game.wait(it));
        }
        game.seen
    });
}

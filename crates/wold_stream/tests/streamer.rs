//! The streamer's invariants, against a backend that the test drives.

use std::collections::BTreeSet;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wold_stream::{Backend, Request, StreamSettings, Streamer};

#[derive(Default)]
struct Disk {
    loading: Vec<u8>,
    resident: BTreeSet<u8>,
    used: BTreeSet<u8>,
    starts: usize,
}

impl Backend<u8> for Disk {
    fn start(&mut self, key: u8) {
        assert!(!self.loading.contains(&key) && !self.resident.contains(&key));
        self.loading.push(key);
        self.starts += 1;
    }

    fn unload(&mut self, key: u8) {
        assert!(!self.used.contains(&key), "{key} was in use");
        assert!(self.resident.remove(&key));
    }

    fn in_use(&self, key: u8) -> bool {
        self.used.contains(&key)
    }
}

impl Disk {
    fn finish_all(&mut self, streamer: &mut Streamer<u8>) {
        for key in self.loading.drain(..) {
            self.resident.insert(key);
            streamer.loaded(key);
        }
    }
}

fn cost(key: u8) -> u64 {
    10 + u64::from(key % 3)
}

fn requests(keys: &[u8]) -> Vec<Request<u8>> {
    keys.iter().map(|&key| Request { key, bytes: cost(key) }).collect()
}

#[test]
fn the_most_urgent_that_fit_are_loaded_in_order() {
    let (mut streamer, mut disk) = (Streamer::new(StreamSettings::new(35)), Disk::default());
    streamer.update(Duration::ZERO, &requests(&[9, 3, 6, 0]), &mut disk);
    assert_eq!(disk.loading, [9, 3, 6]);
}

#[test]
fn pacing_to_and_fro_reloads_nothing() {
    let (mut streamer, mut disk) = (Streamer::new(StreamSettings::new(100)), Disk::default());
    for second in 0..60 {
        streamer.update(Duration::from_secs(second), &requests(&[second as u8 % 2]), &mut disk);
        disk.finish_all(&mut streamer);
    }
    assert_eq!(disk.starts, 2);
}

#[test]
fn failures_back_off_and_only_the_first_is_worth_logging() {
    let (mut streamer, mut disk) = (Streamer::new(StreamSettings::new(100)), Disk::default());
    let mut attempts = Vec::new();
    for second in 0..16 {
        let now = Duration::from_secs(second);
        streamer.update(now, &requests(&[1]), &mut disk);
        if let Some(key) = disk.loading.pop() {
            attempts.push((second, streamer.failed(key, now)));
        }
    }
    assert_eq!(attempts, [(0, true), (1, false), (3, false), (7, false), (15, false)]);
    assert_eq!(streamer.missing(), 0);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn slow_failing_and_reordered_reads_break_no_invariant(
        budget in 12_u64..120,
        frames in prop::collection::vec(
            (Just((0..16).collect::<Vec<u8>>()).prop_shuffle(), 0_usize..16, any::<u8>()), 1..80),
    ) {
        let (mut streamer, mut disk) = (Streamer::new(StreamSettings::new(budget)), Disk::default());
        let mut now = Duration::ZERO;
        for (order, count, luck) in &frames {
            now += Duration::from_millis(500);
            streamer.update(now, &requests(&order[..*count]), &mut disk);
            let held: u64 = disk.loading.iter().chain(&disk.resident).map(|&key| cost(key)).sum();
            prop_assert_eq!(held, streamer.held_bytes());
            prop_assert!(held <= budget);
            if !disk.loading.is_empty() {
                let key = disk.loading.remove(usize::from(*luck) % disk.loading.len());
                if luck % 5 == 0 {
                    streamer.failed(key, now);
                } else {
                    disk.resident.insert(key);
                    streamer.loaded(key);
                }
            }
            disk.used = disk.resident.iter().copied().filter(|key| key % 4 == luck % 4).collect();
        }

        disk.used.clear();
        for wanted in [&[7][..], &[]] {
            for _ in 0..3 {
                now += Duration::from_secs(100);
                streamer.update(now, &requests(wanted), &mut disk);
                disk.finish_all(&mut streamer);
            }
            prop_assert_eq!(&disk.resident.iter().copied().collect::<Vec<_>>(), wanted);
        }
        prop_assert_eq!(streamer.held_bytes(), 0);
    }
}

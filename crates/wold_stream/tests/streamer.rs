//! The streamer's invariants, against a backend that the test drives.

use std::collections::BTreeSet;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wold_stream::{Backend, Cost, Limits, Pool, Request, Residency, Streamer};

/// Keys below 10 are textures. Each of 10 to 19 is a mesh that needs one, and the rest need nothing.
fn cost(key: u8) -> Cost<u8> {
    Cost {
        pool: if key < 10 { Pool::TEXTURES } else { Pool::MESHES },
        bytes: 10 + u64::from(key % 3),
        needs: if (10..20).contains(&key) { vec![key % 5] } else { Vec::new() },
    }
}

/// A backend that records what it is told, and asserts that it comes in a valid order.
#[derive(Default)]
struct Disk {
    loading: Vec<u8>,
    cancelled: Vec<u8>,
    loaded: BTreeSet<u8>,
    resident: BTreeSet<u8>,
    /// The resources that the test has acquired.
    used: BTreeSet<u8>,
    starts: usize,
}

impl Backend<u8> for Disk {
    fn start(&mut self, key: u8) {
        assert!(
            !self.loading.contains(&key)
                && !self.loaded.contains(&key)
                && !self.resident.contains(&key)
        );
        self.loading.push(key);
        self.starts += 1;
    }

    fn cancel(&mut self, key: u8) {
        self.cancelled.push(key);
    }

    fn create(&mut self, key: u8, _: u64) -> bool {
        assert!(
            cost(key).needs.iter().all(|need| self.resident.contains(need)),
            "{key} came too soon"
        );
        assert!(self.loaded.remove(&key));
        self.resident.insert(key)
    }

    fn unload(&mut self, key: u8) {
        assert!(!self.used.contains(&key), "{key} was in use");
        assert!(
            self.resident.iter().all(|&other| !cost(other).needs.contains(&key)),
            "{key} was needed"
        );
        assert!(self.resident.remove(&key) || self.loaded.remove(&key));
    }
}

/// A streamer with its backend and its clock.
struct Rig {
    streamer: Streamer<u8>,
    disk: Disk,
    now: Duration,
}

impl Rig {
    fn new(soft: u64, hard: u64) -> Self {
        let mut streamer = Streamer::default();
        for pool in [Pool::MESHES, Pool::TEXTURES] {
            streamer.set_limits(pool, Limits { soft, hard });
        }
        Self { streamer, disk: Disk::default(), now: Duration::ZERO }
    }

    /// A second passes in which `keys` are wanted, with what they need.
    fn want(&mut self, keys: &[u8], is_optional: bool) {
        let keys = keys.iter().flat_map(|&key| cost(key).needs.into_iter().chain([key]));
        self.streamer.want(keys.map(|key| Request { key, is_optional }).collect(), cost);
        self.streamer.update(self.now, &mut self.disk);
        self.now += Duration::from_secs(1);
    }

    /// Wants `keys` for three frames in which every load succeeds. Returns what is then resident.
    fn settle(&mut self, keys: &[u8], is_optional: bool) -> Vec<u8> {
        for _ in 0..3 {
            for key in self.disk.loading.drain(..) {
                self.disk.loaded.insert(key);
                self.streamer.loaded(key);
            }
            self.want(keys, is_optional);
        }
        self.disk.resident.iter().copied().collect()
    }
}

#[test]
fn the_most_urgent_that_fit_are_loaded_in_order() {
    let mut rig = Rig::new(35, 35);
    rig.want(&[9, 3, 6, 0], false);
    assert_eq!(rig.disk.loading, [9, 3, 6]);
    assert_eq!(rig.streamer.residency(0), Residency::NoRoom);
}

#[test]
fn pacing_to_and_fro_reloads_nothing_and_what_is_left_expires() {
    let mut rig = Rig::new(100, 100);
    for turn in 0..20 {
        rig.settle(&[turn % 2], false);
    }
    assert_eq!(rig.disk.starts, 2);
    rig.streamer.keep_unused = Duration::from_secs(7);
    assert_eq!(rig.settle(&[1], false), [0, 1]);
    assert_eq!(rig.settle(&[1], false), [1]);
}

#[test]
fn the_soft_limit_stops_precaching_and_evicts_the_longest_unused() {
    let mut rig = Rig::new(20, 40);
    assert_eq!(rig.settle(&[0, 3, 6], true), [0, 3]);
    assert_eq!(rig.settle(&[3], false), [0, 3]);
    assert_eq!(rig.settle(&[6], false), [3, 6]);
    assert_eq!(rig.settle(&[0, 3, 6, 9], false), [0, 3, 6, 9]);
}

#[test]
fn an_unused_mesh_goes_to_free_its_texture() {
    let mut rig = Rig::new(15, 15);
    assert_eq!(rig.settle(&[10], false), [0, 10]);
    assert_eq!(rig.settle(&[3], false), [3]);
}

#[test]
fn a_load_is_cancelled_only_when_it_is_in_the_way_and_counts_until_it_ends() {
    let mut rig = Rig::new(15, 15);
    rig.want(&[0], false);
    rig.want(&[], false);
    assert_eq!(rig.disk.cancelled, []);
    rig.want(&[3], false);
    assert_eq!(rig.disk.cancelled, [0]);
    assert_eq!(rig.disk.loading, [0]);
    rig.streamer.cancelled(rig.disk.loading.remove(0));
    assert_eq!(rig.settle(&[3], false), [3]);
}

#[test]
fn failures_back_off_and_only_the_first_is_worth_logging() {
    let mut rig = Rig::new(100, 100);
    let mut attempts = Vec::new();
    for second in 0..16 {
        rig.want(&[11], false);
        if rig.disk.loading.contains(&1) {
            rig.disk.loading.retain(|&key| key != 1);
            attempts.push((second, rig.streamer.failed(1, Duration::from_secs(second))));
        }
    }
    assert_eq!(attempts, [(0, true), (1, false), (3, false), (7, false), (15, false)]);
    assert_eq!(rig.streamer.missing(), 0);
    assert_eq!(rig.streamer.residency(11), Residency::Failed);
    rig.now *= 2;
    assert_eq!(rig.settle(&[11], false), [1, 11]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn slow_failing_and_reordered_reads_break_no_invariant(
        hard in 12_u64..120,
        frames in prop::collection::vec(
            (Just((0..24).collect::<Vec<u8>>()).prop_shuffle(), 0_usize..16, any::<u8>()),
            1..80,
        ),
    ) {
        let mut rig = Rig::new(hard * 3 / 4, hard);
        for (order, count, luck) in &frames {
            rig.want(&order[..*count], luck % 7 == 0);
            let Rig { streamer, disk, now } = &mut rig;

            // The streamer counts just what the backend holds, and that is within the limit.
            for pool in [Pool::MESHES, Pool::TEXTURES] {
                let keys = disk.loading.iter().chain(&disk.loaded).chain(&disk.resident);
                let costs = keys.map(|&key| cost(key)).filter(|cost| cost.pool == pool);
                let held: u64 = costs.map(|cost| cost.bytes).sum();
                prop_assert_eq!(held, streamer.held_bytes(pool));
                prop_assert!(held <= hard);
            }

            // Half of the loads end, in any order and in any way.
            for _ in 0..disk.loading.len().div_ceil(2) {
                let key = disk.loading.remove(usize::from(*luck) % disk.loading.len());
                match (key ^ luck) % 5 {
                    0 => _ = streamer.failed(key, *now),
                    1 if disk.cancelled.contains(&key) => streamer.cancelled(key),
                    _ => {
                        disk.loaded.insert(key);
                        streamer.loaded(key);
                    }
                }
            }

            // The owner holds another quarter of what is resident.
            for &key in &disk.used {
                streamer.release(key);
            }
            disk.used = disk.resident.iter().copied().filter(|key| key % 4 == luck % 4).collect();
            for &key in &disk.used {
                streamer.acquire(key);
            }
        }

        // Given time, just what is wanted is resident, and in the end nothing is left.
        for key in std::mem::take(&mut rig.disk.used) {
            rig.streamer.release(key);
        }
        for (wanted, resident) in [(&[17][..], &[2, 17][..]), (&[], &[])] {
            for _ in 0..2 {
                rig.now += Duration::from_secs(100);
                rig.settle(wanted, false);
            }
            prop_assert_eq!(rig.settle(wanted, false), resident);
        }
        prop_assert_eq!(rig.streamer.usage().count(), 0);
    }
}

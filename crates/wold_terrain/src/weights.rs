//! The four materials that matter most at a sample.

/// The most materials in a world.
pub const MAX_MATERIALS: usize = 32;

/// Four material indices and their shares, in 32 bits.
///
/// From the lowest bit: four indices of 5 bits, the most significant material first; then the
/// shares of the last three, 4 bits each, in 31sts. The first material has what is left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Weights(pub u32);

impl Weights {
    /// What the four stored shares add up to.
    const WHOLE: u32 = 31;
    const INDEX_BITS: usize = 5;
    const INDEX_MASK: i32 = (1 << Self::INDEX_BITS) - 1;
    /// The largest share that four bits hold, and so also their mask.
    const MAX_SHARE: i32 = 15;

    /// The lowest bit of the share of the material at `rank`, from 1 to 3.
    #[inline]
    const fn share_shift(rank: usize) -> usize {
        4 * Self::INDEX_BITS + 4 * (rank - 1)
    }

    /// Packs four `weight << 5 | index` entries, the heaviest first. Weights have any scale.
    #[inline]
    pub(crate) fn from_ranked(ranked: [i32; 4]) -> Self {
        let weight = |rank: usize| (ranked[rank] >> Self::INDEX_BITS) as f32;
        let scale = Self::WHOLE as f32 / (weight(0) + weight(1) + weight(2) + weight(3)).max(1.0);
        let mut bits = ranked[0] & Self::INDEX_MASK;
        for (rank, entry) in ranked.iter().enumerate().skip(1) {
            let share = round_small(weight(rank) * scale).min(Self::MAX_SHARE);
            let index = if share > 0 { entry & Self::INDEX_MASK } else { 0 };
            bits |= index << (Self::INDEX_BITS * rank) | share << Self::share_shift(rank);
        }
        Self(bits as u32)
    }

    /// These weights with `material` painted over them, at an opacity of `cover` from 0 to 1.
    #[must_use]
    #[inline]
    pub fn covered(self, material: usize, cover: f32) -> Self {
        // With the weight in the high bits, entries sort by weight.
        let entry = |index: usize, share: f32| {
            round_small(share * 4096.0) << Self::INDEX_BITS | index as i32
        };
        let mut entries = [0; 5];
        let mut painted_share = cover;
        for (slot, (index, share)) in entries.iter_mut().zip(self.shares()) {
            if index == material {
                painted_share += share * (1.0 - cover);
            } else {
                *slot = entry(index, share * (1.0 - cover));
            }
        }
        entries[4] = entry(material, painted_share);
        entries.sort_unstable();
        let [_dropped, fourth, third, second, first] = entries;
        Self::from_ranked([first, second, third, fourth])
    }

    /// Each material's index and share. The shares add up to 1; unused places have share 0.
    #[inline]
    pub fn shares(self) -> [(usize, f32); 4] {
        let stored = |rank: usize| self.0 >> Self::share_shift(rank) & Self::MAX_SHARE as u32;
        let first = Self::WHOLE.saturating_sub(stored(1) + stored(2) + stored(3));
        let shares = [first, stored(1), stored(2), stored(3)];
        std::array::from_fn(|rank| {
            let index = self.0 >> (Self::INDEX_BITS * rank) & Self::INDEX_MASK as u32;
            (index as usize, shares[rank] as f32 / Self::WHOLE as f32)
        })
    }
}

/// Rounds a number from 0 to 2²² by pushing its fraction out of the mantissa, which, unlike a
/// saturating cast, vectorises.
#[inline]
pub(crate) fn round_small(value: f32) -> i32 {
    ((value + 8_388_608.0).to_bits() & 0x7f_ffff) as i32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_keep_their_proportions_and_add_up_to_one() {
        let weights =
            Weights::from_ranked([1600 << 5 | 31, 900 << 5 | 2, 400 << 5 | 17, 200 << 5 | 4]);
        let in_31sts = weights.shares().map(|(index, share)| (index, (share * 31.0).round()));
        assert_eq!(in_31sts, [(31, 16.0), (2, 9.0), (17, 4.0), (4, 2.0)]);
    }

    #[test]
    fn an_even_pair_does_not_overflow_its_bits() {
        let shares = Weights::from_ranked([500 << 5 | 3, 500 << 5 | 1, 0, 0]).shares();
        assert_eq!(shares, [(3, 16.0 / 31.0), (1, 15.0 / 31.0), (0, 0.0), (0, 0.0)]);
    }
}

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
    const WHOLE: u32 = 31;

    /// Packs four `weight << 5 | index` entries, the heaviest first. Weights have any scale.
    #[inline]
    pub(crate) fn from_ranked(ranked: [i32; 4]) -> Self {
        let weight = |rank: usize| (ranked[rank] >> 5) as f32;
        let scale = Self::WHOLE as f32 / (weight(0) + weight(1) + weight(2) + weight(3)).max(1.0);
        let mut bits = ranked[0] & 31;
        for (rank, entry) in ranked.iter().enumerate().skip(1) {
            let share = round_small(weight(rank) * scale).min(15);
            let index = if share > 0 { entry & 31 } else { 0 };
            bits |= index << (5 * rank) | share << (16 + 4 * rank);
        }
        Self(bits as u32)
    }

    /// The same, with `cover` of it given to a material.
    #[doc(hidden)]
    #[must_use]
    #[inline]
    pub fn covered(self, material: usize, cover: f32) -> Self {
        let entry = |index: usize, share: f32| round_small(share * 4096.0) << 5 | index as i32;
        let (mut entries, mut own) = ([0; 5], cover);
        for (slot, (index, share)) in entries.iter_mut().zip(self.shares()) {
            match index == material {
                true => own += share * (1.0 - cover),
                false => *slot = entry(index, share * (1.0 - cover)),
            }
        }
        entries[4] = entry(material, own);
        entries.sort_unstable();
        Self::from_ranked([entries[4], entries[3], entries[2], entries[1]])
    }

    /// Each material's index and share. The shares add up to 1; unused places have share 0.
    #[inline]
    pub fn shares(self) -> [(usize, f32); 4] {
        let part = |rank: usize| self.0 >> (16 + 4 * rank) & 15;
        let parts =
            [Self::WHOLE.saturating_sub(part(1) + part(2) + part(3)), part(1), part(2), part(3)];
        std::array::from_fn(|rank| {
            ((self.0 >> (5 * rank) & 31) as usize, parts[rank] as f32 / Self::WHOLE as f32)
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

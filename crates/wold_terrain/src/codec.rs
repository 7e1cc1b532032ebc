//! Lossless compression of heights and maps: a predictor, then byte planes, then zstd.

use std::io::{Error, ErrorKind, Result};

use multiversion::multiversion;
use wold_core::{Raster, Rect};

/// Higher levels take several times as long and save under 3% on noise-like residuals.
const ZSTD_LEVEL: i32 = 1;

/// Compresses heights. Each is predicted from the plane through its west, north and north-west
/// neighbours; only as many byte planes are kept as the largest residual needs.
pub fn encode_heights(heights: &Raster<i32>) -> Vec<u8> {
    let base = heights.values()[0];
    let (plane_count, planes) = residual_planes(heights.values(), heights.rect().width(), base);
    let mut bytes = base.to_le_bytes().to_vec();
    bytes.push(plane_count);
    bytes.extend(compress(&planes));
    bytes
}

/// The residuals of the predictor, split into byte planes, the least significant first. Returns
/// the number of planes and their bytes. `base` stands in for the row north of the first.
#[multiversion(targets("x86_64+avx2"))]
fn residual_planes(heights: &[i32], width: usize, base: i32) -> (u8, Vec<u8>) {
    // Zigzag coding makes small residuals of either sign into small unsigned numbers.
    let zigzag = |residual: i32| ((residual << 1) ^ (residual >> 31)) as u32;
    let mut residuals = Vec::with_capacity(heights.len());
    let first_north = vec![base; width];
    let mut north = &first_north[..];
    // The planar predictor is a difference from the north, and then one from the west.
    let mut rises = vec![0; width + 1];
    for row in heights.chunks_exact(width) {
        for ((rise, here), north) in rises[1..].iter_mut().zip(row).zip(north) {
            *rise = here.wrapping_sub(*north);
        }
        let pairs = rises[1..].iter().zip(&rises);
        residuals.extend(pairs.map(|(here, west)| zigzag(here.wrapping_sub(*west))));
        north = row;
    }

    let used_bits = 32 - residuals.iter().fold(1, |all, bits| all | bits).leading_zeros();
    let plane_count = used_bits.div_ceil(8);
    let mut planes = Vec::with_capacity(residuals.len() * plane_count as usize);
    for plane in 0..plane_count {
        planes.extend(residuals.iter().map(|bits| (bits >> (8 * plane)) as u8));
    }
    (plane_count as u8, planes)
}

/// Decompresses the heights over `rect` that [`encode_heights`] compressed.
pub fn decode_heights(bytes: &[u8], rect: Rect) -> Result<Raster<i32>> {
    let Some((&[a, b, c, d, plane_count @ 1..=4], packed)) = bytes.split_first_chunk() else {
        return Err(Error::new(ErrorKind::InvalidData, "the heights have no valid header"));
    };
    let planes = decompress(packed, rect.area() * usize::from(plane_count))?;
    // Put each residual together from its byte planes.
    let mut heights = vec![0_i32; rect.area()];
    for (index, plane) in planes.chunks_exact(rect.area()).enumerate() {
        for (bits, &byte) in heights.iter_mut().zip(plane) {
            *bits |= i32::from(byte) << (8 * index);
        }
    }
    // Undo the zigzag coding, and sum the differences from the west and from the north.
    let mut north = vec![i32::from_le_bytes([a, b, c, d]); rect.width()];
    for row in heights.chunks_exact_mut(rect.width()) {
        let mut rise = 0_i32;
        for (here, north) in row.iter_mut().zip(&mut north) {
            let residual = (*here as u32 >> 1) as i32 ^ -(*here & 1);
            rise = rise.wrapping_add(residual);
            *north = north.wrapping_add(rise);
            *here = *north;
        }
    }
    Ok(Raster::new(rect, heights))
}

/// Compresses a map of `N` channels, each as differences from the row to the north.
#[multiversion(targets("x86_64+avx2"))]
pub fn encode_map<const N: usize>(map: &Raster<[u8; N]>) -> Vec<u8> {
    let texels = map.values();
    let width = map.rect().width();
    let mut planes = vec![0; texels.len() * N];
    for (channel, plane) in planes.chunks_exact_mut(texels.len()).enumerate() {
        for (byte, texel) in plane.iter_mut().zip(texels) {
            *byte = texel[channel];
        }
        // From the south, so that each row is still whole when the one below it needs it.
        let mut rows = plane.rchunks_exact_mut(width).peekable();
        while let Some(row) = rows.next()
            && let Some(north) = rows.peek()
        {
            for (here, north) in row.iter_mut().zip(north.iter()) {
                *here = here.wrapping_sub(*north);
            }
        }
    }
    compress(&planes)
}

/// Decompresses the map over `rect` that [`encode_map`] compressed.
pub fn decode_map<const N: usize>(bytes: &[u8], rect: Rect) -> Result<Raster<[u8; N]>> {
    let mut planes = decompress(bytes, rect.area() * N)?;
    let mut texels = vec![[0; N]; rect.area()];
    for (channel, plane) in planes.chunks_exact_mut(rect.area()).enumerate() {
        let mut north = vec![0_u8; rect.width()];
        for row in plane.chunks_exact_mut(rect.width()) {
            for (here, north) in row.iter_mut().zip(&mut north) {
                *north = north.wrapping_add(*here);
                *here = *north;
            }
        }
        for (texel, byte) in texels.iter_mut().zip(plane) {
            texel[channel] = *byte;
        }
    }
    Ok(Raster::new(rect, texels))
}

/// Compresses bytes with zstd, and no predictor.
pub fn compress(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, ZSTD_LEVEL).expect("compressing in memory cannot fail")
}

/// Decompresses what [`compress`] wrote, refusing anything but exactly `length` bytes.
pub fn decompress(packed: &[u8], length: usize) -> Result<Vec<u8>> {
    let bytes = zstd::bulk::decompress(packed, length)?;
    if bytes.len() != length {
        return Err(Error::new(ErrorKind::InvalidData, "the data has the wrong length"));
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn any_heights_come_back_and_no_cut_decodes(
            values in prop::collection::vec(any::<i32>(), 12), shift in 0..32, width in 1_usize..5,
        ) {
            let rect = Rect::sized([-1, -1], width, 12 / width);
            let heights = Raster::new(rect, values).map(|v| v >> shift);
            let bytes = encode_heights(&heights);
            prop_assert_eq!(decode_heights(&bytes, rect).unwrap(), heights);
            for cut in 0..bytes.len() {
                prop_assert!(decode_heights(&bytes[..cut], rect).is_err());
            }
        }

        #[test]
        fn any_map_comes_back(texels in prop::collection::vec(any::<[u8; 3]>(), 12)) {
            let map = Raster::new(Rect::sized([0, 0], 4, 3), texels);
            prop_assert_eq!(decode_map(&encode_map(&map), map.rect()).unwrap(), map);
        }
    }
}

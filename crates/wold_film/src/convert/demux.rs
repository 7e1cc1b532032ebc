//! Takes the packets out of the IVF and Ogg files that ffmpeg writes.

use std::mem;

/// The whole packets in an IVF file.
pub(super) fn ivf_packets(ivf: &[u8]) -> Vec<&[u8]> {
    const FILE_HEADER_BYTES: usize = 32;

    let mut rest = ivf.get(FILE_HEADER_BYTES..).unwrap_or_default();
    std::iter::from_fn(|| split_off_ivf_packet(&mut rest)).collect()
}

/// Takes the next packet off the front of `bytes`, if it is whole.
fn split_off_ivf_packet<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    /// A 32-bit length, and then a 64-bit timestamp.
    const PACKET_HEADER_BYTES: usize = 12;

    let header = bytes.split_off(..PACKET_HEADER_BYTES)?;
    let length = u32::from_le_bytes(*header.first_chunk()?);
    bytes.split_off(..length as usize)
}

/// One page of an Ogg file, as RFC 3533 lays it out.
pub(super) struct OggPage<'a> {
    pub is_end_of_stream: bool,
    /// The length of each segment in `body`. One below 255 ends a packet.
    segment_lengths: &'a [u8],
    body: &'a [u8],
}

impl<'a> OggPage<'a> {
    /// The capture pattern and the version, which every page starts with.
    pub const START: &'static [u8] = b"OggS\0";
    /// No page is as long as this.
    pub const MAX_BYTES: u64 = 1 << 16;

    /// Takes the next page off the front of `bytes`, if it is whole.
    pub fn split_off(bytes: &mut &'a [u8]) -> Option<Self> {
        const HEADER_BYTES: usize = 27;
        const FLAGS_OFFSET: usize = 5;
        const SEGMENT_COUNT_OFFSET: usize = 26;
        const END_OF_STREAM_FLAG: u8 = 4;

        let header = bytes.split_off(..HEADER_BYTES)?;
        let segment_lengths = bytes.split_off(..usize::from(header[SEGMENT_COUNT_OFFSET]))?;
        let body_length: usize = segment_lengths.iter().copied().map(usize::from).sum();
        Some(Self {
            is_end_of_stream: header[FLAGS_OFFSET] & END_OF_STREAM_FLAG != 0,
            segment_lengths,
            body: bytes.split_off(..body_length)?,
        })
    }
}

/// The whole packets in an Ogg file of one stream.
pub(super) fn ogg_packets(mut ogg: &[u8]) -> Vec<Vec<u8>> {
    let mut packets = Vec::new();
    let mut packet = Vec::new();
    while let Some(mut page) = OggPage::split_off(&mut ogg) {
        for &length in page.segment_lengths {
            let segment = page.body.split_off(..usize::from(length)).unwrap_or_default();
            packet.extend_from_slice(segment);
            if length < u8::MAX {
                packets.push(mem::take(&mut packet));
            }
        }
    }
    packets
}

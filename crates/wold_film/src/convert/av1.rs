//! Reads enough of an AV1 stream to find its keyframes.

// The types of open bitstream unit (OBU) that matter here.
const OBU_SEQUENCE_HEADER: u8 = 1;
const OBU_FRAME_HEADER: u8 = 3;
const OBU_FRAME: u8 = 6;

/// The first four bits of the header of a keyframe that is shown at once: `show_existing_frame` is
/// 0, the two bits of `frame_type` are 0, and `show_frame` is 1.
const SHOWN_KEYFRAME_BITS: u8 = 0b0001;

/// Whether decoding can start at a temporal unit: it has a sequence header, and then a keyframe
/// that is shown at once.
pub(super) fn is_keyframe(mut temporal_unit: &[u8]) -> bool {
    let mut has_sequence_header = false;
    while let Some((obu_type, payload)) = split_off_obu(&mut temporal_unit) {
        match (obu_type, payload) {
            (OBU_SEQUENCE_HEADER, _) => has_sequence_header = true,
            (OBU_FRAME_HEADER | OBU_FRAME, [first_byte, ..]) => {
                return has_sequence_header && first_byte >> 4 == SHOWN_KEYFRAME_BITS;
            }
            _ => {}
        }
    }
    false
}

/// Takes the next OBU off the front of `bytes`, and returns its type and payload.
fn split_off_obu<'a>(bytes: &mut &'a [u8]) -> Option<(u8, &'a [u8])> {
    const EXTENSION_FLAG: u8 = 4;

    let header = *bytes.split_off_first()?;
    let obu_type = header >> 3 & 0xf;
    if header & EXTENSION_FLAG != 0 {
        bytes.split_off_first()?;
    }
    let length = split_off_leb128(bytes)?;
    Some((obu_type, bytes.split_off(..length)?))
}

/// Takes a LEB128 number off the front of `bytes`: seven bits a byte, with the lowest first.
fn split_off_leb128(bytes: &mut &[u8]) -> Option<usize> {
    const MAX_BYTES: usize = 8;
    const CONTINUES: u8 = 0x80;

    let last = bytes.iter().take(MAX_BYTES).position(|byte| byte & CONTINUES == 0)?;
    let digits = bytes.split_off(..=last)?;
    Some(digits.iter().rev().fold(0, |number, digit| number << 7 | usize::from(digit & !CONTINUES)))
}

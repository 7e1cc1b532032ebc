//! Decodes rows of pixels into numbers.

use exr::prelude::f16;

use crate::RawSampleType;

/// The type of a file's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ValueType {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
    /// R·65536 + G·256 + B, which an `f32` holds exactly.
    Rgb,
}

impl ValueType {
    /// The bytes in one channel.
    pub(super) fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 | Self::Rgb => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// The lowest and the highest value, which the ends of `--range` stand for.
    pub(crate) fn limits(self) -> [f64; 2] {
        match self {
            Self::U8 => [0.0, 255.0],
            Self::I8 => [-128.0, 127.0],
            Self::U16 => [0.0, 65_535.0],
            Self::I16 => [-32_768.0, 32_767.0],
            Self::U32 => [0.0, u32::MAX.into()],
            Self::I32 => [i32::MIN.into(), i32::MAX.into()],
            Self::U64 => [0.0, u64::MAX as f64],
            Self::I64 => [i64::MIN as f64, i64::MAX as f64],
            Self::F16 | Self::F32 | Self::F64 => [0.0, 1.0],
            Self::Rgb => [0.0, 16_777_215.0],
        }
    }
}

impl From<RawSampleType> for ValueType {
    fn from(sample: RawSampleType) -> Self {
        match sample {
            RawSampleType::U8 => Self::U8,
            RawSampleType::U16 => Self::U16,
            RawSampleType::I16 => Self::I16,
            RawSampleType::F32 => Self::F32,
        }
    }
}

/// How a row of pixels is laid out, and which of its channels is read.
#[derive(Clone, Copy, Debug)]
pub(super) struct PixelLayout {
    pub(super) value_type: ValueType,
    pub(super) channels: usize,
    pub(super) big_endian: bool,
    /// Whether the last channel is opacity, which is zero where there is no data.
    pub(super) has_alpha: bool,
    /// The channel that is read. [`ValueType::Rgb`] reads the first three.
    pub(super) channel: usize,
}

impl PixelLayout {
    pub(super) fn single_channel(value_type: ValueType, big_endian: bool) -> Self {
        Self { value_type, channels: 1, big_endian, has_alpha: false, channel: 0 }
    }

    /// Reads one channel of a map, or the last if there is no such. In a map, each colour and the
    /// opacity is a channel like any other.
    pub(super) fn for_map_channel(self, channel: usize) -> Self {
        let value_type =
            if self.value_type == ValueType::Rgb { ValueType::U8 } else { self.value_type };
        Self { value_type, has_alpha: false, channel: channel.min(self.channels - 1), ..self }
    }

    /// The bytes in one pixel.
    pub(super) fn stride(&self) -> usize {
        self.value_type.bytes() * self.channels
    }

    /// Decodes one value from each pixel in `bytes`, with NaN for a transparent one.
    pub(super) fn decode(&self, bytes: &[u8], values: &mut [f32]) {
        match self.value_type {
            ValueType::U8 => self.decode_with(bytes, values, |[byte]| byte.into()),
            ValueType::I8 => self.decode_with(bytes, values, |b| i8::from_le_bytes(b).into()),
            ValueType::U16 => self.decode_with(bytes, values, |b| u16::from_le_bytes(b).into()),
            ValueType::I16 => self.decode_with(bytes, values, |b| i16::from_le_bytes(b).into()),
            ValueType::U32 => self.decode_with(bytes, values, |b| u32::from_le_bytes(b) as f32),
            ValueType::I32 => self.decode_with(bytes, values, |b| i32::from_le_bytes(b) as f32),
            ValueType::U64 => self.decode_with(bytes, values, |b| u64::from_le_bytes(b) as f32),
            ValueType::I64 => self.decode_with(bytes, values, |b| i64::from_le_bytes(b) as f32),
            ValueType::F16 => self.decode_with(bytes, values, |b| f16::from_le_bytes(b).to_f32()),
            ValueType::F32 => self.decode_with(bytes, values, f32::from_le_bytes),
            ValueType::F64 => self.decode_with(bytes, values, |b| f64::from_le_bytes(b) as f32),
            ValueType::Rgb => {
                // Red comes first, whatever the file's byte order.
                let unswapped = Self { big_endian: false, ..*self };
                unswapped.decode_with(bytes, values, |[r, g, b]| {
                    u32::from_be_bytes([0, r, g, b]) as f32
                });
            }
        }
        if self.has_alpha {
            for (value, pixel) in values.iter_mut().zip(bytes.chunks_exact(self.stride())) {
                let alpha = &pixel[pixel.len() - self.value_type.bytes()..];
                if alpha.iter().all(|&byte| byte == 0) {
                    *value = f32::NAN;
                }
            }
        }
    }

    /// Gives `convert` the `N` bytes of each pixel's value, in little-endian order.
    fn decode_with<const N: usize>(
        &self,
        bytes: &[u8],
        values: &mut [f32],
        convert: impl Fn([u8; N]) -> f32,
    ) {
        // Values that lie side by side, and need no swapping, take a loop that vectorises.
        if self.stride() == N && !self.big_endian {
            let (packed, _) = bytes.as_chunks::<N>();
            for (value, bytes) in values.iter_mut().zip(packed) {
                *value = convert(*bytes);
            }
            return;
        }
        for (value, pixel) in values.iter_mut().zip(bytes.chunks_exact(self.stride())) {
            *value = convert(std::array::from_fn(|byte| {
                let stored_at = if self.big_endian { N - 1 - byte } else { byte };
                pixel[self.channel * N + stored_at]
            }));
        }
    }
}

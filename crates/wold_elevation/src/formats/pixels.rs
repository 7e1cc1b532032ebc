//! Bytes to numbers.

use exr::prelude::f16;

use crate::Sample;

/// The type of a file's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Number {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    F16,
    F32,
    F64,
    /// R·65536 + G·256 + B, which an `f32` holds exactly.
    Rgb,
}

impl Number {
    /// The bytes in one channel.
    pub(super) fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 | Self::Rgb => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// The values that the ends of `--range` stand for.
    pub(crate) fn limits(self) -> [f64; 2] {
        match self {
            Self::U8 => [0.0, 255.0],
            Self::I8 => [-128.0, 127.0],
            Self::U16 => [0.0, 65_535.0],
            Self::I16 => [-32_768.0, 32_767.0],
            Self::U32 => [0.0, u32::MAX.into()],
            Self::I32 => [i32::MIN.into(), i32::MAX.into()],
            Self::F16 | Self::F32 | Self::F64 => [0.0, 1.0],
            Self::Rgb => [0.0, 16_777_215.0],
        }
    }
}

impl From<Sample> for Number {
    fn from(sample: Sample) -> Self {
        match sample {
            Sample::U8 => Self::U8,
            Sample::U16 => Self::U16,
            Sample::I16 => Self::I16,
            Sample::F32 => Self::F32,
        }
    }
}

/// How a row of pixels is laid out. The height is in the first channel, or the first three.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pixels {
    pub(super) number: Number,
    pub(super) channels: usize,
    pub(super) big_endian: bool,
    /// The last channel is opacity, and where it is zero there is no data.
    pub(super) alpha: bool,
    /// The channel that is read.
    pub(super) first: usize,
}

impl Pixels {
    pub(super) fn plain(number: Number, big_endian: bool) -> Self {
        Self { number, channels: 1, big_endian, alpha: false, first: 0 }
    }

    /// One channel of a map, or its last if it has no such. In a map, opacity is a channel like any other.
    pub(super) fn of_channel(self, channel: Option<usize>) -> Self {
        let number = if self.number == Number::Rgb { Number::U8 } else { self.number };
        channel.map_or(self, |channel| Self {
            number,
            alpha: false,
            first: channel.min(self.channels - 1),
            ..self
        })
    }

    /// The bytes in one pixel.
    pub(super) fn stride(&self) -> usize {
        self.number.bytes() * self.channels
    }

    pub(super) fn decode(&self, bytes: &[u8], values: &mut [f32]) {
        match self.number {
            Number::U8 => self.each(bytes, values, |[byte]| byte.into()),
            Number::I8 => self.each(bytes, values, |b| i8::from_le_bytes(b).into()),
            Number::U16 => self.each(bytes, values, |b| u16::from_le_bytes(b).into()),
            Number::I16 => self.each(bytes, values, |b| i16::from_le_bytes(b).into()),
            Number::U32 => self.each(bytes, values, |b| u32::from_le_bytes(b) as f32),
            Number::I32 => self.each(bytes, values, |b| i32::from_le_bytes(b) as f32),
            Number::F16 => self.each(bytes, values, |b| f16::from_le_bytes(b).to_f32()),
            Number::F32 => self.each(bytes, values, f32::from_le_bytes),
            Number::F64 => self.each(bytes, values, |b| f64::from_le_bytes(b) as f32),
            Number::Rgb => Self { big_endian: false, ..*self }
                .each(bytes, values, |[r, g, b]| u32::from_be_bytes([0, r, g, b]) as f32),
        }
        if self.alpha {
            for (value, pixel) in values.iter_mut().zip(bytes.chunks_exact(self.stride())) {
                if pixel[pixel.len() - self.number.bytes()..].iter().all(|&byte| byte == 0) {
                    *value = f32::NAN;
                }
            }
        }
    }

    fn each<const N: usize>(
        &self,
        bytes: &[u8],
        values: &mut [f32],
        convert: impl Fn([u8; N]) -> f32,
    ) {
        if self.stride() == N && !self.big_endian {
            let packed = bytes.as_chunks::<N>().0;
            return values
                .iter_mut()
                .zip(packed)
                .for_each(|(value, bytes)| *value = convert(*bytes));
        }
        for (value, pixel) in values.iter_mut().zip(bytes.chunks_exact(self.stride())) {
            *value = convert(std::array::from_fn(|i| {
                pixel[self.first * N + if self.big_endian { N - 1 - i } else { i }]
            }));
        }
    }
}

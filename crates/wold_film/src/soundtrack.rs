//! Decodes Vorbis from any sample, a packet at a time.

use std::sync::Arc;

use lewton::audio::{PreviousWindowRight, get_decoded_sample_count, read_audio_packet_generic};
use lewton::header::{IdentHeader, SetupHeader, read_header_ident, read_header_setup};

use crate::SAMPLE_RATE;

/// A film's mono Vorbis sound, still compressed.
pub(crate) struct Soundtrack {
    ident: IdentHeader,
    setup: SetupHeader,
    packets: Vec<Box<[u8]>>,
    /// How many samples there are up to the end of each packet.
    ends: Vec<u64>,
}

impl Soundtrack {
    /// Reads Vorbis's three headers and the packets after them. They must be at [`SAMPLE_RATE`],
    /// and mono or with the same sound in two channels.
    pub fn new(stream: &[&[u8]]) -> Option<Self> {
        let [ident, _comments, setup, packets @ ..] = stream else { return None };
        let ident = read_header_ident(ident).ok()?;
        if !matches!(ident.audio_channels, 1 | 2) || ident.audio_sample_rate != SAMPLE_RATE {
            return None;
        }
        let block_sizes = (ident.blocksize_0, ident.blocksize_1);
        let setup = read_header_setup(setup, ident.audio_channels, block_sizes).ok()?;
        // The first packet gives no samples: it only overlaps the second.
        let mut ends = vec![0];
        for packet in packets.get(1..)? {
            let samples = get_decoded_sample_count(&ident, &setup, packet).ok()?;
            ends.push(ends[ends.len() - 1] + samples as u64);
        }
        let packets = packets.iter().map(|&packet| packet.into()).collect();
        Some(Self { ident, setup, packets, ends })
    }

    /// The index of the packet that gives a sample, if the sound lasts that long.
    pub fn packet_for(&self, sample: u64) -> Option<usize> {
        let packet = self.ends.partition_point(|&end| end <= sample);
        (packet < self.ends.len()).then_some(packet)
    }
}

/// Reads a soundtrack, holding one packet's samples.
pub(crate) struct SoundDecoder {
    track: Arc<Soundtrack>,
    /// The end of the last decoded packet, which the next one overlaps.
    overlap: PreviousWindowRight,
    /// The index of the packet that `samples` came from.
    packet: Option<usize>,
    samples: Vec<f32>,
}

impl SoundDecoder {
    pub fn new(track: Arc<Soundtrack>) -> Self {
        Self { track, overlap: PreviousWindowRight::new(), packet: None, samples: Vec::new() }
    }

    /// Fills `out` from sample `from` on, with silence where the sound has ended.
    pub fn read(&mut self, mut from: u64, mut out: &mut [f32]) {
        while !out.is_empty()
            && let Some(packet) = self.track.packet_for(from)
        {
            self.load(packet);
            let packet_start = self.track.ends[packet - 1];
            let rest = &self.samples[(from - packet_start) as usize..];
            let count = rest.len().min(out.len());
            out[..count].copy_from_slice(&rest[..count]);
            out = &mut out[count..];
            from += count as u64;
        }
        out.fill(0.0);
    }

    /// Puts the samples of `packet` in `self.samples`.
    fn load(&mut self, packet: usize) {
        if self.packet == Some(packet) {
            return;
        }
        // After a jump, the packet before is decoded too, for its overlap.
        if self.packet != Some(packet - 1) {
            self.overlap = PreviousWindowRight::new();
            self.decode(packet - 1);
        }
        self.samples = self.decode(packet);
        // A packet that fails is silence of its own length, which keeps the rest in step.
        self.samples.resize((self.track.ends[packet] - self.track.ends[packet - 1]) as usize, 0.0);
        self.packet = Some(packet);
    }

    /// Decodes one packet against the current overlap. One that fails gives no samples.
    fn decode(&mut self, packet: usize) -> Vec<f32> {
        let Soundtrack { ident, setup, packets, .. } = &*self.track;
        let mut channels: Vec<Vec<f32>> =
            read_audio_packet_generic(ident, setup, &packets[packet], &mut self.overlap)
                .unwrap_or_default();
        channels.pop().unwrap_or_default()
    }
}

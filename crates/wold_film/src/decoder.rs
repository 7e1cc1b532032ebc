//! Decodes AV1 pictures on the calling thread.

use re_rav1d::dav1d::{Decoder, Picture, PixelLayout, PlanarImageComponent, Settings};

use crate::film::coded_size;
use crate::{Film, Result, VideoFrame};

/// An iterator that decodes a film's frames in order, from [`Film::decode_frames`]. It ends after an error.
pub struct FrameDecoder {
    film: Film,
    decoder: Decoder,
    /// The index of the packet that the decoder expects next.
    next: u32,
}

impl Film {
    /// The first frame, decoded on this thread.
    pub fn poster(&self) -> Result<VideoFrame> {
        self.decode_frames().next().expect("a film has a frame")
    }

    /// Every frame in order, decoded on the thread that asks for it.
    pub fn decode_frames(&self) -> FrameDecoder {
        FrameDecoder::new(self.clone())
    }
}

impl FrameDecoder {
    fn new(film: Film) -> Self {
        let [width, height] = coded_size(film.size());
        let mut settings = Settings::new();
        // With one thread and no delay, each packet gives its picture at once.
        settings.set_n_threads(1);
        settings.set_max_frame_delay(1);
        settings.set_frame_size_limit(width * height);
        let decoder = Decoder::with_settings(&settings).expect("the settings are valid");
        Self { film, decoder, next: 0 }
    }

    /// Decodes one packet on the shortest way to frame `goal`, and returns that frame on arrival.
    pub(crate) fn step_towards(&mut self, goal: u32) -> Result<Option<VideoFrame>> {
        let keyframe = self.film.keyframe_for(goal);
        // Start again at the keyframe, unless the decoder is already between it and the goal.
        if !(keyframe..=goal).contains(&self.next) {
            self.decoder.flush();
            self.next = keyframe;
        }
        let index = self.next;
        let Some(picture) = self.decode(index) else {
            self.next = self.film.frames();
            return Err(
                Film::FORMAT.damaged(self.film.file(), format!("frame {index} cannot be decoded"))
            );
        };
        self.next += 1;
        Ok((index == goal).then(|| crop(&picture, index, self.film.size())))
    }

    /// Decodes packet `index`, which must hold exactly one picture of the size and format that the film states.
    fn decode(&mut self, index: u32) -> Option<Picture> {
        self.decoder.send_data(self.film.packet(index), None, None, None).ok()?;
        let picture = self.decoder.get_picture().ok()?;
        // Asking again makes the decoder read whatever follows the picture in its packet.
        let is_alone = self.decoder.get_picture().is_err_and(|error| error.is_again());
        let matches_film = [picture.width(), picture.height()] == coded_size(self.film.size())
            && picture.pixel_layout() == PixelLayout::I420
            && picture.bit_depth() == 8;
        (is_alone && matches_film).then_some(picture)
    }
}

impl Iterator for FrameDecoder {
    type Item = Result<VideoFrame>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.next == self.film.frames() {
            return None;
        }
        self.step_towards(self.next).transpose()
    }
}

/// Copies the top left `size` pixels out of a decoded picture, leaving its padding behind.
fn crop(picture: &Picture, index: u32, size: [u32; 2]) -> VideoFrame {
    let mut frame = VideoFrame { index, size, planes: Default::default() };
    for (plane, [width, height]) in frame.plane_sizes().into_iter().enumerate() {
        let component = PlanarImageComponent::from(plane);
        let padded = picture.plane(component);
        let packed = &mut frame.planes[plane];
        packed.reserve_exact((width * height) as usize);
        for row in padded.chunks(picture.stride(component) as usize).take(height as usize) {
            packed.extend_from_slice(&row[..width as usize]);
        }
    }
    frame
}

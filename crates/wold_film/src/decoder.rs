//! Decodes AV1 pictures on the calling thread.

use re_rav1d::dav1d::{Decoder, Picture, PixelLayout, PlanarImageComponent, Settings};

use crate::film::coded_size;
use crate::{Film, Frame, Result};

/// A film's frames in order, from [`Film::decode_frames`]. It ends after a fault.
pub struct Frames {
    film: Film,
    decoder: Decoder,
    next: u32,
}

impl Frames {
    pub(crate) fn new(film: Film) -> Self {
        let [width, height] = coded_size(film.size());
        let mut settings = Settings::new();
        // With one thread and no delay, each packet gives its picture at once.
        settings.set_n_threads(1);
        settings.set_max_frame_delay(1);
        settings.set_frame_size_limit(width * height);
        let decoder = Decoder::with_settings(&settings).expect("the settings are valid");
        Self { film, decoder, next: 0 }
    }

    /// Decodes one packet on the shortest way to frame `goal`, and gives that frame on arrival.
    pub(crate) fn step_towards(&mut self, goal: u32) -> Result<Option<Frame>> {
        let keyframe = self.film.keyframe_for(goal);
        if !(keyframe..=goal).contains(&self.next) {
            self.decoder.flush();
            self.next = keyframe;
        }
        let index = self.next;
        let Some(picture) = self.decode(index) else {
            self.next = self.film.frames();
            return Err(self.film.damaged(format!("frame {index} cannot be decoded")));
        };
        self.next += 1;
        Ok((index == goal).then(|| crop(&picture, index, self.film.size())))
    }

    fn decode(&mut self, index: u32) -> Option<Picture> {
        self.decoder.send_data(self.film.packet(index), None, None, None).ok()?;
        let picture = self.decoder.get_picture().ok()?;
        // Asking again makes the decoder read whatever follows the picture in its packet.
        let is_alone = self.decoder.get_picture().is_err_and(|error| error.is_again());
        let is_as_stated = [picture.width(), picture.height()] == coded_size(self.film.size())
            && picture.pixel_layout() == PixelLayout::I420
            && picture.bit_depth() == 8;
        (is_alone && is_as_stated).then_some(picture)
    }
}

impl Iterator for Frames {
    type Item = Result<Frame>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.next == self.film.frames() {
            return None;
        }
        self.step_towards(self.next).transpose()
    }
}

fn crop(picture: &Picture, index: u32, size: [u32; 2]) -> Frame {
    let mut frame = Frame { index, size, planes: Default::default() };
    for (plane, [width, height]) in frame.plane_sizes().into_iter().enumerate() {
        let (component, packed) = (PlanarImageComponent::from(plane), &mut frame.planes[plane]);
        packed.reserve_exact((width * height) as usize);
        let rows = picture.plane(component);
        for row in rows.chunks(picture.stride(component) as usize).take(height as usize) {
            packed.extend_from_slice(&row[..width as usize]);
        }
    }
    frame
}

//! A progress bar, shown only on a terminal.

use indicatif::{ProgressBar, ProgressStyle};
use wold_core::Progress;

/// Runs `work` under a bar that is gone afterwards.
pub(crate) fn with_bar<T>(work: impl FnOnce(Progress) -> T) -> T {
    let style = ProgressStyle::with_template("{msg:8} {wide_bar} {percent:>3}%");
    let bar = ProgressBar::new(1).with_style(style.expect("the template is valid"));
    let result = work(&|stage, done, total| {
        bar.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
        if bar.message() != stage {
            bar.set_message(stage.to_owned());
        }
    });
    bar.finish_and_clear();
    result
}

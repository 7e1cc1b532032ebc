//! Starts background work: on a worker thread, or in a browser in slices between frames.

use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use async_lock::Mutex;
use bevy::platform::time::Instant;
use bevy::tasks::futures_lite::future::{poll_fn, poll_once};
use bevy::tasks::{AsyncComputeTaskPool, ConditionalSend, Task};
use futures_timer::Delay;

/// Whether this is a build for browsers, where all work shares one thread with the frames.
pub const IS_IN_BROWSER: bool = cfg!(target_arch = "wasm32");

/// Once background work has kept a browser's thread for this long, it lets the browser draw a frame.
const TIME_SLICE: Duration = Duration::from_millis(6);

/// How long background work has run since it last gave way. The task that holds the lock may run.
static TIME_USED: Mutex<Duration> = Mutex::new(Duration::ZERO);

/// Runs `work` on Bevy's `AsyncComputeTaskPool`, so that it does not hold up a frame.
///
/// In a browser, Bevy would run all pending work before the next frame. There, the tasks that are
/// started here take turns, and give way to the frames after a few milliseconds. They can only do so
/// at an `await`, so long work should call `yield_now` now and then.
pub fn spawn_task<T: Send + 'static>(
    work: impl Future<Output = T> + ConditionalSend + 'static,
) -> Task<T> {
    let pool = AsyncComputeTaskPool::get();
    if IS_IN_BROWSER { pool.spawn(in_time_slices(work, &TIME_USED)) } else { pool.spawn(work) }
}

/// Polls `work` only while `time_used`, which tasks share, is under [`TIME_SLICE`].
async fn in_time_slices<T>(work: impl Future<Output = T>, time_used: &Mutex<Duration>) -> T {
    let mut work = pin!(work);
    loop {
        let mut used = time_used.lock().await;
        if *used >= TIME_SLICE {
            // A timer, unlike a plain yield, returns to the browser's event loop.
            Delay::new(Duration::ZERO).await;
            *used = Duration::ZERO;
        }
        let start = Instant::now();
        let outcome = poll_once(&mut work).await;
        *used += start.elapsed();
        drop(used);

        match outcome {
            Some(value) => return value,
            None => next_wake_up().await,
        }
    }
}

/// Waits until something wakes the current task, such as the future that it has just polled.
async fn next_wake_up() {
    let mut has_waited = false;
    poll_fn(
        |_| if std::mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending },
    )
    .await;
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use bevy::tasks::block_on;
    use bevy::tasks::futures_lite::future::{yield_now, zip};

    use super::*;

    #[test]
    fn work_that_has_used_up_its_slice_gives_way_before_it_goes_on() {
        let time_used = Mutex::new(Duration::ZERO);
        let work = async {
            std::thread::sleep(TIME_SLICE);
            yield_now().await;
        };
        let mut sliced = pin!(in_time_slices(work, &time_used));
        assert!(block_on(poll_once(&mut sliced)).is_none());

        // An hour cannot have been counted again by the time that the work ends.
        let hour = Duration::from_secs(3600);
        let mut used = time_used.try_lock().unwrap();
        assert!(*used >= TIME_SLICE);
        *used = hour;
        drop(used);
        block_on(sliced);
        assert!(*time_used.try_lock().unwrap() < hour);
    }

    #[test]
    fn work_that_waits_holds_up_no_other_and_is_not_polled_meanwhile() {
        let time_used = Mutex::new(Duration::ZERO);
        let reply = async_lock::OnceCell::new();
        let polls = Cell::new(0);
        let mut waiting = pin!(reply.wait());
        let waits = poll_fn(|context| {
            polls.set(polls.get() + 1);
            waiting.as_mut().poll(context)
        });
        let answers = async { reply.set(7).await.is_ok() };
        let both = zip(in_time_slices(waits, &time_used), in_time_slices(answers, &time_used));
        assert_eq!(block_on(both), (&7, true));
        assert_eq!(polls.get(), 2);
    }
}

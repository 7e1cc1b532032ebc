//! A frame allocates nothing. This needs a program of its own, for its allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

use wold_face::{Face, Rig, Rules, Speech, TextFile};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

/// The system's allocator, which counts each thread's allocations.
struct CountingAllocator;

#[allow(unsafe_code, reason = "an allocator cannot be written without it")]
// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

#[test]
fn a_busy_face_allocates_nothing_in_a_frame() {
    let text = |text: &str| TextFile::decode(Path::new("a"), text.as_bytes()).unwrap();
    let rules = "moods.angry.animation = 'Snarl'\nreactions.hit.animation = 'Snarl'";
    let rules = Arc::new(Rules::parse(&text(rules)).unwrap());
    let line = Arc::new(Speech::parse(&text("0 D\n0.2 A\n0.3 F\n1 X")).unwrap());
    let mut rig = Rig::new(Path::new("a.glb"), &[["jawOpen", "Fangs"]], None).unwrap();
    rig.add_animation("Snarl", 0, &[0.0, 1.0], &[0.0, 0.0, 0.5, 1.0]).unwrap();
    let original = Face::new(rules, 1);
    let mut face = original.clone();
    let mut weights = [0.0; 2];
    let mut most_fangs = 0.0_f32;

    let before = ALLOCATIONS.get();
    assert!(before > 0);
    for frame in 0..3000 {
        match frame % 100 {
            0 | 10 => face.hit(),
            11..40 => face.speak(line.clone()),
            50 => face.set_sound_time(0.8),
            60 => face.hush(),
            70 => assert!(face.react("eating") && face.set_input("threat", 1.0)),
            _ => face.look(Some([frame as f32 / 3000.0, 0.0])),
        }
        face.set_health(1.0 - frame as f32 / 2500.0);
        face.advance(1.0 / 60.0);
        rig.write(&face, 0, &mut weights);
        let [_jaw, fangs] = weights;
        most_fangs = most_fangs.max(fangs);
    }
    assert_eq!(ALLOCATIONS.get(), before);
    assert!(most_fangs > 0.5 && face.mood() == "dead");
}

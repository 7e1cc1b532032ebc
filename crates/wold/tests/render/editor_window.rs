//! The editor in a real window, under Xvfb, worked by xdotool.

use std::thread::sleep;
use std::time::{Duration, Instant};

use wold_flora::Dna;
use wold_testkit::{Running, VirtualScreen};

use crate::support::Desk;

// Patterns for the window's title. A star means that there is unsaved work.
const SAVED_TITLE: &str = "^w.-.Wold";
const UNSAVED_TITLE: &str = "^[*]w.-.Wold";

// Where things are in a window of 1440 by 810 pixels.
const FIRST_ASSET: [u32; 2] = [40, 467];
const VIEWPORT_MIDDLE: [u32; 2] = [690, 417];
const LAB_TAB: [u32; 2] = [320, 35];
const PICK_FIRST_PARENT: [u32; 2] = [911, 247];
const PICK_SECOND_PARENT: [u32; 2] = [1019, 247];
const BREED: [u32; 2] = [1022, 125];
const FIRST_CHILD: [u32; 2] = [945, 185];
const PAINT_WITH_PLANT: [u32; 2] = [560, 62];
const ALLOW_PLAY_COMMAND: [u32; 2] = [548, 480];

// The keys that choose tools.
const SELECT_TOOL: &str = "1";
const SCULPT_TOOL: &str = "2";
const PAINT_TOOL: &str = "3";

#[track_caller]
fn wait_until(what: &str, mut has_happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(240);
    while !has_happened() {
        assert!(Instant::now() < deadline, "still waiting for {what}");
        sleep(Duration::from_millis(200));
    }
}

/// Starts the editor on the world `w`, and waits for a window whose title matches a pattern.
#[track_caller]
fn start_editor(desk: &Desk, screen: &VirtualScreen, title: &str) -> Running {
    let mut command = desk.command("edit w --size 1440x810");
    let editor = screen.start(command.env("XDG_CONFIG_HOME", desk.path("settings")));
    wait_until(title, || {
        screen.xdotool(&format!("search --name {title} windowmove 0 0 windowfocus"))
    });
    editor
}

/// Clicks with the sculpt tool until `has_worked`. The ground takes some frames to come, and
/// a click before that does nothing.
#[track_caller]
fn sculpt_until(screen: &VirtualScreen, [x, y]: [u32; 2], has_worked: impl Fn() -> bool) {
    screen.press(SCULPT_TOOL);
    wait_until("a finished stroke", || {
        screen.xdotool(&format!("mousemove {x} {y} sleep 0.3 mousedown 1 sleep 2 mouseup 1"));
        sleep(Duration::from_secs(3));
        has_worked()
    });
}

/// Sculpts, paints, places two huts and undoes the second, and breeds a plant and paints with it.
fn use_each_tool(screen: &VirtualScreen) {
    sculpt_until(screen, [500, 400], || screen.xdotool(&format!("search --name {UNSAVED_TITLE}")));

    screen.press(PAINT_TOOL);
    screen.drag([800, 500], [900, 520]);

    screen.click(FIRST_ASSET);
    screen.click(VIEWPORT_MIDDLE);
    screen.click([900, 300]);
    screen.press("ctrl+z");

    for at in [LAB_TAB, PICK_FIRST_PARENT, PICK_SECOND_PARENT, BREED, FIRST_CHILD, PAINT_WITH_PLANT]
    {
        screen.click(at);
    }
    screen.press("Return");
    screen.drag([850, 330], [950, 330]);
}

/// Presses Play, which saves and bakes, and waits for the world's command to have run.
fn play(desk: &Desk, screen: &VirtualScreen) {
    screen.press("F5");
    // The question about the command comes once the bake is done.
    wait_until("the game to start at the camera", || {
        screen.press(SELECT_TOOL);
        screen.click(ALLOW_PLAY_COMMAND);
        sleep(Duration::from_secs(2));
        desk.files("w").keys().any(|path| path.to_string_lossy().starts_with("played_125.00,"))
    });
}

/// Checks the world's files for what [`use_each_tool`] did.
fn assert_work_is_saved(desk: &Desk) {
    assert!(desk.heights("w").values().iter().any(|metres| *metres > 0.3));

    let paint = desk.read("w/terrain/paint/0_0.wpaint");
    assert!(String::from_utf8_lossy(&paint).contains("material/gravel"));

    let layer: toml::Table = desk.text("w/layers/main.toml").parse().unwrap();
    let [hut] = &layer["object"].as_array().unwrap()[..] else { panic!("the second was undone") };
    let at: [f64; 2] = hut["at"].clone().try_into().unwrap();
    let is_in_the_middle = at.iter().all(|metres| (metres - 125.0).abs() < 1.0);
    assert!(is_in_the_middle, "it is not where the camera looks: {at:?}");

    let hybrid = Dna::read(&desk.path("w/plants/my plants.toml")).unwrap();
    assert_ne!(hybrid, Dna::species("oak").unwrap());
    assert!(desk.stdout("near w/baked --at 125,125 --radius 200").contains("my plants"));
}

#[test]
fn a_designer_sculpts_paints_places_breeds_undoes_saves_and_reopens() {
    let desk = Desk::new();
    desk.ok("new w --bare --size 250 --flat 0");
    desk.write("w/assets/hut.glb", wold_sample::hut(1));
    desk.append("w/world.toml", "\n[editor]\nplay = \"cp {baked}/world.wold played_{from}\"\n");
    desk.ok("bake w");
    let screen = VirtualScreen::new(1440, 810);

    let mut editor = start_editor(&desk, &screen, SAVED_TITLE);
    use_each_tool(&screen);
    play(&desk, &screen);
    assert_ne!(Dna::read(&desk.path("w/.wold/lab.toml")).unwrap(), Dna::species("oak").unwrap());
    screen.press("ctrl+q");
    wait_until("the editor to close", || editor.has_succeeded());
    assert_work_is_saved(&desk);

    // A crash cuts some work off.
    let saved_terrain = desk.files("w/terrain");
    let editor = start_editor(&desk, &screen, SAVED_TITLE);
    sculpt_until(&screen, [500, 600], || desk.path("w/.wold/editor/journal").exists());
    drop(editor);
    assert!(desk.files("w/terrain") == saved_terrain);

    // It comes back, and closing asks about it.
    let mut editor = start_editor(&desk, &screen, UNSAVED_TITLE);
    screen.press("Return ctrl+q Return");
    wait_until("the editor to save and close", || editor.has_succeeded());
    assert!(desk.files("w/terrain") != saved_terrain);
    assert!(desk.text("settings/wold/recent.txt").ends_with("/w\n"));
}

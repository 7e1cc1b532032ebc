//! An X server with no monitor, whose keyboard and pointer a test works. It needs Xvfb and xdotool.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

/// A program that is stopped when this is dropped.
pub struct Running(Child);

impl Running {
    /// Whether the program has ended.
    pub fn has_ended(&mut self) -> bool {
        self.0.try_wait().expect("it is a child process").is_some()
    }

    /// Whether the program has ended with success.
    pub fn has_succeeded(&mut self) -> bool {
        self.0.try_wait().expect("it is a child process").is_some_and(|status| status.success())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// An X server of the test's own, which is stopped when this is dropped.
pub struct VirtualScreen {
    /// Its name, as `DISPLAY` takes it.
    display: String,
    _server: Running,
}

impl VirtualScreen {
    /// Starts a server whose screen has this many pixels.
    pub fn new(width: u32, height: u32) -> Self {
        let mut xvfb = Command::new("Xvfb");
        xvfb.args([
            "-screen",
            "0",
            &format!("{width}x{height}x24"),
            "-nolisten",
            "tcp",
            "-noreset",
        ]);
        // It picks a free display, and prints the number once it is ready.
        xvfb.args(["-displayfd", "1"]).stdout(Stdio::piped());
        let mut server = Running(xvfb.spawn().expect("this test needs xvfb"));
        let mut output = BufReader::new(server.0.stdout.as_mut().expect("it is piped"));
        let mut number = String::new();
        output.read_line(&mut number).expect("Xvfb prints its display");
        Self { display: format!(":{}", number.trim()), _server: server }
    }

    /// Starts a program on this screen.
    pub fn start(&self, command: &mut Command) -> Running {
        command.env("DISPLAY", &self.display).env_remove("WAYLAND_DISPLAY");
        Running(command.spawn().expect("the program starts"))
    }

    /// Runs xdotool with the words of `line`, and returns whether it succeeded.
    pub fn xdotool(&self, line: &str) -> bool {
        let mut xdotool = Command::new("xdotool");
        xdotool.args(line.split(' ')).env("DISPLAY", &self.display);
        xdotool.output().expect("this test needs xdotool").status.success()
    }

    /// Clicks at a pixel.
    pub fn click(&self, [x, y]: [u32; 2]) {
        assert!(self.xdotool(&format!("mousemove {x} {y} click 1")));
    }

    /// Drags from one pixel to another.
    pub fn drag(&self, [x, y]: [u32; 2], [to_x, to_y]: [u32; 2]) {
        let line = format!("mousemove {x} {y} mousedown 1 mousemove {to_x} {to_y} mouseup 1");
        assert!(self.xdotool(&line));
    }

    /// Presses keys in turn, given their X names with spaces between, such as `Return ctrl+q`.
    pub fn press(&self, keys: &str) {
        assert!(self.xdotool(&format!("key {keys}")));
    }
}

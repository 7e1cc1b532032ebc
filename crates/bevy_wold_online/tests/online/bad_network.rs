//! A relay for one client that delays, loses and reorders packets.

use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use bevy::math::FloatExt;
use wold_core::noise::unit;

const LOST_SHARE: f32 = 0.15;
/// Each packet takes from the first to the second of these milliseconds, so many overtake others.
const DELAYS: [f32; 2] = [20.0, 120.0];

/// Starts a relay to `server` that lasts as long as the process, and returns the address for its client.
pub fn relay_to(server: SocketAddr, seed: u32) -> SocketAddr {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(Duration::from_millis(2))).unwrap();
    let address = socket.local_addr().unwrap();
    std::thread::spawn(move || {
        let mut client = None;
        let mut held: Vec<(Instant, SocketAddr, Vec<u8>)> = Vec::new();
        let mut buffer = [0; 2048];
        let mut count = 0;
        loop {
            if let Ok((length, sender)) = socket.recv_from(&mut buffer) {
                count += 1;
                client = if sender == server { client } else { Some(sender) };
                let receiver = if sender == server { client.unwrap() } else { server };
                let delay = DELAYS[0].lerp(DELAYS[1], unit(seed, count, 0));
                if unit(seed, count, 1) >= LOST_SHARE {
                    held.push((
                        Instant::now() + Duration::from_millis(delay as u64),
                        receiver,
                        buffer[..length].to_vec(),
                    ));
                }
            }
            for (_, receiver, packet) in held.extract_if(.., |(due, ..)| *due <= Instant::now()) {
                // The other end may have gone.
                socket.send_to(&packet, receiver).ok();
            }
        }
    });
    address
}

//! Worlds from packs and web servers, and live reload.

mod shipping;
mod static_hosts;

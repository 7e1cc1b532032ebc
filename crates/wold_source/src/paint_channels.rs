//! The names of the channels in a sector's files of paint, holes and imported maps.
//!
//! Most are a prefix and then the name of a material or a vegetation layer, as in `material/rock`.

/// The prefix of a painted material's channel.
pub const MATERIAL: &str = "material/";
/// The prefix of the channel of a vegetation layer's probability, painted or imported.
pub const VEGETATION: &str = "vegetation/";
/// The prefix of the channel of a material whose weight was imported along with others.
pub const WEIGHT: &str = "weight/";
/// The prefix of the channel of a material that was imported alone. It lies over the weights.
pub const MASK: &str = "mask/";
/// The channels of an imported colour map, in sRGB.
pub const COLORS: [&str; 3] = ["color/red", "color/green", "color/blue"];
/// The channel of painted holes.
pub const HOLE: &str = "hole";
/// The channel of imported holes. It shares a file with the painted ones, and lies beneath them.
pub const IMPORTED_HOLE: &str = "imported hole";

//! Parses the values of arguments.

use std::ffi::OsString;

use wold_elevation::Region;

/// A value, or what is wrong with its text, for clap to show.
type Parsed<T> = Result<T, String>;

/// The commands that take any number of positions, which no flag introduces.
const COMMANDS_WITH_POSITIONS: [&str; 3] = ["height", "locate", "water"];

/// A command line in which no bare position starts with a minus sign, since a space is put before that.
///
/// Clap takes `-20,5` for a flag. Told to allow hyphens, it takes every later flag for a position.
pub(crate) fn shield_positions(words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut words: Vec<OsString> = words.collect();
    if !words.get(1).is_some_and(|word| COMMANDS_WITH_POSITIONS.iter().any(|name| word == name)) {
        return words;
    }
    for word in &mut words {
        if let [b'-', b'0'..=b'9' | b'.', ..] = word.as_encoded_bytes() {
            *word = format!(" {}", word.display()).into();
        }
    }
    words
}

/// Parses a finite number.
pub(crate) fn number(text: &str) -> Parsed<f64> {
    match text.trim().parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(value),
        _ => Err(format!("`{text}` is not a number")),
    }
}

/// Parses a number above 0.
pub(crate) fn positive(text: &str) -> Parsed<f64> {
    let value = number(text)?;
    if value > 0.0 { Ok(value) } else { Err("it must be above 0".into()) }
}

/// Parses any number but 0.
pub(crate) fn nonzero(text: &str) -> Parsed<f64> {
    let value = number(text)?;
    if value == 0.0 { Err("it must not be 0".into()) } else { Ok(value) }
}

/// Parses a number from 0 to a million.
#[cfg(feature = "gui")]
pub(crate) fn not_negative(text: &str) -> Parsed<f64> {
    const MAX: f64 = 1e6;
    let value = number(text)?;
    if (0.0..=MAX).contains(&value) {
        Ok(value)
    } else {
        Err(format!("it must be from 0 to {MAX}"))
    }
}

/// Parses a number from 0 to 1.
pub(crate) fn share(text: &str) -> Parsed<f32> {
    let value = number(text)? as f32;
    if (0.0..=1.0).contains(&value) { Ok(value) } else { Err("it must be from 0 to 1".into()) }
}

/// Parses two opposite corners: `X,Z,X,Z` in metres, or degrees such as `1.4E,42.4N,1.8E,42.7N`.
pub(crate) fn region(text: &str) -> Parsed<Region> {
    let text = text.to_uppercase().replace('°', "");
    let words: Vec<&str> = text.split(',').map(str::trim).collect();
    if !words.iter().any(|word| word.ends_with(['N', 'S', 'E', 'W'])) {
        return numbers(&text).map(Region::Metres);
    }
    let along = |[positive, negative]: [char; 2], limit: f64| -> Parsed<[f64; 2]> {
        let mut degrees = Vec::new();
        for word in &words {
            if let Some(digits) = word.strip_suffix([positive, negative]) {
                degrees.push(if word.ends_with(negative) {
                    -number(digits)?
                } else {
                    number(digits)?
                });
            }
        }
        let is_valid = words.len() == 4 && degrees.iter().all(|degrees| degrees.abs() <= limit);
        let pair = degrees.try_into().ok().filter(|_| is_valid);
        pair.ok_or_else(|| {
            "degrees are two longitudes and two latitudes, like 1.4E,42.4N,1.8E,42.7N".to_owned()
        })
    };
    let [longitude, other_longitude] = along(['E', 'W'], 360.0)?;
    let [latitude, other_latitude] = along(['N', 'S'], 90.0)?;
    Ok(Region::Degrees([longitude, latitude, other_longitude, other_latitude]))
}

/// Parses `N` numbers, with commas or spaces between them.
pub(crate) fn numbers<const N: usize>(text: &str) -> Parsed<[f64; N]> {
    let words: Vec<&str> = if text.contains(',') {
        text.split(',').collect()
    } else {
        text.split_whitespace().collect()
    };
    let values: Vec<f64> = words.into_iter().map(number).collect::<Parsed<_>>()?;
    values.try_into().map_err(|_| format!("`{text}` is not {N} numbers with commas between them"))
}

/// A place in a world, with or without a height.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    /// Its x and z.
    pub(crate) ground: [f64; 2],
    /// Its y, or `None` to rest on the ground.
    pub(crate) height: Option<f64>,
}

/// Parses `X,Z` or `X,Y,Z`.
pub(crate) fn position(text: &str) -> Parsed<Position> {
    if let Ok([x, y, z]) = numbers(text) {
        Ok(Position { ground: [x, z], height: Some(y) })
    } else if let Ok(ground) = numbers(text) {
        Ok(Position { ground, height: None })
    } else {
        Err(format!("`{text}` is not X,Z or X,Y,Z"))
    }
}

/// Parses a range of heights as `LOW,HIGH`.
pub(crate) fn range(text: &str) -> Parsed<[f64; 2]> {
    let [low, high] = numbers(text)?;
    let limit = f64::from(wold_core::Grid::MAX_HEIGHT);
    if low >= high || low < -limit || high > limit {
        return Err(format!("LOW must be below HIGH, and both within {limit} m of zero"));
    }
    Ok([low, high])
}

/// Parses a width and a height above 0, as `WxH`.
pub(crate) fn size(text: &str) -> Parsed<[usize; 2]> {
    if let Some((width, height)) = text.split_once(['x', 'X', '×'])
        && let Ok(width @ 1..) = width.trim().parse::<usize>()
        && let Ok(height @ 1..) = height.trim().parse::<usize>()
    {
        return Ok([width, height]);
    }
    Err("write it as WxH, like 1280x720".into())
}

/// Parses the size of a picture or a window, as `WxH`.
#[cfg(feature = "gui")]
pub(crate) fn picture_size(text: &str) -> Parsed<[u32; 2]> {
    const MAX_SIDE: usize = 8192;
    let sides = size(text)?;
    if sides.iter().any(|&side| side > MAX_SIDE) {
        return Err(format!("a picture is at most {MAX_SIDE} a side"));
    }
    Ok(sides.map(|side| side as u32))
}

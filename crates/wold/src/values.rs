//! Parses the values of arguments.

type Parsed<T> = Result<T, String>;

pub(crate) fn number(text: &str) -> Parsed<f64> {
    text.trim()
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
        .ok_or_else(|| format!("`{text}` is not a number"))
}

pub(crate) fn positive(text: &str) -> Parsed<f64> {
    Some(number(text)?).filter(|&value| value > 0.0).ok_or_else(|| "it must be above 0".into())
}

#[cfg(feature = "gui")]
pub(crate) fn not_negative(text: &str) -> Parsed<f64> {
    Some(number(text)?)
        .filter(|value| (0.0..=1e6).contains(value))
        .ok_or_else(|| "it must be from 0 to 1000000".into())
}

pub(crate) fn share(text: &str) -> Parsed<f32> {
    Some(number(text)? as f32)
        .filter(|value| (0.0..=1.0).contains(value))
        .ok_or_else(|| "it must be from 0 to 1".into())
}

/// `N` numbers, with commas or spaces between them.
pub(crate) fn numbers<const N: usize>(text: &str) -> Parsed<[f64; N]> {
    let words: Vec<&str> = if text.contains(',') {
        text.split(',').collect()
    } else {
        text.split_whitespace().collect()
    };
    let values: Vec<f64> = words.into_iter().map(number).collect::<Parsed<_>>()?;
    values.try_into().map_err(|_| format!("`{text}` is not {N} numbers with commas between them"))
}

/// X and Z, and Y if it is given.
pub(crate) fn place(text: &str) -> Parsed<([f64; 2], Option<f64>)> {
    let with_height = numbers(text).map(|[x, y, z]| ([x, z], Some(y)));
    with_height
        .or_else(|_| numbers(text).map(|at| (at, None)))
        .map_err(|_| format!("`{text}` is not X,Z or X,Y,Z"))
}

pub(crate) fn range(text: &str) -> Parsed<[f64; 2]> {
    let [low, high] = numbers(text)?;
    let most = f64::from(wold_core::Grid::MAX_HEIGHT);
    let is_sound = low < high && low >= -most && high <= most;
    is_sound
        .then_some([low, high])
        .ok_or_else(|| format!("LOW must be below HIGH, and both within {most} m of zero"))
}

pub(crate) fn size(text: &str) -> Parsed<[usize; 2]> {
    let sides = text
        .split_once(['x', 'X', '×'])
        .and_then(|(w, h)| Some([w.trim().parse().ok()?, h.trim().parse().ok()?]));
    sides.filter(|sides| !sides.contains(&0)).ok_or_else(|| "write it as WxH, like 1280x720".into())
}

#[cfg(feature = "gui")]
pub(crate) fn picture_size(text: &str) -> Parsed<[u32; 2]> {
    let fits = |sides: &[usize; 2]| sides.iter().all(|&side| side <= 8192);
    Some(size(text)?)
        .filter(fits)
        .map(|sides| sides.map(|side| side as u32))
        .ok_or_else(|| "a picture is at most 8192 a side".into())
}

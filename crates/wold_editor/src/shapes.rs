//! Where a layer's tables lie on the ground, and how moving them changes their keys.

use bevy::math::{DQuat, DVec2, DVec3, EulerRot, Vec3Swizzles};
use toml::{Table, Value};
use wold_source::editing::{Entry, Kind};

const CORNERS: [DVec2; 4] =
    [DVec2::new(-0.5, -0.5), DVec2::new(0.5, -0.5), DVec2::new(0.5, 0.5), DVec2::new(-0.5, 0.5)];

pub(crate) fn number(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|whole| whole as f64))
}

pub(crate) fn numbers(value: Option<&Value>) -> Vec<f64> {
    value.and_then(Value::as_array).into_iter().flatten().filter_map(number).collect()
}

/// To a thousandth, or to five decimals below 0.1.
pub(crate) fn tidy(number: f64) -> Value {
    let scale = if number.abs() < 0.1 { 1e5 } else { 1e3 };
    ((number * scale).round() / scale + 0.0).into()
}

pub(crate) fn list(numbers: impl IntoIterator<Item = f64>) -> Value {
    Value::Array(numbers.into_iter().map(tidy).collect())
}

fn get(table: &Table, key: &str, usual: f64) -> f64 {
    table.get(key).and_then(number).unwrap_or(usual)
}

/// Leaves a key that has that value as it is written, and leaves out one with its usual value.
fn set(table: &mut Table, key: &str, value: f64, usual: Option<f64>) {
    let new = number(&tidy(value));
    if new == table.get(key).and_then(number).or(usual) {
    } else if new == usual {
        table.remove(key);
    } else {
        table.insert(key.into(), tidy(value));
    }
}

/// The x and z of `[x, z]` or `[x, y, z]`.
fn flat(value: Option<&Value>) -> Option<DVec2> {
    let all = numbers(value);
    Some(DVec2::new(*all.first()?, *all.last()?))
}

fn move_point(point: &mut Value, to: DVec2, rise: f64) {
    *point = match numbers(Some(point))[..] {
        [_, y, _] => list([to.x, y + rise, to.y]),
        _ => list(to.to_array()),
    };
}

/// Yaw is anticlockwise from above, where z points down the page.
fn turned(offset: DVec2, degrees: f64) -> DVec2 {
    DVec2::from_angle(-degrees.to_radians()).rotate(offset)
}

/// The key of a shape that is a list of points.
fn points_key(table: &Table) -> Option<&'static str> {
    ["points", "polygon"].into_iter().find(|key| table.contains_key(*key))
}

fn to_world(table: &Table, own: DVec2) -> DVec2 {
    flat(table.get("at")).unwrap_or_default() + turned(own, get(table, "yaw", 0.0))
}

fn to_own(table: &Table, place: DVec2) -> DVec2 {
    turned(place - flat(table.get("at")).unwrap_or_default(), -get(table, "yaw", 0.0))
}

/// The places by which it can be reshaped.
pub(crate) fn handles(table: &Table) -> Vec<DVec2> {
    let own = match (points_key(table), flat(table.get("size")), &numbers(table.get("box"))[..]) {
        (Some(key), ..) => table[key]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|point| flat(Some(point)))
            .collect(),
        (_, Some(size), _) => CORNERS.map(|corner| corner * size).into(),
        (_, _, &[west, north, east, south]) => {
            [[west, north], [east, north], [east, south], [west, south]].map(DVec2::from).into()
        }
        _ => Vec::from_iter(table.get("radius").and_then(number).map(|radius| DVec2::X * radius)),
    };
    own.into_iter().map(|own| to_world(table, own)).collect()
}

pub(crate) fn circle(middle: DVec2, radius: f64) -> Vec<DVec2> {
    (0..=48)
        .map(|step| {
            middle + DVec2::from_angle(f64::from(step) * std::f64::consts::TAU / 48.0) * radius
        })
        .collect()
}

/// The line that shows it, which is closed unless it is a road's.
pub(crate) fn outline(table: &Table) -> Vec<DVec2> {
    let mut line = handles(table);
    match flat(table.get("at")).zip(table.get("radius").and_then(number)) {
        Some((middle, radius)) => line = circle(middle, radius),
        None => line.extend(line.first().copied().filter(|_| !table.contains_key("points"))),
    }
    line
}

/// Its `at`, or else the middle of its points.
pub(crate) fn anchor(table: &Table) -> Option<DVec2> {
    flat(table.get("at")).or_else(|| {
        let points = handles(table);
        (!points.is_empty()).then(|| points.iter().sum::<DVec2>() / points.len() as f64)
    })
}

/// Its anchor, at its own height or on the ground.
pub(crate) fn place(table: &Table, ground: impl Fn(DVec2) -> DVec3) -> Option<DVec3> {
    match numbers(table.get("at"))[..] {
        [x, y, z] => Some(DVec3::new(x, y, z)),
        _ => Some(ground(anchor(table)?) + DVec3::Y * get(table, "lift", 0.0)),
    }
}

pub(crate) fn move_handle(table: &mut Table, index: usize, to: DVec2) {
    let (own, mut sides) = (to_own(table, to), numbers(table.get("box")));
    if let Some(point) = points_key(table).and_then(|key| table[key].get_mut(index)) {
        move_point(point, own, 0.0);
    } else if table.contains_key("size") {
        table.insert("size".into(), list((2.0 * own.abs()).max(DVec2::splat(0.5)).to_array()));
    } else if sides.len() == 4 {
        (sides[[0, 2, 2, 0][index]], sides[[1, 1, 3, 3][index]]) = (to.x, to.y);
        table.insert("box".into(), list(sides));
    } else {
        set(table, "radius", own.length().max(0.25), None);
    }
}

/// Adds a point before the one at `index`, if it is a list of points.
pub(crate) fn insert_handle(table: &mut Table, index: usize, at: DVec2) {
    let own = to_own(table, at);
    let Some(points) = points_key(table)
        .and_then(|key| table[key].as_array_mut())
        .filter(|points| !points.is_empty())
    else {
        return;
    };
    let index = index.min(points.len());
    let mut point = points[index.saturating_sub(1)].clone();
    move_point(&mut point, own, 0.0);
    points.insert(index, point);
}

pub(crate) fn remove_handle(table: &mut Table, index: usize) {
    points_key(table)
        .and_then(|key| table[key].as_array_mut())
        .filter(|points| index < points.len())
        .map(|points| points.remove(index));
}

/// Whether points can be added to it.
pub(crate) fn has_points(table: &Table) -> bool {
    points_key(table).is_some()
}

/// A scale and a turn about a pivot, and then a shift.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Motion {
    pub(crate) pivot: DVec2,
    pub(crate) scale: DVec3,
    pub(crate) turn: DQuat,
    pub(crate) shift: DVec3,
}

impl Motion {
    pub(crate) fn shift(shift: DVec3) -> Self {
        Self { pivot: DVec2::ZERO, scale: DVec3::ONE, turn: DQuat::IDENTITY, shift }
    }

    /// Only an object tilts, and only about its own place.
    pub(crate) fn apply(&self, entry: &Entry) -> Entry {
        let (mut table, kind) = (entry.table.clone(), entry.item.kind);
        let yaw = 2.0 * f64::atan2(self.turn.y, self.turn.w).to_degrees();
        let moved = |place: DVec2| {
            self.pivot + turned((place - self.pivot) * self.scale.xz(), yaw) + self.shift.xz()
        };
        let stretch = self
            .scale
            .to_array()
            .into_iter()
            .max_by(|a, b| a.ln().abs().total_cmp(&b.ln().abs()))
            .unwrap_or(1.0);
        let Some(at) = flat(table.get("at")) else {
            if let [west, north, east, south] = numbers(table.get("box"))[..] {
                let (middle, half) = (
                    moved(DVec2::new(west + east, north + south) / 2.0),
                    DVec2::new(east - west, south - north) / 2.0 * self.scale.xz(),
                );
                table.insert(
                    "box".into(),
                    list([middle - half, middle + half].into_iter().flat_map(<[f64; 2]>::from)),
                );
            }
            map_points(&mut table, moved, self.shift.y);
            return Entry { item: entry.item.clone(), table };
        };
        if moved(at) != at || self.shift.y != 0.0 {
            move_point(&mut table["at"], moved(at), self.shift.y);
        }
        match kind {
            Kind::Object => self.turn_and_scale_object(&mut table),
            Kind::Plant => {
                let scale = get(&table, "scale", 1.0) * stretch;
                set(&mut table, "scale", scale.clamp(0.25, 4.0), Some(1.0));
            }
            _ if self.scale != DVec3::ONE => {
                table
                    .get("radius")
                    .and_then(number)
                    .into_iter()
                    .for_each(|radius| set(&mut table, "radius", radius * stretch, None));
                table.extend(
                    flat(table.get("size"))
                        .map(|size| ("size".into(), list((size * self.scale.xz()).to_array()))),
                );
                map_points(&mut table, |own| own * self.scale.xz(), 0.0);
            }
            _ => {}
        }
        if matches!(kind, Kind::Plant | Kind::Stamp) {
            let degrees = get(&table, "yaw", 0.0) + yaw;
            set(&mut table, "yaw", degrees % 360.0, Some(0.0));
        }
        table
            .get("level")
            .and_then(number)
            .into_iter()
            .for_each(|level| set(&mut table, "level", level + self.shift.y, None));
        Entry { item: entry.item.clone(), table }
    }

    fn turn_and_scale_object(&self, table: &mut Table) {
        if numbers(table.get("at")).len() == 2 {
            set(table, "lift", get(table, "lift", 0.0) + self.shift.y, Some(0.0));
        }
        if self.turn != DQuat::IDENTITY {
            let (yaw, pitch, roll) = (self.turn * rotation(table)).to_euler(EulerRot::YXZ);
            for (key, radians) in [("yaw", yaw), ("pitch", pitch), ("roll", roll)] {
                set(table, key, (radians.to_degrees() * 100.0).round() / 100.0, Some(0.0));
            }
        }
        let scale = self.scale * scale(table);
        if self.scale != DVec3::ONE {
            table.insert(
                "scale".into(),
                if scale == DVec3::splat(scale.x) { tidy(scale.x) } else { list(scale.to_array()) },
            );
        }
    }
}

pub(crate) fn scale(table: &Table) -> DVec3 {
    match numbers(table.get("scale"))[..] {
        [x, y, z] => DVec3::new(x, y, z),
        _ => DVec3::splat(get(table, "scale", 1.0)),
    }
}

pub(crate) fn rotation(table: &Table) -> DQuat {
    let [yaw, pitch, roll] = ["yaw", "pitch", "roll"].map(|key| get(table, key, 0.0).to_radians());
    DQuat::from_euler(EulerRot::YXZ, yaw, pitch, roll)
}

fn map_points(table: &mut Table, moved: impl Fn(DVec2) -> DVec2, rise: f64) {
    for point in points_key(table).and_then(|key| table[key].as_array_mut()).into_iter().flatten() {
        flat(Some(point)).into_iter().for_each(|place| move_point(point, moved(place), rise));
    }
}

#[cfg(test)]
mod tests {
    use toml::toml;
    use wold_source::editing::Item;

    use super::*;

    fn after(motion: Motion, kind: Kind, table: Table) -> Table {
        motion.apply(&Entry { item: Item::of_world(kind, ""), table }).table
    }

    #[test]
    fn a_move_changes_only_the_place() {
        let moved = after(
            Motion::shift(DVec3::new(1.5, 0.0, -2.0)),
            Kind::Object,
            toml! { at = [4, 5] yaw = 30 scale = 2 },
        );
        assert_eq!(moved, toml! { at = [5.5, 3.0] yaw = 30 scale = 2 });
        assert_eq!(
            after(Motion::shift(DVec3::Y), Kind::Object, toml! { at = [4.0, 5.0] }),
            toml! { at = [4.0, 5.0] lift = 1.0 }
        );
    }

    #[test]
    fn a_group_turns_as_one() {
        let quarter = Motion {
            pivot: DVec2::splat(10.0),
            turn: DQuat::from_rotation_y(90_f64.to_radians()),
            ..Motion::shift(DVec3::ZERO)
        };
        assert_eq!(
            after(quarter, Kind::Object, toml! { at = [14, 10] }),
            toml! { at = [10.0, 6.0] yaw = 90.0 }
        );
        assert_eq!(
            after(quarter, Kind::Road, toml! { points = [[14, 1, 10], [10, 2, 12]] }),
            toml! { points = [[10.0, 1.0, 6.0], [12.0, 2.0, 10.0]] }
        );
        let stamp =
            after(quarter, Kind::Stamp, toml! { at = [10, 10] polygon = [[4, 0], [0, 2], [0, 0]] });
        assert!(handles(&stamp)[0].distance(DVec2::new(10.0, 6.0)) < 1e-9);
    }

    #[test]
    fn a_handle_goes_where_it_is_dragged() {
        for mut table in [
            toml! { at = [3, 3] yaw = 30 polygon = [[4, 0], [0, 2], [0, 0]] },
            toml! { at = [3, 3] size = [2, 2] },
            toml! { box = [0, 0, 5, 5] },
            toml! { points = [[0, 0], [1, 1], [2, 0]] },
        ] {
            move_handle(&mut table, 2, DVec2::new(9.0, 7.0));
            assert!(handles(&table)[2].distance(DVec2::new(9.0, 7.0)) < 0.002, "{table}");
        }
    }
}

//! Units of length and angle, by their EPSG codes and by their names.

/// Metres in an international foot.
pub(crate) const FOOT: f64 = 0.3048;
/// Metres in a US survey foot, which is two parts in a million longer.
const SURVEY_FOOT: f64 = 1200.0 / 3937.0;

/// Metres in the unit of length with an EPSG code.
pub(crate) fn length_by_code(code: u16) -> Option<f64> {
    Some(match code {
        1025 => 0.001,
        1033 => 0.01,
        9001 => 1.0,
        9002 => FOOT,
        9003 => SURVEY_FOOT,
        9005 => 0.304_797_265_4,      // Clarke's foot
        9014 => 6.0 * FOOT,           // fathom
        9030 => 1852.0,               // nautical mile
        9031 => 1.000_013_596_5,      // German legal metre
        9033 => 66.0 * SURVEY_FOOT,   // US survey chain
        9034 => 0.66 * SURVEY_FOOT,   // US survey link
        9035 => 5280.0 * SURVEY_FOOT, // US survey mile
        9036 => 1000.0,
        9037 => 0.914_391_796_2,       // Clarke's yard
        9039 => 0.201_166_195_164,     // Clarke's link
        9040 => 0.914_398_414_616_029, // British yard (Sears 1922)
        9041 => 0.304_799_471_538_676, // British foot (Sears 1922)
        9042 => 20.116_765_121_552_6,  // British chain (Sears 1922)
        9084 => 0.914_398_530_744_441, // Indian yard
        9093 => 5280.0 * FOOT,         // statute mile
        9094 => 0.304_799_710_181_509, // Gold Coast foot
        9095 => 0.304_800_749_1,       // British foot (1936)
        9096 => 3.0 * FOOT,            // yard
        9097 => 66.0 * FOOT,           // chain
        9098 => 0.66 * FOOT,           // link
        9301 => 20.116_756,            // British chain (Sears 1922 truncated)
        _ => return None,
    })
}

/// Degrees in the unit of angle with an EPSG code.
pub(crate) fn angle_by_code(code: u16) -> Option<f64> {
    Some(match code {
        9101 => 1.0_f64.to_degrees(),
        9102 | 9122 => 1.0,
        9103 => 1.0 / 60.0,
        9104 => 1.0 / 3600.0,
        9105 | 9106 => 0.9,
        _ => return None,
    })
}

/// Metres in a unit of length as people write it, such as `ft` or `Meters above sea level`.
pub(crate) fn length_by_name(name: &str) -> Option<f64> {
    let name = name.to_lowercase().replace("meter", "metre").replace("feet", "foot");
    let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).collect();
    let is_survey = words.iter().any(|word| matches!(*word, "us" | "survey" | "ftus"));
    let metres = words.iter().find_map(|word| length_by_word(word))?;
    Some(if is_survey && metres == FOOT { SURVEY_FOOT } else { metres })
}

fn length_by_word(word: &str) -> Option<f64> {
    let singular = if word.len() > 4 { word.strip_suffix('s').unwrap_or(word) } else { word };
    Some(match singular {
        "mm" | "millimetre" => 0.001,
        "cm" | "centimetre" => 0.01,
        "dm" | "decimetre" => 0.1,
        "m" | "metre" | "masl" => 1.0,
        "km" | "kilometre" => 1000.0,
        "inch" | "inche" => FOOT / 12.0,
        "ft" | "foot" | "ftus" => FOOT,
        "yd" | "yard" => 3.0 * FOOT,
        "fathom" | "fath" => 6.0 * FOOT,
        _ => return None,
    })
}

/// Whether a unit is one of the many feet that surveys have used.
pub(crate) fn is_foot(metres_per_unit: f64) -> bool {
    (metres_per_unit / FOOT - 1.0).abs() < 1e-4
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_are_known_by_the_names_that_programs_write() {
        for (name, metres) in [
            ("Meters", Some(1.0)),
            ("height in metres above sea level", Some(1.0)),
            ("US survey foot", Some(SURVEY_FOOT)),
            ("Foot_US", Some(SURVEY_FOOT)),
            ("ftUS", Some(SURVEY_FOOT)),
            ("feet", Some(FOOT)),
            ("cm", Some(0.01)),
            ("decimeters", Some(0.1)),
            ("cubit", None),
        ] {
            assert_eq!(length_by_name(name), metres, "{name}");
        }
    }
}

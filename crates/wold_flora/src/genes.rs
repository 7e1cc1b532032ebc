//! Every gene, declared once. Files, checks, breeding, sliders and the manual all come from here.

use std::sync::Arc;

use crate::Grammar;

/// How a gene's values are spread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scale {
    /// Equal differences matter equally.
    Linear,
    /// Equal ratios matter equally.
    Ratio,
    /// Whole numbers.
    Whole,
    /// Degrees round the colour wheel, whose ends meet.
    Hue,
}

/// The name, range and meaning of one of [`Dna`]'s numbers.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Gene {
    /// The gene's name, as files and grammars spell it.
    pub name: &'static str,
    /// The part of the plant that it shapes. Genes of a group tend to be inherited together.
    pub group: &'static str,
    /// The least and greatest value.
    pub range: [f32; 2],
    /// The gene's value where a file leaves it out.
    pub default: f32,
    /// How the gene's values are spread over its range.
    pub scale: Scale,
    /// What the gene does, in a sentence.
    pub description: &'static str,
    read: fn(&Dna) -> f32,
    write: fn(&mut Dna, f32),
}

impl Gene {
    /// The gene's value in `dna`.
    pub fn get(&self, dna: &Dna) -> f32 {
        (self.read)(dna)
    }

    /// Sets the gene in `dna` to the allowed value that is nearest to `value`. NaN sets its default.
    pub fn set(&self, dna: &mut Dna, value: f32) {
        let [low, high] = self.range;
        let value = if self.scale == Scale::Whole { value.round() } else { value };
        let value = if value.is_nan() { self.default } else { value.clamp(low, high) };
        (self.write)(dna, value);
    }
}

/// Declares [`Dna`], its defaults and [`GENES`] from lines of `name: Scale low..=high, default, "description";`.
macro_rules! genes {
    ($($group:literal { $($name:ident: $scale:ident $low:literal..=$high:literal, $default:literal, $description:literal;)* })*) => {
        /// All that describes a species or one of its individuals. A gene out of its range grows
        /// as the nearest value within it.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct Dna {
            $($(#[doc = $description] pub $name: f32,)*)*
            /// The grammar that it grows by, in place of the built-in one.
            pub grammar: Option<Arc<Grammar>>,
        }

        impl Default for Dna {
            fn default() -> Self {
                Self { $($($name: $default,)*)* grammar: None }
            }
        }

        /// Every gene, group by group.
        pub const GENES: &[Gene] = &[$($(Gene {
            name: stringify!($name),
            group: $group,
            range: [$low, $high],
            default: $default,
            scale: Scale::$scale,
            description: $description,
            read: |dna| dna.$name,
            write: |dna, value| dna.$name = value,
        },)*)*];
    };
}

// Stored files rely on these defaults, and on these ranges never narrowing.
genes! {
    "Form" {
        height: Ratio 0.1..=50.0, 10.0, "Metres from its foot to its top when grown, or to its side if that is farther.";
        iterations: Whole 0.0..=4.0, 3.0, "How many times it branches. At 0, leaves grow straight from the stems.";
        stems: Whole 1.0..=16.0, 1.0, "How many stems rise from the ground.";
        stem_lean: Linear 0.0..=60.0, 4.0, "Degrees by which the outer stems lean.";
        bare_trunk: Linear 0.02..=0.95, 0.25, "The share of a stem that has no branches.";
        leader: Linear 0.0..=1.0, 0.5, "At 1 the trunk runs to the top; at 0 it parts into limbs.";
        crown_shape: Linear 0.0..=1.0, 0.4, "Where the crown is widest: 0 is a cone, 0.5 a ball and 1 a vase.";
        branches: Ratio 4.0..=120.0, 16.0, "How many branches the stems bear.";
        whorl: Whole 1.0..=6.0, 1.0, "How many of them leave a stem together.";
        phyllotaxis: Linear 100.0..=170.0, 137.5, "Degrees round the stem from one branch to the next.";
        branch_angle: Linear 15.0..=125.0, 65.0, "Degrees between a stem and its lowest branches.";
        max_branch_length: Linear 0.12..=0.8, 0.4, "How far the longest branches spread, as a share of the height.";
        twigs: Linear 2.0..=12.0, 5.0, "How many smaller branches each branch bears.";
        twig_length: Linear 0.2..=0.7, 0.48, "Their length, as a share of their parent's.";
        twig_angle: Linear 20.0..=80.0, 48.0, "Degrees between them and their parent.";
        flatness: Linear 0.0..=1.0, 0.2, "How nearly twigs and leaves lie in level sheets.";
        branch_spikiness: Linear 0.0..=1.0, 0.3, "How sharply a branch zigzags at each fork.";
        gnarl: Linear 0.0..=1.0, 0.3, "How much trunks and branches wander.";
        sag: Linear 0.0..=1.0, 0.15, "How far branches bow under their weight.";
        reach: Linear 0.0..=1.0, 0.35, "How strongly their ends turn up to the light.";
        weep: Linear 0.0..=1.0, 0.0, "How far the last twigs hang.";
        stiffness: Linear 0.0..=1.0, 0.6, "How well it stands against the wind.";
    }
    "Wood" {
        branch_width: Ratio 0.008..=0.14, 0.05, "The trunk's thickness, as a share of the height.";
        branch_taper: Linear 0.0..=1.0, 0.5, "How quickly the wood thins towards the tips.";
        roots: Linear 0.0..=1.0, 0.5, "How far the foot flares, and roots spread over the ground.";
        knots: Linear 0.0..=1.0, 0.2, "How many knots swell from thick wood.";
        stubs: Linear 0.0..=1.0, 0.1, "How many broken branches are left on the trunk.";
        thorns: Linear 0.0..=1.0, 0.0, "How many thorns it has.";
        bark_color: Hue 0.0..=360.0, 28.0, "The bark's hue: 0 is red, 120 green and 240 blue.";
        bark_saturation: Linear 0.0..=1.0, 0.3, "From grey bark to vivid.";
        bark_lightness: Linear 0.15..=0.95, 0.42, "From dark bark to pale.";
        bark_furrows: Linear 0.0..=1.0, 0.7, "How deep the cracks along the bark are.";
        bark_rings: Linear 0.0..=1.0, 0.0, "How strong the marks across the bark are.";
    }
    "Leaves" {
        foliage: Linear 0.3..=2.0, 1.0, "How thickly sprays of leaves clothe it.";
        spray_size: Ratio 0.05..=1.0, 0.11, "A spray's or frond's length, as a share of the height.";
        spray_leaves: Ratio 3.0..=800.0, 36.0, "How many leaves a spray has.";
        spray_forks: Whole 0.0..=14.0, 4.0, "How many side shoots a spray has.";
        droop: Linear 0.0..=1.0, 0.2, "How far sprays arch and hang.";
        max_leaf_size: Ratio 0.05..=1.0, 0.19, "The largest leaf's length, as a share of its spray's.";
        leaf_shape: Linear 0.0..=1.0, 0.4, "From a spearhead, widest at its foot, to a paddle with a round end.";
        leaf_aspect_ratio: Ratio 1.0..=40.0, 1.8, "A leaf's length over its width.";
        leaf_lobes: Linear 0.0..=1.0, 0.0, "How deeply its edge is cut.";
        leaf_angle: Linear 8.0..=85.0, 50.0, "Degrees between a leaf and its shoot.";
        leaf_scatter: Linear 0.0..=1.0, 0.8, "From the even ranks of a frond to a tangle.";
        base_color: Hue 0.0..=360.0, 92.0, "The leaves' hue.";
        color_variation: Linear 0.0..=1.0, 0.3, "How far hue and lightness stray, from leaf to leaf and from foot to tip.";
        saturation: Linear 0.1..=1.0, 0.62, "From grey leaves to vivid.";
        lightness: Linear 0.2..=0.95, 0.5, "From dark leaves to pale.";
    }
    "Flowers" {
        flowers: Linear 0.0..=1.0, 0.0, "The share of tips that end in a flower.";
        blossom: Linear 0.0..=1.0, 0.0, "The share of sprays that turn to blossom.";
        petal_count: Whole 3.0..=24.0, 5.0, "Petals in each layer.";
        petal_layers: Whole 1.0..=4.0, 2.0, "Layers of petals.";
        petal_size: Ratio 0.08..=0.7, 0.2, "A petal's length, as a share of a spray's.";
        petal_shape: Linear 0.0..=1.0, 0.7, "From pointed petals to round ones.";
        petal_color: Hue 0.0..=360.0, 340.0, "The petals' hue.";
        petal_saturation: Linear 0.0..=1.0, 0.5, "From white petals to vivid.";
    }
    "Seasons" {
        leaf_fall: Linear 0.0..=1.0, 0.0, "The share of its leaves that turn in autumn, and are gone in winter. At 0 it is evergreen.";
        autumn_color: Hue 0.0..=360.0, 36.0, "The hue that its leaves turn.";
        spring_blossom: Linear 0.0..=1.0, 0.0, "How thickly it blossoms in spring, in the colour of its petals.";
    }
}

impl Dna {
    /// The metres that a gale moves the top of the grown trunk, the tip of a branch and that of a spray.
    pub fn sway(&self) -> [f32; 3] {
        let dna = self.clamped();
        let flexibility = 1.0 - 0.85 * dna.stiffness;
        let trunk = 0.2 * flexibility * flexibility + 0.015;
        let branch = 0.05 * flexibility;
        let spray = 0.11 * dna.spray_share();
        [trunk, branch, spray].map(|share| share * dna.height)
    }

    /// A copy with every gene in its range.
    pub(crate) fn clamped(&self) -> Self {
        let mut dna = self.clone();
        for gene in GENES {
            gene.set(&mut dna, gene.get(self));
        }
        dna
    }

    /// A spray's length, as a share of the plant's height.
    pub(crate) fn spray_share(&self) -> f32 {
        // With few branches to bear them, sprays must be large, or the plant would be a bare pole.
        // `built_in.lsys` has the same table.
        let least = match self.iterations as u32 {
            0 => 0.22,
            1 => 0.12,
            2 => 0.07,
            _ => 0.0,
        };
        self.spray_size.max(least)
    }
}

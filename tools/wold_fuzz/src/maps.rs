//! The parsers of OpenStreetMap and GeoJSON, and the import of what they read.

use std::fs;

use wold_core::{IoContext, Result};
use wold_elevation::ReadOptions;
use wold_maps::NewFeatures;

use crate::text::to_inputs;

/// A slope of 160 m by 160 m in UTM zone 31 N, whose south-west corner is at 3° E on the equator.
const GROUND: &str = "ncols 4\nnrows 4\nxllcorner 500000\nyllcorner 0\ncellsize 40\n\
                      9 10 11 12\n8 9 10 11\n7 8 9 10\n6 7 8 9\n";

pub(crate) fn osm_seeds() -> Vec<Vec<u8>> {
    to_inputs(&[r#"<osm version="0.6">
<node id="1" lat="0.0003" lon="3.0003"/><node id="2" lat="0.0003" lon="3.0011"/>
<node id="3" lat="0.0011" lon="3.0011"/><node id="4" lat="0.0011" lon="3.0003"/>
<node id="5" lat="0.0006" lon="3.0006"/><node id="6" lat="0.0006" lon="3.0007"/>
<node id="7" lat="0.0007" lon="3.0007"><tag k="natural" v="tree"/></node>
<way id="1"><nd ref="1"/><nd ref="2"/><tag k="highway" v="primary"/><tag k="bridge" v="yes"/><tag k="width" v="7 m"/></way>
<way id="2"><nd ref="2"/><nd ref="3"/><nd ref="4"/><nd ref="1"/><tag k="waterway" v="stream"/></way>
<way id="3"><nd ref="5"/><nd ref="6"/><nd ref="7"/><nd ref="5"/><tag k="building" v="yes"/><tag k="building:levels" v="2"/></way>
<relation id="1"><member type="way" ref="1" role="outer"/><member type="way" ref="2" role="outer"/>
<member type="way" ref="3" role="inner"/><tag k="type" v="multipolygon"/><tag k="landuse" v="forest"/></relation>
</osm>"#])
}

pub(crate) fn geojson_seeds() -> Vec<Vec<u8>> {
    to_inputs(&[
        r#"{ "type": "Feature", "id": 1, "properties": { "highway": "track", "lanes": 2 },
"geometry": { "type": "LineString", "coordinates": [[3.0003, 0.0003], [3.0008, 0.0004], [3.001, 0.001]] } }"#,
        r#"{ "type": "FeatureCollection", "features": [
{ "type": "Feature", "properties": { "natural": "water" }, "geometry": { "type": "MultiPolygon",
"coordinates": [[[[3.0003, 0.0003], [3.0006, 0.0003], [3.0006, 0.0006], [3.0003, 0.0003]]]] } },
{ "type": "Feature", "properties": { "building": "house", "height": 6.5 }, "geometry": { "type": "Polygon",
"coordinates": [[[3.0008, 0.0008], [3.0009, 0.0008], [3.0009, 0.0009], [3.0008, 0.0008]]] } }] }"#,
    ])
}

/// Imports an input as OpenStreetMap's XML.
pub(crate) fn read_osm(input: &[u8]) -> Result<()> {
    import("fuzzed.osm", input)
}

/// Imports an input as GeoJSON.
pub(crate) fn read_geojson(input: &[u8]) -> Result<()> {
    import("fuzzed.geojson", input)
}

/// Lays the map in a file of some `name` over a small new world.
fn import(name: &str, input: &[u8]) -> Result<()> {
    let folder = tempfile::tempdir().expect("there is a scratch folder");
    let world = folder.path().join("world");
    let ground = folder.path().join("ground.asc");
    fs::write(&ground, GROUND).in_file(&ground)?;
    let options = ReadOptions { crs: Some("EPSG:32631".into()), ..ReadOptions::default() };
    wold_import::import_bare(&world, &[ground], &options, &|_, _, _| {})?;

    let map = folder.path().join(name);
    fs::write(&map, input).in_file(&map)?;
    let features = NewFeatures { files: vec![map], ..NewFeatures::default() };
    wold_source::editing::change(&world, |draft| {
        wold_maps::import(draft, &features, &|_, _, _| {})
    })?;
    Ok(())
}

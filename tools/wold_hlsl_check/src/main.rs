//! Compiles each `NAME.PROFILE.ENTRY_POINT.hlsl` in a folder with DXC, which must be on the library path.
//!
//! Outpost's test `each_translates_to_hlsl_and_msl` writes such files into the folder that `WOLD_HLSL` names.

use std::error::Error;
use std::fs;
use std::path::Path;

/// What wgpu tells DXC.
const ARGUMENTS: [&str; 4] = ["-HV", "2018", "-no-warnings", "-Ges"];

fn compile(file: &Path) -> Result<(), Box<dyn Error>> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let parts: Vec<&str> = name.split('.').collect();
    let [_, profile, entry_point, "hlsl"] = parts[..] else {
        return Err("its name is not NAME.PROFILE.ENTRY_POINT.hlsl".into());
    };
    let source = fs::read_to_string(file)?;
    hassle_rs::compile_hlsl(&name, &source, entry_point, profile, &ARGUMENTS, &[])?;
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args_os().nth(1).ok_or("usage: wold_hlsl_check FOLDER")?;
    let mut compiled = 0;
    let mut failed = 0;
    for entry in fs::read_dir(folder)? {
        let file = entry?.path();
        match compile(&file) {
            Ok(()) => compiled += 1,
            Err(error) => {
                eprintln!("{}: {error}", file.display());
                failed += 1;
            }
        }
    }
    let summary = format!("DXC compiled {compiled} shaders, and refused {failed}");
    if compiled == 0 || failed > 0 {
        return Err(summary.into());
    }
    println!("{summary}");
    Ok(())
}

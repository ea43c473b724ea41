//! Writes each figure of a data folder as SVG, CSV and SQL.

use std::{env, error::Error, fs, path::Path};

use toolsweep_datasets::DataFolder;

fn main() -> Result<(), Box<dyn Error>> {
    let [data, out] = &env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: export DATA_FOLDER OUTPUT_FOLDER".into());
    };
    fs::create_dir_all(out)?;
    for figure in toolsweep_figures::figures(&DataFolder::open(data)?)? {
        for (extension, text) in [("svg", figure.svg()), ("csv", figure.csv()), ("sql", figure.sql)] {
            fs::write(Path::new(out).join(&figure.id).with_extension(extension), text)?;
        }
    }
    Ok(())
}

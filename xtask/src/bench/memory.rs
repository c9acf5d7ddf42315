//! The table of the memory that `compile` takes for a large log, in the forms in which servers deliver one.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;

use super::Setup;
use super::kitchen::COPIES;
use crate::tables::{header, row};

pub(super) fn table(setup: &Setup) -> Result<String> {
    let (in_turn, mixed) = (setup.kitchen.copies(COPIES)?, setup.kitchen.mixed(COPIES)?);
    let megabytes = mixed.path.metadata()?.len() as f64 / 1e6;
    let first = format!("{} rows, {megabytes:.0} MB as plain CSV", mixed.rows);
    let mut table = header(&[&first, "seconds", "peak MB", "times the plain size"]);
    let logs = [
        ("one session after another", in_turn.path),
        ("sessions mixed by time", mixed.path.clone()),
        ("the same, gzipped", gzipped(&mixed.path)?),
    ];
    for (form, log) in logs {
        let cells = match setup.behaviorc.compile(&setup.kitchen.pack, &log, 1)? {
            Some(cost) => {
                let peak = cost.peak_megabytes;
                [format!("{:.1}", cost.seconds), format!("{peak:.0}"), format!("{:.2}", peak / megabytes)]
            }
            None => [setup.too_slow(), "-".to_owned(), "-".to_owned()],
        };
        row(&mut table, &[form], &cells);
    }
    Ok(table)
}

fn gzipped(table: &Path) -> Result<PathBuf> {
    let path = table.with_extension("csv.gz");
    let mut encoder = GzEncoder::new(File::create(&path)?, Compression::fast());
    std::io::copy(&mut File::open(table)?, &mut encoder)?;
    encoder.finish()?;
    Ok(path)
}

//! Large tables, made of the Overcooked games.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::root;

/// How many copies of the Overcooked games make the large table: about two million rows.
pub(super) const COPIES: usize = 40;

/// The columns that are kept, which leaves out the annotations.
const COLUMNS: [&str; 10] = ["session", "time", "actor", "action", "object", "state", "target", "at", "text", "act"];

/// The corpus, and the pack that is written for it.
pub(super) struct Kitchen {
    pub corpus: PathBuf,
    pub pack: PathBuf,
    scratch: PathBuf,
}

/// A CSV file.
pub(super) struct TableFile {
    pub path: PathBuf,
    pub rows: usize,
}

/// A row of the corpus.
pub(super) struct Row {
    pub session: String,
    pub seconds: f64,
    /// The cells of the other columns.
    cells: Vec<String>,
}

impl Row {
    /// The verb.
    pub(super) fn action(&self) -> &str {
        &self.cells[1]
    }

    /// The columns after `session` and `time`, each with its cell.
    pub(super) fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        COLUMNS[2..].iter().copied().zip(self.cells.iter().map(String::as_str))
    }
}

impl Kitchen {
    pub(super) fn new(corpus: PathBuf, scratch: &Path) -> Self {
        Self { corpus, pack: root().join("grammars/overcooked"), scratch: scratch.to_owned() }
    }

    /// Every row, a game after a game.
    pub(super) fn rows(&self) -> Result<Vec<Row>> {
        let cannot_read = || format!("cannot read {}", self.corpus.display());
        let mut reader = csv::Reader::from_path(&self.corpus).with_context(cannot_read)?;
        let header = reader.headers()?;
        let places: Vec<usize> = COLUMNS.iter().filter_map(|&name| header.iter().position(|it| it == name)).collect();
        ensure!(places.len() == COLUMNS.len(), "{} lacks one of the columns {COLUMNS:?}", self.corpus.display());
        let mut rows = Vec::new();
        for record in reader.records() {
            let record = record.with_context(cannot_read)?;
            rows.push(Row {
                session: record[places[0]].to_owned(),
                seconds: record[places[1]].parse().with_context(cannot_read)?,
                cells: places[2..].iter().map(|&place| record[place].to_owned()).collect(),
            });
        }
        Ok(rows)
    }

    /// The games, `copies` times over, each copy's sessions under new names.
    pub(super) fn copies(&self, copies: usize) -> Result<TableFile> {
        let (rows, mut writer) = (self.rows()?, self.writer(&format!("copies-{copies}.csv"))?);
        for copy in 0..copies {
            for row in &rows {
                writer.write(&format!("{copy}-{}", row.session), row.seconds, row)?;
            }
        }
        writer.finish()
    }

    /// The same rows in order of time, as a server would log them if all of the games were played at once.
    pub(super) fn mixed(&self, copies: usize) -> Result<TableFile> {
        let (mut rows, mut writer) = (self.rows()?, self.writer(&format!("mixed-{copies}.csv"))?);
        rows.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        for row in &rows {
            for copy in 0..copies {
                writer.write(&format!("{copy}-{}", row.session), row.seconds, row)?;
            }
        }
        writer.finish()
    }

    /// One session, in which the first `games` games are played one after another, `times` times over.
    pub(super) fn joined(&self, games: usize, times: usize) -> Result<TableFile> {
        let (rows, mut writer) = (self.rows()?, self.writer(&format!("joined-{games}-{times}.csv"))?);
        let mut start = 0.0;
        for _ in 0..times {
            for game in rows.chunk_by(|a, b| a.session == b.session).take(games) {
                for row in game {
                    writer.write("joined", start + row.seconds, row)?;
                }
                start += game.last().map_or(0.0, |last| last.seconds.ceil()) + 1.0;
            }
        }
        writer.finish()
    }

    fn writer(&self, name: &str) -> Result<Writer> {
        let path = self.scratch.join(name);
        let mut csv = csv::Writer::from_path(&path)?;
        csv.write_record(COLUMNS)?;
        Ok(Writer { csv, table: TableFile { path, rows: 0 } })
    }
}

struct Writer {
    csv: csv::Writer<File>,
    table: TableFile,
}

impl Writer {
    fn write(&mut self, session: &str, seconds: f64, row: &Row) -> Result<()> {
        self.csv.write_field(session)?;
        self.csv.write_field(format!("{seconds:.3}"))?;
        self.csv.write_record(&row.cells)?;
        self.table.rows += 1;
        Ok(())
    }

    fn finish(mut self) -> Result<TableFile> {
        self.csv.flush()?;
        Ok(self.table)
    }
}

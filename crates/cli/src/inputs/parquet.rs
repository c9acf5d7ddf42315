//! Parquet files, as the batches of one frame.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use arrow_array::{RecordBatch, RecordBatchOptions, RecordBatchReader, StringArray};
use arrow_schema::{DataType, Field, FieldRef, Schema, SchemaRef};
use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::Key;
use behaviorc_lexer::columns::{Batches, Frame, Piece};
use behaviorc_pack::unreadable;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::errors::ParquetError;

use super::folders::ends_in;
use super::partitions::{self, Partition};

pub(super) const ENDINGS: [&str; 3] = ["parquet", "parq", "pq"];

/// A row group is read in pieces of at most this many rows. Each decodes the group's dictionaries again.
const MOST_ROWS: usize = 128 << 10;

/// The most rows that a file may say it has. Past this, its footer is taken to be damaged.
const MOST_IN_A_FILE: i64 = 1 << 36;

/// Whether `path` is a file that is named as Parquet, or starts as that.
pub(super) fn is_parquet(path: &Path) -> bool {
    path.is_file() && (ends_in(path, &ENDINGS) || File::open(path).is_ok_and(starts_as_parquet))
}

/// The magic number is text, so the first byte of the structure that follows it counts too.
pub(super) fn starts_as_parquet(mut source: impl Read) -> bool {
    let mut start = [0; 5];
    source.read_exact(&mut start).is_ok() && start == *b"PAR1\x15"
}

/// The table `name`, which has the rows of all of `files`.
pub(super) fn frame(name: &Path, files: &[Arc<ParquetFile>]) -> Result<Frame, Box<Diagnostic>> {
    let mut stretches = Vec::new();
    for file in files {
        let mut rows_before = 0;
        for (group, own) in file.metadata.metadata().row_groups().iter().enumerate() {
            let count = own.num_rows() as usize;
            for offset in (0..count).step_by(MOST_ROWS) {
                let rows = MOST_ROWS.min(count - offset);
                stretches.push(Stretch { file: file.clone(), group, offset, rows, rows_before });
                rows_before += rows;
            }
        }
    }
    Frame::new(&name.display().to_string(), ParquetFiles { files: files.to_vec(), stretches })
}

/// A file whose footer has been read.
pub(super) struct ParquetFile {
    pub path: PathBuf,
    metadata: ArrowReaderMetadata,
    /// The same, with each column of text as a dictionary, which is how most are stored.
    with_dictionaries: ArrowReaderMetadata,
    /// Those that its folders give it, and that it does not have itself.
    partitions: Vec<Partition>,
    version: Version,
}

/// A file's length, and when it was last written.
#[derive(PartialEq)]
struct Version(u64, Option<SystemTime>);

impl Version {
    fn of(metadata: &fs::Metadata) -> Self {
        Self(metadata.len(), metadata.modified().ok())
    }
}

impl ParquetFile {
    pub(super) fn open(path: &Path) -> Result<Self, Box<Diagnostic>> {
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| unreadable(&name, &error))?;
        let version = Version::of(&file.metadata().map_err(|error| unreadable(&name, &error))?);
        let damaged = |cause: &str| {
            let error = Diagnostic::error(format!("`{name}` is not a whole Parquet file: {cause}"));
            error.at(Place::file(&name)).hint("it may have been cut short, or still be being written")
        };
        let metadata =
            guarded(|| ArrowReaderMetadata::load(&file, ArrowReaderOptions::new())).map_err(|cause| damaged(&cause))?;
        let mut counts = metadata.metadata().row_groups().iter().map(|group| group.num_rows());
        let total =
            counts.try_fold(0, |total, count| (0..=MOST_IN_A_FILE - total).contains(&count).then(|| total + count));
        if total.is_none() {
            return Err(damaged("its count of rows cannot be right").into());
        }
        let fields = metadata.schema().fields();
        let hint = ArrowReaderOptions::new()
            .with_schema(Arc::new(Schema::new(Vec::from_iter(fields.iter().map(as_dictionary)))));
        let with_dictionaries = guarded(|| ArrowReaderMetadata::try_new(metadata.metadata().clone(), hint));
        let mut partitions = partitions::of(path);
        partitions.retain(|partition| fields.iter().all(|field| Key::of(field.name()) != Key::of(&partition.column)));
        let with_dictionaries = with_dictionaries.unwrap_or_else(|_| metadata.clone());
        Ok(Self { path: path.to_owned(), metadata, with_dictionaries, partitions, version })
    }

    /// `schema`, and then a column for each partition.
    fn with_partitions(&self, schema: &Schema, partitions: &[&Partition]) -> SchemaRef {
        let added = partitions.iter().map(|partition| Arc::new(Field::new(&partition.column, DataType::Utf8, true)));
        let fields: Vec<FieldRef> = schema.fields().iter().cloned().chain(added).collect();
        Arc::new(Schema::new_with_metadata(fields, self.metadata.schema().metadata().clone()))
    }
}

fn as_dictionary(field: &FieldRef) -> Field {
    let kind = match field.data_type() {
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => {
            DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into())
        }
        DataType::Struct(members) => DataType::Struct(members.iter().map(as_dictionary).collect()),
        other => other.clone(),
    };
    Field::clone(field).with_data_type(kind)
}

/// The `parquet` crate panics on some damaged files.
fn guarded<T>(read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, String> {
    match crate::panics::catch(read) {
        Ok(result) => result.map_err(|error| error.to_string().replace("Parquet error: ", "")),
        Err(_) => Err("its contents are damaged".to_owned()),
    }
}

struct ParquetFiles {
    files: Vec<Arc<ParquetFile>>,
    stretches: Vec<Stretch>,
}

/// Some rows of one row group.
struct Stretch {
    file: Arc<ParquetFile>,
    group: usize,
    /// How many rows of the group come before them.
    offset: usize,
    rows: usize,
    /// How many of the file do.
    rows_before: usize,
}

impl Batches for ParquetFiles {
    fn schemas(&self) -> Vec<SchemaRef> {
        let schema =
            |file: &Arc<ParquetFile>| file.with_partitions(file.metadata.schema(), &Vec::from_iter(&file.partitions));
        self.files.iter().map(schema).collect()
    }

    fn pieces(&self) -> Vec<Piece> {
        let piece = |stretch: &Stretch| Piece {
            file: Some(stretch.file.path.display().to_string()),
            rows_before: stretch.rows_before,
            rows: stretch.rows,
        };
        self.stretches.iter().map(piece).collect()
    }

    fn read(&self, piece: usize, columns: Option<&[&str]>) -> io::Result<RecordBatch> {
        let stretch = &self.stretches[piece];
        let (file, path) = (File::open(&stretch.file.path)?, stretch.file.path.display());
        if Version::of(&file.metadata()?) != stretch.file.version {
            return Err(io::Error::other(format!("`{path}` changed while it was being read")));
        }
        let read = guarded(|| stretch.read(file, columns));
        read.map_err(|cause| io::Error::other(format!("after row {} of `{path}`, {cause}", stretch.rows_before)))
    }
}

impl Stretch {
    fn read(&self, file: File, columns: Option<&[&str]>) -> Result<RecordBatch, ParquetError> {
        let own = &*self.file;
        let keys: Option<Vec<Key>> = columns.map(|columns| columns.iter().map(|column| Key::of(column)).collect());
        let is_read = |name: &str| keys.as_ref().is_none_or(|keys| keys.contains(&Key::of(name.trim())));
        // A list or a map is one column of ours, and all of the leaves below it.
        let stored = own.metadata.parquet_schema();
        let leaves = (0..stored.num_columns()).filter(|&leaf| {
            let path: Vec<&str> = stored.columns()[leaf].path().parts().iter().map(|part| part.trim()).collect();
            (1..=path.len()).any(|length| is_read(&path[..length].join(".")))
        });
        let metadata = if columns.is_some() { &own.with_dictionaries } else { &own.metadata };
        let mut reader = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata.clone())
            .with_projection(ProjectionMask::leaves(stored, leaves))
            .with_row_groups(vec![self.group])
            .with_offset(self.offset)
            .with_limit(self.rows)
            .with_batch_size(self.rows)
            .build()?;
        let batch = reader.next().transpose()?.filter(|batch| batch.num_rows() == self.rows);
        let batch = batch.ok_or_else(|| ParquetError::General("it has fewer rows than it says".to_owned()))?;
        let partitions: Vec<&Partition> =
            own.partitions.iter().filter(|partition| is_read(&partition.column)).collect();
        let mut arrays = batch.columns().to_vec();
        for partition in &partitions {
            arrays.push(Arc::new(StringArray::from(vec![partition.value.as_deref(); self.rows])));
        }
        let counted = RecordBatchOptions::new().with_row_count(Some(self.rows));
        Ok(RecordBatch::try_new_with_options(own.with_partitions(&reader.schema(), &partitions), arrays, &counted)?)
    }
}

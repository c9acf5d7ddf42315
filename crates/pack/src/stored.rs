//! The files that `learn` writes beside the rules.
//!
//! Each is in an [`Envelope`]. A released version's structs and features never change: add a new version, and go on
//! reading the old.

use behaviorc_events::{Key, Name};
use behaviorc_lexer::acts::{Classifier, Labels};
use behaviorc_live::envelope::{DAMAGED, Envelope};
use behaviorc_recognizer::weighted::{LevelWeights, Schema, Table, Weights};
use serde::{Deserialize, Serialize};

/// Something that a pack keeps in a file of its own.
pub trait Stored: Sized {
    /// The file's name in the pack.
    const FILE: &str;
    /// The bytes that the file starts with.
    const MAGIC: &[u8; 8];

    /// The file's contents.
    fn to_bytes(&self) -> Vec<u8>;

    /// Reads the file's contents, or says what is wrong with them.
    fn from_bytes(bytes: &[u8]) -> Result<Self, String>;
}

const fn learned(magic: &'static [u8; 8]) -> Envelope {
    Envelope { magic, version: 1, foreign: "it was not written by `behaviorc learn`" }
}

fn texts(names: &[Name]) -> Vec<String> {
    names.iter().map(Name::to_string).collect()
}

fn names(texts: &[String]) -> Vec<Name> {
    texts.iter().map(|text| Name::verbatim(text)).collect()
}

#[derive(Serialize, Deserialize)]
struct WeightsV1 {
    /// The token, part and link fields.
    fields: [Vec<String>; 3],
    look_ahead: u16,
    levels: Vec<LevelV1>,
}

#[derive(Serialize, Deserialize)]
struct LevelV1 {
    tasks: Vec<String>,
    members: Vec<u64>,
    open: u8,
    bits: u8,
    /// Each weight that is not zero: how many zeros come before it, and its size in [`WEIGHT_STEP`]s.
    cells: Vec<(u32, i16)>,
}

const WEIGHT_STEP: f32 = 1.0 / 128.0;

impl Stored for Weights {
    const FILE: &str = "weights.bin";
    const MAGIC: &[u8; 8] = b"BHVCWGHT";

    fn to_bytes(&self) -> Vec<u8> {
        let level = |level: &LevelWeights| {
            let steps = level
                .table
                .cells
                .iter()
                .map(|weight| (weight / WEIGHT_STEP).round() as i16)
                .zip(0..)
                .filter(|&(steps, _)| steps != 0);
            let cells = steps
                .scan(0, |next, (steps, place)| Some((place - std::mem::replace(next, place + 1), steps)))
                .collect();
            let members = level.members.iter().map(|member| member.0).collect();
            LevelV1 {
                tasks: texts(&level.tasks),
                members,
                open: level.open as u8,
                bits: level.table.bits() as u8,
                cells,
            }
        };
        let Schema { token, parts, links } = &self.schema;
        let fields = [token, parts, links].map(|fields| texts(fields));
        learned(Self::MAGIC).seal(&WeightsV1 {
            fields,
            look_ahead: self.look_ahead as u16,
            levels: self.levels.iter().map(level).collect(),
        })
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let (_, WeightsV1 { fields, look_ahead, levels }) = learned(Self::MAGIC).open(bytes)?;
        let level = |LevelV1 { tasks, members, open, bits, cells }: LevelV1| {
            let mut table = (bits <= 24).then(|| Table::new(bits.into(), 2 * (tasks.len() + 1)))?;
            let mut rest = table.cells.iter_mut();
            cells.into_iter().try_for_each(|(zeros, steps)| {
                rest.nth(zeros as usize).map(|cell| *cell = f32::from(steps) * WEIGHT_STEP)
            })?;
            Some(LevelWeights {
                tasks: names(&tasks),
                members: members.into_iter().map(Key).collect(),
                open: open.max(1).into(),
                table,
            })
        };
        let [token, parts, links] = fields.map(|fields| names(&fields));
        let levels = levels.into_iter().map(level).collect::<Option<_>>().ok_or(DAMAGED)?;
        Ok(Self { schema: Schema { token, parts, links }, look_ahead: look_ahead.into(), levels })
    }
}

#[derive(Serialize, Deserialize)]
struct ClassifierV1 {
    acts: Vec<String>,
    mention: f32,
    /// In order of feature.
    rows: Vec<(u32, Vec<(u16, i8)>)>,
}

impl Stored for Classifier {
    const FILE: &str = "acts.bin";
    const MAGIC: &[u8; 8] = b"BHVCACTS";

    fn to_bytes(&self) -> Vec<u8> {
        let mut rows: Vec<_> = self.rows.iter().map(|(&feature, row)| (feature, row.to_vec())).collect();
        rows.sort_unstable();
        learned(Self::MAGIC).seal(&ClassifierV1 { acts: texts(self.labels.acts()), mention: self.mention, rows })
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let (_, ClassifierV1 { acts, mention, rows }) = learned(Self::MAGIC).open(bytes)?;
        let fits = |labels: &Labels| {
            rows.iter().flat_map(|(_, row)| row).all(|&(column, _)| usize::from(column) < labels.columns())
        };
        let labels = Labels::new(names(&acts)).filter(fits).ok_or(DAMAGED)?;
        Ok(Self { labels, mention, rows: rows.into_iter().map(|(feature, row)| (feature, row.into())).collect() })
    }
}

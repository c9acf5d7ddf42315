//! The files that `learn` writes beside the rules.
//!
//! Each is in an [`Envelope`]. A released version's structs and features never change: add a new version, and go on
//! reading the old.

use behaviorc_events::{Key, Name};
use behaviorc_lexer::acts::{Classifier, Labels};
use behaviorc_live::envelope::{DAMAGED, Envelope, parse};
use behaviorc_recognizer::weighted::{Edition, LevelWeights, Scale, Schema, Table, Weights};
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

const fn learned(magic: &'static [u8; 8], version: u32) -> Envelope {
    Envelope { magic, version, foreign: "it was not written by `behaviorc learn`" }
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
    table: TableV1,
}

#[derive(Serialize, Deserialize)]
struct TableV1 {
    bits: u8,
    /// Each weight that is not zero: how many zeros come before it, and its size in [`WEIGHT_STEP`]s.
    cells: Vec<(u32, i16)>,
}

const WEIGHT_STEP: f32 = 1.0 / 128.0;

/// What version 2 has after the body of version 1.
#[derive(Serialize, Deserialize)]
struct WeightsV2 {
    scales: Vec<(String, Vec<f64>)>,
    binding: Option<String>,
    /// For each level.
    namers: Vec<Option<TableV1>>,
}

impl TableV1 {
    fn of(table: &Table) -> Self {
        let (mut cells, mut zeros) = (Vec::new(), 0);
        for weight in &table.cells {
            match (weight / WEIGHT_STEP).round() as i16 {
                0 => zeros += 1,
                steps => cells.push((std::mem::take(&mut zeros), steps)),
            }
        }
        Self { bits: table.bits() as u8, cells }
    }

    /// `width` is that of its rows.
    fn open(self, width: usize) -> Option<Table> {
        let mut table = (self.bits <= 24).then(|| Table::new(self.bits.into(), width))?;
        let mut rest = table.cells.iter_mut();
        for (zeros, steps) in self.cells {
            *rest.nth(zeros as usize)? = f32::from(steps) * WEIGHT_STEP;
        }
        Some(table)
    }
}

impl WeightsV1 {
    fn of(weights: &Weights) -> Self {
        let level = |level: &LevelWeights| LevelV1 {
            tasks: texts(&level.tasks),
            members: level.members.iter().map(|member| member.0).collect(),
            open: level.open as u8,
            table: TableV1::of(&level.table),
        };
        let Schema { token, parts, links, .. } = &weights.schema;
        Self {
            fields: [token, parts, links].map(|fields| texts(fields)),
            look_ahead: weights.look_ahead as u16,
            levels: weights.levels.iter().map(level).collect(),
        }
    }

    fn open(self) -> Option<Weights> {
        let level = |LevelV1 { tasks, members, open, table }: LevelV1| {
            Some(LevelWeights {
                tasks: names(&tasks),
                members: members.into_iter().map(Key).collect(),
                open: open.max(1).into(),
                table: table.open(2 * (tasks.len() + 1))?,
                namer: None,
            })
        };
        let [token, parts, links] = self.fields.map(|fields| names(&fields));
        Some(Weights {
            schema: Schema { token, parts, links, edition: Edition::First, ..Schema::default() },
            look_ahead: self.look_ahead.into(),
            levels: self.levels.into_iter().map(level).collect::<Option<_>>()?,
        })
    }
}

impl WeightsV2 {
    fn of(Weights { schema, levels, .. }: &Weights) -> Self {
        Self {
            scales: schema.scales.iter().map(|scale| (scale.field.to_string(), scale.cuts.clone())).collect(),
            binding: schema.binding.as_ref().map(Name::to_string),
            namers: levels.iter().map(|level| level.namer.as_ref().map(TableV1::of)).collect(),
        }
    }

    fn add_to(self, mut weights: Weights) -> Option<Weights> {
        let scale = |(field, cuts): (String, _)| Scale { field: Name::verbatim(&field), cuts };
        weights.schema.scales = self.scales.into_iter().map(scale).collect();
        weights.schema.binding = self.binding.map(|field| Name::verbatim(&field));
        weights.schema.edition = Edition::Second;
        for (level, namer) in weights.levels.iter_mut().zip(self.namers) {
            if let Some(namer) = namer {
                level.namer = Some(namer.open(level.classes())?);
            }
        }
        Some(weights)
    }
}

impl Stored for Weights {
    const FILE: &str = "weights.bin";
    const MAGIC: &[u8; 8] = b"BHVCWGHT";

    fn to_bytes(&self) -> Vec<u8> {
        match self.schema.edition {
            Edition::First => learned(Self::MAGIC, 1).seal(&WeightsV1::of(self)),
            Edition::Second => learned(Self::MAGIC, 2).seal(&(WeightsV1::of(self), WeightsV2::of(self))),
        }
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let (version, body) = learned(Self::MAGIC, 2).body(bytes)?;
        let weights = if version == 1 {
            parse::<WeightsV1>(body)?.open()
        } else {
            let (first, second): (WeightsV1, WeightsV2) = parse(body)?;
            first.open().and_then(|weights| second.add_to(weights))
        };
        weights.ok_or_else(|| DAMAGED.to_owned())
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
        learned(Self::MAGIC, 1).seal(&ClassifierV1 { acts: texts(self.labels.acts()), mention: self.mention, rows })
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let (_, ClassifierV1 { acts, mention, rows }) = learned(Self::MAGIC, 1).open(bytes)?;
        let fits = |labels: &Labels| {
            rows.iter().flat_map(|(_, row)| row).all(|&(column, _)| usize::from(column) < labels.columns())
        };
        let labels = Labels::new(names(&acts)).filter(fits).ok_or(DAMAGED)?;
        Ok(Self { labels, mention, rows: rows.into_iter().map(|(feature, row)| (feature, row.into())).collect() })
    }
}

//! `cargo xtask eval`: measures everything in docs/accuracy.md, and rewrites its tables.
//!
//! The scoring is done by the yardstick scripts that come with the corpora, so that no figure rests on our own scorer.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::corpus::{save, write_table};
use crate::tables::{header, publish, row};
use crate::{output, release_binary, root};

const CORPORA: [&str; 6] = ["two-residents", "breakfast", "house", "overcooked", "starcraft", "football"];
const SIMULATED: &str = "restaurant (simulated)";

/// Rebuild the tables of docs/accuracy.md; needs python3 with python-crfsuite
#[derive(clap::Args)]
pub(crate) struct Eval {
    /// The folder of corpora
    corpora: PathBuf,
    /// The folder of yardstick scripts [default: tools, beside the corpora]
    #[arg(long, value_name = "DIR")]
    tools: Option<PathBuf>,
    /// Rebuild only these tables
    #[arg(long, value_name = "TABLE", value_delimiter = ',', value_parser = TABLES.map(|(name, _)| name))]
    only: Vec<String>,
}

type Table = fn(&Bench) -> Result<String>;

const TABLES: [(&str, Table); 7] = [
    ("written", Bench::written),
    ("learned", Bench::learned),
    ("peers", Bench::peers),
    ("look-ahead", Bench::look_ahead),
    ("games", Bench::games),
    ("acts", Bench::acts),
    ("time", Bench::time),
];

impl Eval {
    pub(crate) fn run(self) -> Result<()> {
        let corpora =
            self.corpora.canonicalize().with_context(|| format!("there is no folder {}", self.corpora.display()))?;
        let tools = self.tools.unwrap_or_else(|| corpora.with_file_name("tools"));
        ensure!(
            tools.join("crossval.py").is_file(),
            "{} has no crossval.py; name the scripts' folder with --tools",
            tools.display()
        );
        let binary = release_binary()?;
        let bench = Bench { corpora, tools, binary, scratch: tempfile::tempdir()?, runs: RefCell::default() };
        write_table(1, 100, &bench.corpus(SIMULATED))?;
        for (name, table) in
            TABLES.iter().filter(|(name, _)| self.only.is_empty() || self.only.iter().any(|only| only == name))
        {
            publish("accuracy.md", name, &table(&bench)?)?;
        }
        Ok(())
    }
}

struct Bench {
    corpora: PathBuf,
    tools: PathBuf,
    binary: PathBuf,
    scratch: tempfile::TempDir,
    /// The cross-validations made so far, by corpus, command and whether acts were hidden.
    runs: RefCell<HashMap<(String, String, bool), Vec<Value>>>,
}

impl Bench {
    fn written(&self) -> Result<String> {
        let mut table = header(&["pack", "engine", "level", "precision", "recall", "instance F1"]);
        for (corpus, pack, levels) in [("overcooked", "overcooked", 2), (SIMULATED, "restaurant", 3)] {
            let unlabelled = self.rewrite(corpus, "unlabelled.csv", &["task"], |_| true)?;
            for engine in ["search", "run"] {
                let predicted = self.scratch.path().join("predicted.csv");
                let mut compile = self.behaviorc(&["compile", "--format", "csv", "--engine", engine, "-g"]);
                output(compile.arg(root().join("grammars").join(pack)).arg(&unlabelled).arg("-o").arg(&predicted))?;
                for level in (1..=levels).map(|level| level.to_string()) {
                    let scores = json_lines(
                        self.tool("score.py").arg(self.corpus(corpus)).arg(&predicted).args(["--level", &level]),
                    )?;
                    row(&mut table, &[corpus, &format!("`{engine}`"), &level], &figures(&scores[0], &MEASURES[..3]));
                }
            }
        }
        Ok(table)
    }

    fn learned(&self) -> Result<String> {
        let mut table =
            header(&["corpus", "level", "precision", "recall", "instance F1", "OTHER precision", "OTHER recall"]);
        let real = CORPORA.map(|corpus| (corpus, "", None));
        for (corpus, note, hidden) in
            real.into_iter().chain([(SIMULATED, ", acts given", None), (SIMULATED, ", acts predicted", Some("act"))])
        {
            for scores in self.crossval(corpus, &self.pipeline("", "search"), hidden)? {
                row(
                    &mut table,
                    &[&format!("{corpus}{note}"), &scores["level"].to_string()],
                    &figures(&scores, &MEASURES),
                );
            }
        }
        row(
            &mut table,
            &["*the paper, on its own games*", "1"],
            &["0.744", "0.918", "-", "0.89", "0.82"].map(String::from),
        );
        row(&mut table, &["*the paper's baseline*", "1"], &["0.362", "0.160", "-", "-", "-"].map(String::from));
        Ok(table)
    }

    fn peers(&self) -> Result<String> {
        let peer = |name: &str| {
            format!("python3 -B '{}' {name} {{train}} {{test}} {{out}}", self.tools.join("baselines.py").display())
        };
        let mut table = header(&["corpus", "commonest label", "`--exact` rules, `run`", "CRFsuite", "`search`"]);
        for corpus in CORPORA.into_iter().chain([SIMULATED]) {
            let first_level = |command: &str| Ok(self.crossval(corpus, command, None)?.swap_remove(0));
            let crf: Vec<Value> =
                ["crf", "crf-merged"].into_iter().map(|name| first_level(&peer(name))).collect::<Result<_>>()?;
            let crf = crf
                .into_iter()
                .max_by(|a, b| number(a, "instance_f1").total_cmp(&number(b, "instance_f1")))
                .unwrap_or_default();
            let scores = [
                first_level(&peer("majority"))?,
                first_level(&self.pipeline("--exact", "run"))?,
                crf,
                first_level(&self.pipeline("", "search"))?,
            ];
            row(&mut table, &[corpus], &scores.map(|scores| pair(&scores)));
        }
        Ok(table)
    }

    fn look_ahead(&self) -> Result<String> {
        let mut table = header(&["corpus", "`--look-ahead 0`", "default"]);
        for corpus in ["house", "football"] {
            let with = |flags| Ok(pair(&self.crossval(corpus, &self.pipeline(flags, "search"), None)?[0]));
            row(&mut table, &[corpus], &["--look-ahead 0", ""].into_iter().map(with).collect::<Result<Vec<_>>>()?);
        }
        Ok(table)
    }

    fn games(&self) -> Result<String> {
        const SIZES: [&str; 5] = ["1", "2", "5", "10", "20"];
        let mut table = header(&[&["corpus"], &SIZES[..]].concat());
        for corpus in CORPORA.into_iter().chain([SIMULATED]) {
            let with = |size| {
                Ok(pair(
                    &json_lines(
                        self.behaviorc(&["eval", "--format", "jsonl", "--train-sessions", size])
                            .arg(self.corpus(corpus)),
                    )?[0],
                ))
            };
            row(&mut table, &[corpus], &SIZES.into_iter().map(with).collect::<Result<Vec<_>>>()?);
        }
        Ok(table)
    }

    fn acts(&self) -> Result<String> {
        let mut table = header(&[
            "test set",
            "lines",
            "accuracy",
            "lines unseen in training",
            "accuracy on those",
            "classifier's size",
        ]);
        for (train, test) in
            [("teach-train-chat", "teach-test-chat"), ("restaurant-chat-train", "restaurant-chat-test")]
        {
            let (pack, predicted) = (self.scratch.path().join(train), self.scratch.path().join("predicted.csv"));
            output(self.behaviorc(&["learn"]).arg(self.corpus(train)).arg("-o").arg(&pack))?;
            output(
                self.behaviorc(&["label", "-g"])
                    .arg(&pack)
                    .arg(self.rewrite(test, "unlabelled.csv", &["act"], |_| true)?)
                    .arg("-o")
                    .arg(&predicted),
            )?;
            let seen: HashSet<String> = column(&self.corpus(train), "text")?.into_iter().collect();
            let (texts, truths, guesses) =
                (column(&self.corpus(test), "text")?, column(&self.corpus(test), "act")?, column(&predicted, "act")?);
            let measure = |only_unseen: bool| {
                let lines: Vec<_> =
                    (0..texts.len()).filter(|&line| !(only_unseen && seen.contains(&texts[line]))).collect();
                let right = lines.iter().filter(|&&line| truths[line] == guesses[line]).count();
                [lines.len().to_string(), format!("{:.3}", right as f64 / lines.len() as f64)]
            };
            let size = format!("{} kB", pack.join("acts.bin").metadata()?.len() / 1000);
            row(&mut table, &[test], &[&measure(false)[..], &measure(true), &[size]].concat());
        }
        Ok(table)
    }

    /// Learning one fold, as a whole process on one thread, against CRFsuite's training on the same fold.
    fn time(&self) -> Result<String> {
        const CRF: &str = "import sys, time, baselines\n\
                           sessions = baselines.sessions(sys.argv[1])\n\
                           start = time.perf_counter()\n\
                           baselines.train_crf(sessions, sys.argv[2])\n\
                           print(time.perf_counter() - start)";
        let mut table = header(&["corpus", "`learn` ÷ CRFsuite"]);
        for corpus in CORPORA.into_iter().chain([SIMULATED]) {
            let train = self.rewrite(corpus, "train.csv", &["fold"], |fold| fold != "0")?;
            let mut crf = Command::new("python3");
            let peer: f64 = output(
                crf.args(["-B", "-c", CRF]).arg(&train).arg(self.scratch.path().join("crf")).current_dir(&self.tools),
            )?
            .trim()
            .parse()?;
            let start = Instant::now();
            output(
                self.behaviorc(&["learn", "--threads", "1", "-o"]).arg(self.scratch.path().join("pack")).arg(&train),
            )?;
            row(&mut table, &[corpus], &[format!("{:.1}", start.elapsed().as_secs_f64() / peer)]);
        }
        Ok(table)
    }

    fn corpus(&self, name: &str) -> PathBuf {
        if name == SIMULATED {
            self.scratch.path().join("restaurant.csv")
        } else {
            self.corpora.join(format!("{name}.csv"))
        }
    }

    /// A copy of a corpus without the `dropped` columns, and with only the rows whose fold is `kept`.
    fn rewrite(&self, corpus: &str, file: &str, dropped: &[&str], kept: impl Fn(&str) -> bool) -> Result<PathBuf> {
        let mut reader = csv::Reader::from_path(self.corpus(corpus))?;
        let names = reader.headers()?.clone();
        save(&self.scratch.path().join(file), |file| {
            let mut writer = csv::Writer::from_writer(file);
            for (index, record) in std::iter::once(Ok(names.clone())).chain(reader.records()).enumerate() {
                let record = record?;
                if index == 0 || names.iter().zip(&record).all(|(name, cell)| name != "fold" || kept(cell)) {
                    writer.write_record(
                        names.iter().zip(&record).filter(|(name, _)| !dropped.contains(name)).map(|(_, cell)| cell),
                    )?;
                }
            }
            Ok(writer.flush()?)
        })
    }

    fn behaviorc(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(arguments);
        command
    }

    fn tool(&self, script: &str) -> Command {
        let mut command = Command::new("python3");
        command.arg("-B").arg(self.tools.join(script));
        command
    }

    /// The shell line with which crossval.py learns and compiles one fold.
    fn pipeline(&self, flags: &str, engine: &str) -> String {
        let binary = self.binary.display();
        format!(
            "'{binary}' learn {{train}} -o {{dir}}/pack {flags} && '{binary}' compile -g {{dir}}/pack --engine {engine} --format csv {{test}} > {{out}}"
        )
    }

    /// The scores of each level. Several tables show the same run, which is made only once.
    fn crossval(&self, corpus: &str, command: &str, hidden: Option<&str>) -> Result<Vec<Value>> {
        let key = (corpus.to_owned(), command.to_owned(), hidden.is_some());
        if let Some(known) = self.runs.borrow().get(&key) {
            return Ok(known.clone());
        }
        let scores = json_lines(
            self.tool("crossval.py")
                .arg(self.corpus(corpus))
                .arg(command)
                .args(hidden.iter().flat_map(|column| ["--hide", column])),
        )?;
        self.runs.borrow_mut().insert(key, scores.clone());
        Ok(scores)
    }
}

const MEASURES: [&str; 5] = ["event_accuracy", "instance_recall", "instance_f1", "other_precision", "other_recall"];

fn json_lines(command: &mut Command) -> Result<Vec<Value>> {
    let lines: Vec<Value> = output(command)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    ensure!(!lines.is_empty(), "{command:?} printed nothing");
    Ok(lines)
}

fn column(table: &Path, name: &str) -> Result<Vec<String>> {
    let mut reader = csv::Reader::from_path(table)?;
    let column = reader
        .headers()?
        .iter()
        .position(|header| header == name)
        .with_context(|| format!("{} has no `{name}`", table.display()))?;
    reader.records().map(|record| Ok(record?[column].trim().to_lowercase())).collect()
}

fn number(scores: &Value, measure: &str) -> f64 {
    scores[measure].as_f64().unwrap_or(0.0)
}

fn figures(scores: &Value, measures: &[&str]) -> Vec<String> {
    measures
        .iter()
        .map(|&measure| scores[measure].as_f64().map_or("-".to_owned(), |value| format!("{value:.3}")))
        .collect()
}

/// Precision and instance F1, in one cell.
fn pair(scores: &Value) -> String {
    figures(scores, &["event_accuracy", "instance_f1"]).join(" / ")
}

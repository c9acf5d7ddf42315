//! Saves what was learned in a pack's folder, and never over what was written by hand.

use std::fs;
use std::path::{Path, PathBuf};

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Key;
use behaviorc_grammar::syntax::quote;
use behaviorc_learn::Learned;
use behaviorc_lexer::acts::Classifier;
use behaviorc_pack::{Disk, Files, Pack, Stored, unreadable};
use behaviorc_recognizer::weighted::Weights;

use crate::console::Result;
use crate::output::Output;

/// The file of learned rules.
const RULES: &str = "learned.bhv";

const MANIFEST: &str = "pack.toml";

/// Starts that file, before a digest of the rest, by which an edit is known.
const STAMP: &str = "// Learned by behaviorc. Edit it freely: `learn` replaces this file only while it still matches ";

/// Each file of what was learned, with its contents.
pub(crate) fn files(learned: &Learned) -> Vec<(&'static str, Vec<u8>)> {
    let rules = learned.rules.as_ref().map(|rules| (RULES, stamped(rules).into_bytes()));
    let weights = learned.weights.as_ref().map(|weights| (Weights::FILE, weights.to_bytes()));
    let classifier = learned.classifier.as_ref().map(|classifier| (Classifier::FILE, classifier.to_bytes()));
    [rules, weights, classifier].into_iter().flatten().collect()
}

fn stamped(rules: &str) -> String {
    format!("{STAMP}{}.\n\n{}", digest(rules), rules.trim_start())
}

/// Unchanged by the line ends that a checkout may give the file.
fn digest(rules: &str) -> String {
    format!("{:016x}", rules.trim().lines().fold(Key(0), |digest, line| digest.and(Key::of(line).0)).0)
}

/// Whether `bytes` are what `learn` left in the file `name`, untouched.
fn is_ours(name: &str, bytes: &[u8]) -> bool {
    match name {
        RULES => String::from_utf8_lossy(bytes)
            .split_once('\n')
            .is_some_and(|(stamp, rules)| stamp.trim_end() == format!("{STAMP}{}.", digest(rules))),
        _ => [Weights::MAGIC, Classifier::MAGIC].iter().any(|magic| bytes.starts_with(*magic)),
    }
}

/// Saves what was learned for the pack at `path` as a new pack, which uses that one.
pub(super) fn build_on(pack: &Pack, path: &Path, folder: &Path, learned: &mut Learned) -> Result {
    let replaced = Disk.canonical(&folder.join(RULES)).display().to_string();
    if pack.grammar().files().iter().any(|file| file.identity == replaced) {
        let error = Diagnostic::error(format!(
            "`{}` uses the rules in `{}`, so nothing was saved",
            path.display(),
            folder.display()
        ));
        return Err(error.hint("leave out `-o`, or name a new folder").into());
    }
    let additions = learned.rules.take().unwrap_or_default();
    learned.rules = Some(format!("use {};\n{additions}", quote(&path_between(folder, path))));
    learned.weights = learned.weights.take().or_else(|| pack.model.weights().map(|own| Weights::clone(own)));
    learned.classifier = learned.classifier.take().or_else(|| pack.classifier.as_deref().cloned());
    save(folder, learned)?;
    // `use` brings only rules, and they would read otherwise with other settings.
    match fs::read(path.join(MANIFEST)) {
        Ok(bytes) if !folder.join(MANIFEST).exists() => Output::save(&folder.join(MANIFEST), &bytes),
        _ => Ok(()),
    }
}

/// Saves what was learned for the pack in `folder` into it. New rules go after those that were learned before.
pub(super) fn add_to(folder: &Path, learned: &mut Learned) -> Result {
    let additions = learned.rules.take();
    let mut files = files(learned);
    refuse_edited(folder, files.iter().map(|(name, _)| *name))?;
    if let Some(additions) = additions {
        let (path, mut diagnostics) = (folder.join(RULES), Vec::new());
        let old = if path.exists() { fs::read(&path).map_err(|error| unreadable(RULES, &error))? } else { Vec::new() };
        let text = behaviorc_lexer::decode(RULES, &old, &mut diagnostics).unwrap_or_default();
        // Only a file that holds nothing but learned rules may be replaced by a later `learn`.
        let rules = match text.split_once('\n') {
            Some((_, rules)) if is_ours(RULES, &old) => stamped(&format!("{rules}{additions}")),
            _ => {
                // They must be in the main layer.
                let is_main = |line: &&str| {
                    line.split_whitespace().next() != Some("layer")
                        || !line.split(':').next().is_some_and(|head| head.contains(';'))
                };
                let (main, layers) = text.split_at(text.split_inclusive('\n').take_while(is_main).map(str::len).sum());
                format!("{main}\n// Added by `behaviorc learn`, for labels that had no rule.\n{additions}{layers}")
                    .trim_start()
                    .to_owned()
            }
        };
        files.push((RULES, rules.into_bytes()));
    }
    Output::save_together(&files.into_iter().map(|(name, bytes)| (folder.join(name), Some(bytes))).collect::<Vec<_>>())
}

fn refuse_edited<'a>(folder: &Path, mut names: impl Iterator<Item = &'a str>) -> Result {
    let Some(name) = names.find(|name| fs::read(folder.join(name)).is_ok_and(|bytes| !is_ours(name, &bytes))) else {
        return Ok(());
    };
    let path = folder.join(name);
    let error = Diagnostic::error(format!("`{}` was written or edited by hand, so nothing was saved", path.display()));
    Err(error.hint("learn into another folder; or keep these rules, and fit weights to them with `-g`").into())
}

pub(super) fn save(folder: &Path, learned: &Learned) -> Result {
    let files = files(learned);
    // Weights left from earlier rules would go on scoring the new ones.
    let stale = (learned.rules.is_some() && learned.weights.is_none()).then_some(Weights::FILE);
    refuse_edited(folder, files.iter().map(|(name, _)| *name).chain(stale))?;
    let is_other_rules =
        |path: &PathBuf| path.extension().is_some_and(|extension| extension == "bhv") && !path.ends_with(RULES);
    if let Some(other) = Disk.list(folder).unwrap_or_default().into_iter().filter(is_other_rules).min()
        && learned.rules.is_some()
        && !folder.join(RULES).exists()
    {
        let error = Diagnostic::error(format!(
            "`{}` already has rules, in `{}`, so nothing was saved",
            folder.display(),
            other.display()
        ));
        return Err(error
            .hint("learn into another folder; or keep these rules, and fit weights to them with `-g`")
            .into());
    }
    let written = files.into_iter().map(|(name, bytes)| (folder.join(name), Some(bytes)));
    Output::save_together(&written.chain(stale.map(|name| (folder.join(name), None))).collect::<Vec<_>>())
}

/// The path from `folder` to `target`, so that the two can move together.
fn path_between(folder: &Path, target: &Path) -> String {
    let resolved = |path: &Path| {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let existing = path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&path);
        Disk.canonical(existing).join(path.strip_prefix(existing).unwrap_or(Path::new("")))
    };
    let (folder, target) = (resolved(folder), resolved(target));
    let shared = folder.iter().zip(&target).take_while(|(a, b)| a == b).count();
    let up = folder.iter().skip(shared).take_while(|_| shared > 0).map(|_| "..".into());
    up.chain(target.iter().skip(shared).map(|part| part.to_string_lossy())).collect::<Vec<_>>().join("/")
}

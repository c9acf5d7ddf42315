//! The files in a folder.

use std::path::{Path, PathBuf};

use behaviorc_diagnostic::{Diagnostic, Place, counted};
use behaviorc_lexer::EXTENSIONS;
use behaviorc_pack::unreadable;
use walkdir::WalkDir;

use super::parquet::ENDINGS;
use crate::console::Console;

/// What a folder of logs holds.
pub(super) enum Logs {
    Text(Vec<PathBuf>),
    Parquet(Vec<PathBuf>),
}

/// The logs at any depth in `folder`. Parquet beside text is most often a copy of it, or a result, so it is left out.
pub(super) fn logs_in(folder: &Path, console: &Console) -> Logs {
    let endings = [&EXTENSIONS[..], &ENDINGS].concat();
    let (parquet, text): (Vec<_>, Vec<_>) =
        files_in(folder, &endings, "logs", console).into_iter().partition(|path| ends_in(path, &ENDINGS));
    // The writers of Parquet keep their own notes, and what is half written, under names that start so.
    let is_data = |path: &PathBuf| {
        let is_private =
            |name: &std::ffi::OsStr| name.to_str().is_some_and(|name| name.starts_with('_') && !name.contains('='));
        !path.strip_prefix(folder).is_ok_and(|inside| inside.iter().any(is_private))
    };
    let (parquet, name): (Vec<_>, _) = (parquet.into_iter().filter(is_data).collect(), folder.display().to_string());
    if parquet.is_empty() {
        return Logs::Text(text);
    }
    if ["_delta_log", ".hoodie", "metadata/version-hint.text"].iter().any(|own| folder.join(own).exists())
        || text.iter().any(|path| path.to_string_lossy().ends_with(".metadata.json"))
    {
        let error = Diagnostic::error(format!("`{name}` is a table with a history, and its files hold old rows too"));
        let hint = "read it with its own tool, such as Spark, and give that frame to the Python package";
        console.report(&error.at(Place::file(&name)).hint(hint));
        return Logs::Text(Vec::new());
    }
    if !text.iter().any(is_data) {
        return Logs::Parquet(parquet);
    }
    let left_out = counted(parquet.len(), "Parquet file");
    let warning = Diagnostic::warning(format!("`{name}` has other logs too, so this leaves out {left_out}"));
    console.report(&warning.at(Place::file(&name)).hint("name those outright, or keep them in a folder of their own"));
    Logs::Text(text)
}

/// Whether `path` has one of these `endings`, before any `.gz`.
pub(super) fn ends_in(path: &Path, endings: &[&str]) -> bool {
    let is_packed = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz"));
    let path = if is_packed { path.with_extension("") } else { path.to_owned() };
    path.extension().is_some_and(|ending| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

/// The files at any depth in `folder` that have one of these endings, in order of name. `what` says what they are.
pub(crate) fn files_in(folder: &Path, endings: &[&str], what: &str, console: &Console) -> Vec<PathBuf> {
    let visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut found = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(visible) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && ends_in(entry.path(), endings) => found.push(entry.into_path()),
            Ok(_) => {}
            Err(error) => {
                console.report(&unreadable(&error.path().unwrap_or(folder).display().to_string(), &error.into()))
            }
        }
    }
    if found.is_empty() {
        let name = folder.display().to_string();
        let hint = format!("in a folder, their names end in .{}; name any other file outright", endings.join(", ."));
        console
            .report(&Diagnostic::error(format!("there are no {what} in `{name}`")).at(Place::file(&name)).hint(hint));
    }
    found
}

//! The files that the editor has open, in front of those on the disk.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use behaviorc_pack::{Disk, Files};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// They are kept by canonical path, so that a file is the same through any link. Cloning shares their text.
#[derive(Clone, Default)]
pub(crate) struct Documents(BTreeMap<PathBuf, Document>);

#[derive(Clone)]
pub(crate) struct Document {
    /// As the editor spells it.
    pub uri: String,
    /// The pack that it is part of.
    pub pack: PathBuf,
    pub version: Option<i64>,
    /// Its lines end in `\n`, as those of a pack's files do once they are read.
    pub text: Arc<str>,
}

impl Documents {
    pub(crate) fn set(&mut self, uri: &str, version: Option<i64>, text: &str) {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n").into();
        let path = path_of(uri);
        self.0.insert(
            self.canonical(&path),
            Document { uri: uri.to_owned(), pack: pack_of(&path).to_owned(), version, text },
        );
    }

    pub(crate) fn close(&mut self, uri: &str) {
        self.0.retain(|_, document| document.uri != uri);
    }

    pub(crate) fn get(&self, path: &Path) -> Option<&Document> {
        self.0.get(&self.canonical(path))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&PathBuf, &Document)> {
        self.0.iter()
    }

    /// What the editor calls the file at `path`.
    pub(crate) fn uri(&self, path: impl AsRef<Path>) -> String {
        const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
        if let Some(document) = self.get(path.as_ref()) {
            return document.uri.clone();
        }
        let mut path = self.canonical(path.as_ref()).display().to_string();
        if cfg!(windows) {
            path = format!("/{}", path.trim_start_matches(r"\\?\").replace('\\', "/"));
        }
        format!("file://{}", utf8_percent_encode(&path, ESCAPED))
    }
}

impl Files for Documents {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.get(path).map_or_else(|| Disk.read(path), |document| Ok(document.text.as_bytes().to_vec()))
    }

    fn list(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        let (mut listed, own) = (Disk.list(folder)?, Disk.canonical(folder));
        let unsaved = self.0.keys().filter(|path| path.parent() == Some(&own) && !path.exists());
        listed.extend(unsaved.filter_map(|path| Some(folder.join(path.file_name()?))));
        Some(listed)
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        if path.exists() { Disk.canonical(path) } else { in_its_folder(path) }
    }
}

/// `file`, which may not have been saved yet, in the canonical path of its folder.
fn in_its_folder(file: &Path) -> PathBuf {
    file.parent()
        .zip(file.file_name())
        .map_or_else(|| file.to_owned(), |(folder, name)| Disk.canonical(folder).join(name))
}

/// The path of `uri`. A document that is no file has a name that no folder lists.
pub(crate) fn path_of(uri: &str) -> PathBuf {
    let Some(path) = uri.strip_prefix("file://") else {
        return utf8_percent_encode(uri, NON_ALPHANUMERIC).to_string().into();
    };
    let path = percent_decode_str(path).decode_utf8_lossy();
    in_its_folder(Path::new(if cfg!(windows) { path.trim_start_matches('/') } else { &path }))
}

/// The pack that `file` is part of: its folder, or itself if that would not read it.
pub(crate) fn pack_of(file: &Path) -> &Path {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_read = name == "pack.toml" || !name.starts_with('.') && (name.ends_with(".bhv") || name.ends_with(".hddl"));
    file.parent().filter(|folder| is_read && folder.is_dir()).unwrap_or(file)
}

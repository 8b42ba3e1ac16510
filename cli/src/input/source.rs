//! Finds files and reads their text.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    rc::Rc,
};

use super::limits;

/// A file's text, under the name that the user gave it.
#[derive(Debug, Default)]
pub struct Source {
    pub name: String,
    pub text: String,
    /// Where the first bytes that were not text have been replaced.
    pub garbled_at: Option<usize>,
}

impl Source {
    /// Reads a file, or standard input for `-`.
    pub fn read(path: &Path) -> io::Result<Rc<Self>> {
        let (name, reader): (_, Box<dyn Read>) = match path.to_str() {
            Some("-") => ("<stdin>".to_owned(), Box::new(io::stdin())),
            _ => (path.display().to_string(), Box::new(File::open(path)?)),
        };
        let (limit, mut bytes) = (limits::FILE_MIB << 20, Vec::new());
        if reader.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
            return Err(io::Error::other(format!("it is larger than {} MiB; split it", limits::FILE_MIB)));
        }
        let (text, _, garbled) = encoding_rs::UTF_8.decode(&bytes);
        let garbled_at = garbled.then(|| text.find(char::REPLACEMENT_CHARACTER)).flatten();
        Ok(Rc::new(Self { name, text: text.into_owned(), garbled_at }))
    }
}

/// `path` itself, or for a folder its YAML and JSON files in order of name.
pub fn files(path: &Path, recursive: bool) -> io::Result<Vec<PathBuf>> {
    if path == Path::new("-") || !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut found = Vec::new();
    collect(path, recursive, &mut found)?;
    if found.is_empty() {
        return Err(io::Error::other("the folder has no .yaml, .yml or .json file"));
    }
    found.sort();
    Ok(found)
}

/// Links to folders are not followed, so there are no cycles.
fn collect(folder: &Path, recursive: bool, found: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        if recursive && entry.file_type()?.is_dir() {
            collect(&path, recursive, found)?;
        } else if path.extension().is_some_and(|end| end == "yaml" || end == "yml" || end == "json") && !path.is_dir() {
            found.push(path);
        }
    }
    Ok(())
}

//! Reads many files out of git with one process. They wait on disk, and no attribute or filter has a say.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};

use anyhow::Result;

use super::command::Git;

pub struct Blobs {
    file: File,
    /// Where each one starts, and its size.
    places: HashMap<String, (u64, u64)>,
}

impl Git {
    /// Each name is an object's, or `TREE:PATH`. One that leads to no file reads as empty.
    pub async fn blobs(&self, names: impl IntoIterator<Item = String>) -> Result<Blobs> {
        let names: BTreeSet<_> = names.into_iter().filter(|name| !name.contains('\n')).collect();
        let file = tempfile::tempfile()?;
        if !names.is_empty() {
            let input: String = names.iter().flat_map(|name| [name, "\n"]).collect();
            let read = self.call(["cat-file", "--buffer", "--batch=%(objecttype) %(objectsize)"]);
            read.input(input).output_to(file.try_clone()?).run().await?;
        }
        let mut reader = BufReader::new(&file);
        reader.rewind()?;
        let mut places = HashMap::new();
        for name in names {
            let mut header = String::new();
            reader.read_line(&mut header)?;
            let Some((kind, size)) = header.trim_end().rsplit_once(' ') else { continue };
            // In place of a size, git may say "missing".
            let Ok(size) = size.parse::<u64>() else { continue };
            if kind == "blob" {
                places.insert(name, (reader.stream_position()?, size));
            }
            reader.seek_relative(i64::try_from(size)? + 1)?;
        }
        Ok(Blobs { file, places })
    }
}

impl Blobs {
    pub fn size(&self, name: &str) -> u64 {
        self.places.get(name).map_or(0, |&(_, size)| size)
    }

    /// Only one reader may be in use at a time.
    pub fn reader(&self, name: &str) -> Result<impl BufRead + use<'_>> {
        let (start, size) = self.places.get(name).copied().unwrap_or_default();
        (&self.file).seek(SeekFrom::Start(start))?;
        Ok(BufReader::new((&self.file).take(size)))
    }

    pub fn text(&self, name: &str, at_most: u64) -> Result<String> {
        let mut bytes = Vec::new();
        self.reader(name)?.take(at_most).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

//! The files that a prompt points to, and the images that go with it.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use base64::Engine;

use super::Job;
use crate::agent::Image;
use crate::api::text;
use crate::job::{Assignment, Entry, Folder, Material, Window, image_type};

impl Job {
    pub async fn lay_out_material(&self, assignment: &Assignment) -> Result<()> {
        let folder = self.folder.material();
        fs::create_dir_all(&folder).context("Cannot make the job's material folder")?;
        for (name, material) in &assignment.material {
            let path = folder.join(name);
            let written = match material {
                Material::Text(text) => fs::write(&path, text).map_err(Into::into),
                Material::Diff { from, to } => self.repository().write_diff(from, to, &path).await,
                Material::Output { folder } => write_output(&Folder::new(folder.clone()), &path),
            };
            written.with_context(|| format!("Cannot write {}", path.display()))?;
        }
        Ok(())
    }
}

fn write_output(of: &Folder, to: &Path) -> Result<()> {
    let mut file = BufWriter::new(File::create(to)?);
    let mut position = 0;
    loop {
        let page = of.read_transcript(Window::From(position))?;
        for entry in page.entries {
            if let Entry::Output { text } | Entry::Notice { text } = entry {
                writeln!(file, "{}", text::inert(&text))?;
            }
        }
        if !page.more || page.end == position {
            return Ok(file.flush()?);
        }
        position = page.end;
    }
}

pub fn read_image(path: &Path) -> Result<Image> {
    let media_type = image_type(path).with_context(|| format!("{} is not an image", path.display()))?;
    let bytes = fs::read(path).with_context(|| format!("Cannot read {}", path.display()))?;
    Ok(Image {
        media_type: media_type.to_owned(),
        base64: base64::engine::general_purpose::STANDARD.encode(bytes),
    })
}

//! Prints objects for kubectl and other programs to read.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use crate::{Error, terminal};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Yaml,
    Json,
}

pub fn print(objects: Vec<Value>, format: Format) -> Result<(), Error> {
    match format {
        Format::Yaml => terminal::print(|out| objects.iter().try_for_each(|object| write_yaml(out, object))),
        Format::Json => {
            let mut list = json!({"apiVersion": "v1", "kind": "List"});
            list["items"] = objects.into();
            print_json(&list)
        }
    }
}

pub fn print_json(value: &impl Serialize) -> Result<(), Error> {
    terminal::print(|out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        writeln!(out)
    })
}

fn write_yaml(out: &mut dyn Write, object: &Value) -> io::Result<()> {
    write!(out, "---\n{}", serde_saphyr::to_string(object).map_err(io::Error::other)?)
}

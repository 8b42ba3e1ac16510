//! `poolwright crds`

use crate::{
    Error,
    objects::{self, Format},
};

#[derive(clap::Args)]
pub struct Args {
    /// As YAML documents, or as one JSON List
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: Format,
}

pub fn run(Args { output }: Args) -> Result<(), Error> {
    objects::print(poolwright_engine::crds(), output)
}

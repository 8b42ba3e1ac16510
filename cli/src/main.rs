//! The `poolwright` program.

fn main() {}

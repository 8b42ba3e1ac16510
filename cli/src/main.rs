//! The `poolwright` program.

fn main() -> std::process::ExitCode {
    poolwright::main()
}

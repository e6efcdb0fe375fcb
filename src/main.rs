fn main() -> std::process::ExitCode {
    cogway::cli::main()
}

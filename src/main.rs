fn main() -> std::process::ExitCode {
    masec_harness::App::new().main()
}

// Large inputs are mostly small allocations in fresh pages, which glibc's allocator makes slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    masec_harness::App::new().main()
}

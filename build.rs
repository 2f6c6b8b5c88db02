fn main() {
    // These folders are embedded, and cargo cannot see that for itself.
    for folder in ["scenarios", "meshes", "templates"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}

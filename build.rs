//! Compiles the protocol with protox, so that no `protoc` is needed.

use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let files = ["run_function.proto", "run_function_v1beta1.proto"];
    let descriptors = protox::compile(files, ["proto"])?;

    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("descriptors.bin"), descriptors.encode_to_vec())?;

    let mut config = tonic_prost_build::Config::new();
    config.prost_path("crate::crossplane::packed::prost_with_struct");
    tonic_prost_build::configure()
        .build_transport(false)
        .codec_path("crate::crossplane::codec::Codec")
        // Crossplane v1 compares requirements byte for byte, so order must not vary.
        .btree_map(".")
        .extern_path(".google.protobuf.Struct", "crate::crossplane::Struct")
        .compile_fds_with_config(descriptors, config)?;
    Ok(())
}

//! Generates the messages and stubs with protox, so that no `protoc` is needed.

use std::path::PathBuf;

use prost::Message;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=ergo");
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let descriptors = protox::compile(["ergo/v1/arbiter.proto"], ["."])?;
    std::fs::write(out.join("descriptors.bin"), descriptors.encode_to_vec())?;

    // In a file of its own, so that it is no part of what the client crate passes on.
    #[cfg(feature = "server")]
    {
        let folder = out.join("server");
        std::fs::create_dir_all(&folder)?;
        let stubs = tonic_prost_build::configure().build_client(false).extern_path(".ergo.v1", "crate::v1");
        let stubs = stubs.extern_path(".ergo.v1.RunResponse", "crate::outbound::Outbound");
        stubs.out_dir(folder).compile_fds(descriptors.clone())?;
    }

    let mut messages = prost_build::Config::new();
    #[cfg(feature = "client")]
    messages.service_generator(tonic_prost_build::configure().build_server(false).service_generator());
    // They were released with these, which prost leaves off a message that has a map, a float or a list of messages.
    for message in ["PutPlanRequest", "Decision", "BatchDecisions"] {
        messages.message_attribute(format!(".ergo.v1.{message}"), "#[derive(Eq, Hash)]");
    }
    messages.bytes(["."]).btree_map(["."]).compile_fds(descriptors)?;
    Ok(())
}

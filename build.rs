//! Generates the gRPC server with protox, so that no `protoc` is needed. The messages come from `ergo-client`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    #[cfg(feature = "server")]
    tonic_prost_build::configure()
        .build_client(false)
        .extern_path(".ergo.v1", "::ergo_client::proto")
        .compile_fds(protox::compile(["ergo/v1/arbiter.proto"], ["proto"])?)?;
    Ok(())
}

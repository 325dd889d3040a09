//! The protocol of the ERGO behaviour selection service, generated from `ergo/v1/arbiter.proto`.
//!
//! With no features it has only the messages, and needs neither tokio nor tonic.

/// The wire protocol.
///
/// Messages gain fields, so build them with `..Default::default()`.
#[allow(missing_docs, clippy::all, reason = "generated")]
pub mod v1 {
    include!(concat!(env!("OUT_DIR"), "/ergo.v1.rs"));

    /// `Decision` was released with `Eq`. An argument that is NaN is still equal to nothing.
    impl Eq for Argument {}

    impl std::hash::Hash for Argument {
        fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
            self.name.hash(state);
        }
    }

    /// The protocol's encoded `FileDescriptorSet`, for gRPC reflection.
    pub const FILE_DESCRIPTOR_SET: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
}

/// The server's side of the service. Its trait gains a method with each new call, so it is not a stable interface.
#[cfg(feature = "server")]
#[doc(hidden)]
#[allow(missing_docs, clippy::all, reason = "generated")]
pub mod server {
    include!(concat!(env!("OUT_DIR"), "/server/ergo.v1.rs"));
}

#[doc(hidden)]
pub mod in_process;
#[doc(hidden)]
pub mod outbound;
#[doc(hidden)]
pub mod refusal;
#[doc(hidden)]
pub mod revision;
#[doc(hidden)]
pub mod sparse;

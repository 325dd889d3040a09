//! The gRPC port's services, and its HTTP/2 settings.

use ergo_proto::server::arbiter_service_server::ArbiterServiceServer;
use tonic::service::interceptor::InterceptedService;

use super::framing::KeepRunBody;
use super::service::Service;

/// The transport's settings, which the load test's bare server shares.
pub(crate) fn grpc_builder() -> tonic::transport::Server {
    // A connection's window is well above a stream's, so that one slow stream cannot use it up. Each thread's
    // allocator comes to keep a stream's window of memory, and this one still carries 2 GB a second over 1 ms.
    tonic::transport::Server::builder()
        .initial_stream_window_size(2 << 20)
        .initial_connection_window_size(64 << 20)
        .max_frame_size(256 << 10)
}

pub fn grpc_routes(service: &Service) -> Result<tonic::transport::server::Router, tonic_reflection::server::Error> {
    let settings = &service.context.settings;
    let gate = service.gate.clone();
    let admit = move |request| gate.admit(request);
    let arbiter = ArbiterServiceServer::new(service.clone()).max_decoding_message_size(settings.max_message_bytes.0);
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(ergo_proto::v1::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    Ok(grpc_builder()
        .http2_keepalive_interval(Some(settings.keepalive.0))
        .http2_keepalive_timeout(Some(2 * settings.keepalive.0))
        // Above our own limit, so that a client is told of it and not left waiting.
        .max_concurrent_streams(settings.max_streams.0 as u32 + 128)
        .add_service(InterceptedService::new(KeepRunBody(arbiter), admit.clone()))
        .add_service(InterceptedService::new(reflection().build_v1()?, admit.clone()))
        .add_service(InterceptedService::new(reflection().build_v1alpha()?, admit)))
}

#nullable enable
using System;
using System.IO;
using System.Net;
using System.Net.Http;
using System.Net.Http.Headers;
using System.Threading;
using System.Threading.Tasks;

namespace Ergo
{
    /// <summary>Carries calls through the native library, for a runtime with no HTTP/2. Its streams throw their own statuses.</summary>
    internal sealed class NativeHandler : HttpMessageHandler
    {
        private readonly NativeHandle channel;

        public NativeHandler(string address, NativeOptions options) => channel = Native.OpenChannel(address, options);

        protected override Task<HttpResponseMessage> SendAsync(HttpRequestMessage request, CancellationToken cancellation)
        {
            var stream = new NativeStream(Native.BeginStream(channel, request.RequestUri!.AbsolutePath), cancellation);
            _ = WriteAsync(request.Content!, stream);
            var response = new HttpResponseMessage { Version = request.Version, Content = new Content(stream) };
            response.TrailingHeaders.Add("grpc-status", "0");
            return Task.FromResult(response);
        }

        protected override void Dispose(bool disposing)
        {
            channel.Dispose();
            base.Dispose(disposing);
        }

        private static async Task WriteAsync(HttpContent body, NativeStream stream)
        {
            await body.CopyToAsync(stream).ConfigureAwait(false);
            stream.FinishWriting();
        }

        /// <summary>StreamContent would wrap the stream, and on Mono allocate for each read.</summary>
        private sealed class Content : HttpContent
        {
            private readonly Stream stream;

            public Content(Stream stream)
            {
                this.stream = stream;
                Headers.ContentType = new MediaTypeHeaderValue("application/grpc");
            }

            protected override Task<Stream> CreateContentReadStreamAsync() => Task.FromResult(stream);

            protected override Task SerializeToStreamAsync(Stream target, TransportContext? context) => stream.CopyToAsync(target);

            protected override bool TryComputeLength(out long length)
            {
                length = -1;
                return false;
            }

            protected override void Dispose(bool disposing)
            {
                stream.Dispose();
                base.Dispose(disposing);
            }
        }
    }
}

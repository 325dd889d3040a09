#nullable enable
using System;
using System.IO;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;

namespace Ergo
{
    /// <summary>One gRPC call, for one thread. Each direction is a single long loop, so a message allocates nothing.</summary>
    internal sealed class Call : IDisposable
    {
        private readonly CancellationTokenSource cancellation = new CancellationTokenSource();
        private readonly Inbox inbox = new Inbox();
        private readonly RequestBody body;
        private readonly Connection connection;
        private readonly Connection.Channel channel;
        private readonly Wakeup wakeup;
        private ErgoException? failure;
        private volatile bool ended;

        public Call(Connection connection, string method, Wakeup wakeup)
        {
            (this.connection, this.wakeup) = (connection, wakeup);
            body = new RequestBody(cancellation.Token);
            HttpRequestMessage request = connection.Request(method, body);
            channel = connection.Borrow();
            _ = ReadAsync(request, cancellation.Token);
        }

        public void Send(ReadOnlyMemory<byte> bytes) => body.Send(bytes);

        public void FinishSending() => body.Finish();

        /// <summary>Waits for a message, which lasts until the next. Null if the call has ended well.</summary>
        public ReadOnlyMemory<byte>? Receive(Deadline deadline)
        {
            do
            {
                // Read first, or a last message could slip in between the two looks.
                bool wasEnded = ended;
                if (inbox.TryTake(out ReadOnlyMemory<byte> message))
                {
                    return message;
                }
                if (wasEnded)
                {
                    return failure == null ? default(ReadOnlyMemory<byte>?) : throw failure;
                }
            }
            while (wakeup.Wait(deadline));
            throw connection.Silent();
        }

        public ReadOnlyMemory<byte> Expect(Deadline deadline) => Receive(deadline) ?? throw EndedEarly();

        /// <summary>As <see cref="Expect"/>, but null in place of waiting.</summary>
        public ReadOnlyMemory<byte>? Poll()
        {
            bool wasEnded = ended;
            if (inbox.TryTake(out ReadOnlyMemory<byte> message))
            {
                return message;
            }
            return wasEnded ? throw failure ?? EndedEarly() : default(ReadOnlyMemory<byte>?);
        }

        public void DistrustConnection() => connection.Distrust(channel);

        public void Dispose()
        {
            try
            {
                cancellation.Cancel();
            }
            catch (AggregateException)
            {
                // A handler's failure to stop a call that nobody wants must not end the process.
            }
            body.Finish();
        }

        private static ErgoException EndedEarly() => ErgoException.Refused(GrpcStatus.Unavailable, "the server ended the stream");

        private async Task ReadAsync(HttpRequestMessage request, CancellationToken token)
        {
            bool began = false;
            try
            {
                using HttpResponseMessage response = await channel.Invoker.SendAsync(request, token).ConfigureAwait(false);
                began = true;
                if (GrpcStatus.EndsWell(response.Headers))
                {
                    return;
                }
                GrpcStatus.RequireGrpc(response);
                Stream stream = await response.Content.ReadAsStreamAsync().ConfigureAwait(false);
                int count;
                while ((count = await stream.ReadAsync(inbox.Space(), token).ConfigureAwait(false)) > 0)
                {
                    if (inbox.Advance(count))
                    {
                        wakeup.Wake();
                    }
                }
                if (!GrpcStatus.EndsWell(response.TrailingHeaders) || inbox.IsMidMessage)
                {
                    throw new IOException("the answer was cut short");
                }
            }
            catch (ObjectDisposedException error) when (!began)
            {
                failure = new ErgoException(ErrorKind.Ended, "the client's handler has been disposed", error);
            }
            catch (Exception error)
            {
                failure = error as ErgoException ?? connection.Describe(error);
            }
            finally
            {
                ended = true;
                wakeup.Wake();
                connection.GiveBack(channel);
            }
        }
    }
}

#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Net.Sockets;
using System.Threading;
using System.Threading.Tasks;

namespace Ergo
{
    /// <summary>Makes calls to a server, each on a thread that is not the game's.</summary>
    internal sealed class RemoteCaller : Caller
    {
        private const int Attempts = 3;
        private const int ChunkBytes = 1 << 20;

        private readonly Connection connection;

        public RemoteCaller(Connection connection) => this.connection = connection;

        /// <summary>Returns once a gRPC server has answered, even with a refusal.</summary>
        public void Reach(Wait wait)
        {
            try
            {
                Repeatable("/grpc.health.v1.Health/Check", new Writer().Finish(), wait, Only);
            }
            catch (ErgoException error) when (error.Kind == ErrorKind.Refused && error.Code != GrpcStatus.Unavailable)
            {
                // A proxy may not route this service. The next call says what else is wrong.
            }
            catch (ErgoException error) when (error.Kind == ErrorKind.Unreachable && connection.HasGamesHandler && !FoundNoServer(error))
            {
                // The server just drops a connection that is not HTTP/2.
                string advice = "if the server is up, the handler may not speak HTTP/2: give YetAnotherHttpHandler Http2Only = true, or pass no handler";
                throw new ErgoException(ErrorKind.Unreachable, $"{error.Message.TrimEnd('.')}; {advice}", error.InnerException);
            }
        }

        public override ReadOnlyMemory<byte> Unary(string method, ReadOnlyMemory<byte> request, Wait wait) =>
            Repeatable(Connection.Service + method, request, wait, Only);

        public override (byte[] Saved, ulong? Tick) Export(string world, ulong lease, Wait wait) =>
            Repeatable(Connection.Service + "ExportWorld", Requests.Export(world, lease), wait, Download);

        public override ulong Import(string world, ReadOnlyMemory<byte> saved, bool replace, Wait wait)
        {
            var requests = new List<ReadOnlyMemory<byte>> { Requests.Import(world, replace, default) };
            for (int at = 0; at < saved.Length; at += ChunkBytes)
            {
                requests.Add(Requests.Import("", false, saved.Slice(at, Math.Min(ChunkBytes, saved.Length - at))));
            }
            // Loading twice is not loading once, so a harmless call finds out a dead connection first.
            Reach(wait);
            return Responses.ImportedTick(Once(Connection.Service + "ImportWorld", requests, wait, Only));
        }

        public override Link Open(string world, OpenOptions options, Wait wait) => new IoThread(connection, world, options, wait);

        public override void Dispose() => connection.Dispose();

        /// <summary>Not on the thread pool, which the handler needs free to make progress.</summary>
        protected override Task<T> Start<T>(CancellationToken cancellation, Func<T> work) =>
            Task.Factory.StartNew(work, cancellation, TaskCreationOptions.LongRunning, TaskScheduler.Default);

        private static bool FoundNoServer(Exception error) =>
            error.GetBaseException() is SocketException { SocketErrorCode: SocketError.ConnectionRefused or SocketError.HostNotFound };

        private static ReadOnlyMemory<byte> Only(Call call, Deadline deadline)
        {
            ReadOnlyMemory<byte> response = call.Expect(deadline);
            return call.Receive(deadline) == null ? response : throw ErgoException.OutOfTurn();
        }

        private static (byte[], ulong?) Download(Call call, Deadline deadline)
        {
            using var saved = new MemoryStream();
            ulong? tick = null;
            while (call.Receive(deadline) is { } response)
            {
                saved.Write(Responses.ExportedChunk(response).Span);
                tick = Responses.ExportedTick(response);
            }
            byte[] whole = saved.ToArray();
            return (whole, tick ?? Responses.TickInFormatOne(whole));
        }

        /// <summary>After a server's restart, the handler may learn that its connection is dead only by using it.</summary>
        private T Repeatable<T>(string method, ReadOnlyMemory<byte> request, Wait wait, Func<Call, Deadline, T> read)
        {
            for (int attempt = 1; ; attempt++)
            {
                try
                {
                    return Once(method, new[] { request }, wait, read);
                }
                catch (ErgoException error) when (error.Kind == ErrorKind.Unreachable && attempt < Attempts)
                {
                }
            }
        }

        private T Once<T>(string method, IEnumerable<ReadOnlyMemory<byte>> requests, Wait wait, Func<Call, Deadline, T> read)
        {
            using var call = new Call(connection, method, wait.Wakeup);
            foreach (ReadOnlyMemory<byte> request in requests)
            {
                call.Send(request);
            }
            call.FinishSending();
            return read(call, wait.Deadline);
        }
    }
}

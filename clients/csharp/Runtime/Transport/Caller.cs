#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Threading;
using System.Threading.Tasks;

namespace Ergo
{
    /// <summary>Makes the calls that need no open world, blocking a thread that is not the game's.</summary>
    internal sealed class Caller
    {
        private const int Attempts = 3;
        private const int ChunkBytes = 1 << 20;
        private static readonly TimeSpan LongestSilence = TimeSpan.FromSeconds(30);

        private readonly Connection connection;
        private readonly Wakeup wakeup = new Wakeup();

        private Caller(Connection connection) => this.connection = connection;

        /// <summary>In place of the usual limit on each answer.</summary>
        public Deadline? Deadline { get; set; }

        private Deadline NextDeadline => Deadline ?? Ergo.Deadline.After(LongestSilence);

        /// <summary>Not on the thread pool, which the handler needs free to make progress.</summary>
        public static Task<T> RunAsync<T>(Connection connection, CancellationToken cancellation, Func<Caller, T> work) => Task.Factory.StartNew(
            () =>
            {
                var caller = new Caller(connection);
                using CancellationTokenRegistration registration = cancellation.Register(caller.wakeup.Cancel);
                try
                {
                    return work(caller);
                }
                catch (OperationCanceledException)
                {
                    throw new OperationCanceledException(cancellation);
                }
                catch (InvalidDataException error)
                {
                    throw connection.Describe(error);
                }
            },
            cancellation,
            TaskCreationOptions.LongRunning,
            TaskScheduler.Default);

        /// <summary>Returns once a gRPC server has answered, even with a refusal.</summary>
        public void Reach()
        {
            try
            {
                Repeatable("/grpc.health.v1.Health/Check", new Writer().Finish(), Only);
            }
            catch (ErgoException error) when (error.Kind == ErrorKind.Refused && error.Code != GrpcStatus.Unavailable)
            {
                // A proxy may not route this service. The next call says what else is wrong.
            }
        }

        public PutPlanResult PutPlan(string source, string fileName, IEnumerable<KeyValuePair<string, string>> files) =>
            Responses.PutPlan(Unary("PutPlan", Requests.PutPlan(source, fileName, files)));

        public Plan GetPlan(string name, ulong version) => Responses.GetPlan(Unary("GetPlan", Requests.GetPlan(name, version)));

        public ReadOnlyMemory<byte> Unary(string method, ReadOnlyMemory<byte> request) => Repeatable(Connection.Service + method, request, Only);

        public byte[] Save(string world) => Repeatable(Connection.Service + "ExportWorld", Requests.Export(world), call =>
        {
            using var saved = new MemoryStream();
            while (call.Receive(NextDeadline) is { } response)
            {
                saved.Write(Responses.ExportedChunk(response).Span);
            }
            return saved.ToArray();
        });

        public ulong Load(string world, ReadOnlyMemory<byte> saved, bool replace)
        {
            var requests = new List<ReadOnlyMemory<byte>> { Requests.Import(world, replace, default) };
            for (int at = 0; at < saved.Length; at += ChunkBytes)
            {
                requests.Add(Requests.Import("", false, saved.Slice(at, Math.Min(ChunkBytes, saved.Length - at))));
            }
            // The upload is silent, so each chunk adds to the time allowed.
            Deadline uploaded = Ergo.Deadline.After(LongestSilence + TimeSpan.FromSeconds(5 * requests.Count));
            // Loading twice is not loading once, so a harmless call finds out a dead connection first.
            Reach();
            Deadline = uploaded;
            return Responses.ImportedTick(Once(Connection.Service + "ImportWorld", requests, Only));
        }

        /// <summary>After a server's restart, the handler may learn that its connection is dead only by using it.</summary>
        private T Repeatable<T>(string method, ReadOnlyMemory<byte> request, Func<Call, T> read)
        {
            for (int attempt = 1; ; attempt++)
            {
                try
                {
                    return Once(method, new[] { request }, read);
                }
                catch (ErgoException error) when (error.Kind == ErrorKind.Unreachable && attempt < Attempts)
                {
                }
            }
        }

        private T Once<T>(string method, IEnumerable<ReadOnlyMemory<byte>> requests, Func<Call, T> read)
        {
            using var call = new Call(connection, method, wakeup, alone: false);
            foreach (ReadOnlyMemory<byte> request in requests)
            {
                call.Send(request);
            }
            call.FinishSending();
            return read(call);
        }

        private ReadOnlyMemory<byte> Only(Call call)
        {
            ReadOnlyMemory<byte> response = call.Expect(NextDeadline);
            return call.Receive(NextDeadline) == null ? response : throw ErgoException.OutOfTurn();
        }
    }
}

#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;

namespace Ergo
{
    /// <summary>A connection to a server, for any thread. A call that fails throws <see cref="ErgoException"/>.</summary>
    public sealed class ErgoClient : IDisposable
    {
        private readonly Connection connection;

        private ErgoClient(Connection connection) => this.connection = connection;

        /// <summary>Connects, and fails if no server answers.</summary>
        /// <param name="address"><c>host:port</c> or <c>http://host:port</c> for plain text, <c>https://host:port</c> for TLS.</param>
        /// <param name="token">A bearer token, sent with every call.</param>
        /// <param name="handler">Speaks HTTP/2, and holds any certificates. Unity needs one. It stays the caller's to dispose.</param>
        /// <param name="cancellation">Gives up waiting.</param>
        public static async Task<ErgoClient> ConnectAsync(
            string address, string? token = null, HttpMessageHandler? handler = null, CancellationToken cancellation = default)
        {
            if (!BitConverter.IsLittleEndian)
            {
                throw new PlatformNotSupportedException("arrays go to the server as they are in memory, which must be little-endian");
            }
            var client = new ErgoClient(new Connection(address, token, handler));
            try
            {
                return await client.RunAsync(cancellation, caller =>
                {
                    caller.Reach();
                    return client;
                }).ConfigureAwait(false);
            }
            catch
            {
                client.Dispose();
                throw;
            }
        }

        /// <summary>Opens a world, and takes it over from any client that has it open.</summary>
        public Task<ErgoWorld> OpenAsync(string world, OpenOptions? options = null, CancellationToken cancellation = default)
        {
            OpenOptions copy = (options ?? new OpenOptions()).CheckedCopy(world);
            return RunAsync(cancellation, caller =>
            {
                caller.Deadline = Deadline.After(copy.Deadline);
                // Fetched first, so that a misspelt plan does not cost another client its world.
                Plan[] plans = copy.Plans.Select(name => caller.GetPlan(name, 0)).ToArray();
                var ioThread = new IoThread(connection, world, copy);
                return new ErgoWorld(ioThread, ioThread.Start(caller.Deadline.Value, cancellation), plans, copy);
            });
        }

        /// <summary>Adds a plan, or a new version of one. A file name that ends in <c>.lap</c> means the POSH format.</summary>
        public Task<PutPlanResult> PutPlanAsync(string source, string fileName, CancellationToken cancellation = default) =>
            PutPlanWithAsync(source, fileName, new Dictionary<string, string>(), cancellation);

        /// <summary>
        /// As <see cref="PutPlanAsync"/>, with the text of each file that the plan uses, directly or not. The keys are paths
        /// from the plan's folder, with <c>/</c> between the parts and <c>..</c> only at the start.
        /// </summary>
        public Task<PutPlanResult> PutPlanWithAsync(
            string source, string fileName, IReadOnlyDictionary<string, string> files, CancellationToken cancellation = default)
        {
            KeyValuePair<string, string>[] copy = files.ToArray();
            return RunAsync(cancellation, caller => caller.PutPlan(source, fileName, copy));
        }

        /// <summary>As <see cref="PutPlanAsync"/>, for a file. It reads those that the plan uses too; an unreadable one is a mistake.</summary>
        public Task<PutPlanResult> PutPlanFileAsync(string path, CancellationToken cancellation = default) => RunAsync(cancellation, caller =>
        {
            (string source, Dictionary<string, string> files) = PlanFiles.Read(path);
            return caller.PutPlan(source, path, files);
        });

        /// <summary>Fetches a plan for <see cref="ErgoWorld.UsePlan"/>. Version 0 means the latest.</summary>
        public Task<Plan> GetPlanAsync(string name, ulong version = 0, CancellationToken cancellation = default) =>
            RunAsync(cancellation, caller => caller.GetPlan(name, version));

        /// <summary>Why an agent chose as it did on its world's latest tick.</summary>
        public Task<Explanation> ExplainAsync(string world, ulong agent, CancellationToken cancellation = default) =>
            RunAsync(cancellation, caller => Responses.Explain(caller.Unary("Explain", Requests.Explain(world, agent))));

        /// <summary>A world between two ticks, with the plans that it uses.</summary>
        public Task<byte[]> SaveAsync(string world, CancellationToken cancellation = default) =>
            RunAsync(cancellation, caller => caller.Save(world));

        /// <summary>Stores a saved world, ready to be opened, and returns its tick. Unless it may replace one, the name must be free.</summary>
        public Task<ulong> LoadAsync(string world, ReadOnlyMemory<byte> saved, bool replace = false, CancellationToken cancellation = default) =>
            RunAsync(cancellation, caller => caller.Load(world, saved, replace));

        /// <summary>Never waits. Open worlds go on until they are closed or disposed themselves.</summary>
        public void Dispose() => connection.Dispose();

        private Task<T> RunAsync<T>(CancellationToken cancellation, Func<Caller, T> work) => Caller.RunAsync(connection, cancellation, work);
    }
}

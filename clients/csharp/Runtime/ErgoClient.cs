#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;

namespace Ergo
{
    /// <summary>A connection to a server, or ERGO in this process, for any thread. A call that fails throws <see cref="ErgoException"/>.</summary>
    public sealed class ErgoClient : IDisposable
    {
        private readonly Caller caller;
        private long deadlineTicks = TimeSpan.FromSeconds(30).Ticks;
        private volatile bool disposed;

        internal ErgoClient(Caller caller) => this.caller = caller;

        /// <summary>How long each of the client's calls waits. The default is 30 s. A world has a deadline of its own.</summary>
        public TimeSpan Deadline
        {
            get => TimeSpan.FromTicks(Interlocked.Read(ref deadlineTicks));
            set => Interlocked.Exchange(
                ref deadlineTicks, Ergo.Deadline.CanBeAfter(value) ? value.Ticks : throw ErgoException.Mistake("Deadline must be above zero"));
        }

        /// <summary>Where the inspector is, if <see cref="EmbedOptions.Inspector"/> asked for one.</summary>
        public string? InspectorUrl { get; private set; }

        /// <summary>Connects, and fails if no server answers within 30 s.</summary>
        /// <param name="address"><c>host:port</c> or <c>http://host:port</c> for plain text, <c>https://host:port</c> for TLS.</param>
        /// <param name="token">A bearer token, sent with every call.</param>
        /// <param name="handler">
        /// Speaks HTTP/2, holds any certificates, and stays the caller's to dispose. With none, .NET 8 uses its own, and Unity the
        /// native library <c>ergo_c</c>.
        /// </param>
        /// <param name="cancellation">Gives up waiting.</param>
        public static async Task<ErgoClient> ConnectAsync(
            string address, string? token = null, HttpMessageHandler? handler = null, CancellationToken cancellation = default) =>
            await ReachAsync(new Connection(address, token, handler), cancellation).ConfigureAwait(false);

        /// <summary>As <see cref="ConnectAsync"/>, through the native library <c>ergo_c</c>, which has TLS and keepalive built in.</summary>
        public static async Task<ErgoClient> ConnectNativeAsync(string address, NativeOptions? options = null, CancellationToken cancellation = default)
        {
            NativeOptions copy = options?.Copy() ?? new NativeOptions();
            var connection = new Connection(address, copy.Token, () => new HttpMessageInvoker(new NativeHandler(address, copy)));
            return await ReachAsync(connection, cancellation).ConfigureAwait(false);
        }

        /// <summary>
        /// In place of <see cref="ConnectAsync"/>: a client that runs ERGO in this process, and stores nothing. It needs the native
        /// library <c>ergo_c</c>. Its calls do their work before they return.
        /// </summary>
        public static ErgoClient Embedded(EmbedOptions? options = null)
        {
            RequireLittleEndian();
            var embedded = new EmbeddedCaller((options ?? new EmbedOptions()).Checked());
            return new ErgoClient(embedded) { InspectorUrl = embedded.InspectorUrl };
        }

        /// <summary>Opens a world, and takes it over from any client that has it open.</summary>
        public Task<ErgoWorld> OpenAsync(string world, OpenOptions? options = null, CancellationToken cancellation = default)
        {
            OpenOptions copy = (options ?? new OpenOptions()).CheckedCopy(world);
            return RunAsync(copy.Deadline, cancellation, wait =>
            {
                // Fetched first, so that a misspelt plan does not cost another client its world.
                Plan[] plans = copy.Plans.Select(name => caller.GetPlan(name, 0, wait)).ToArray();
                return new ErgoWorld(caller, world, caller.Open(world, copy, wait), plans, copy);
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
            return RunAsync(cancellation, wait => caller.PutPlan(source, fileName, copy, wait));
        }

        /// <summary>As <see cref="PutPlanAsync"/>, for a file. It reads those that the plan uses too; an unreadable one is a mistake.</summary>
        public Task<PutPlanResult> PutPlanFileAsync(string path, CancellationToken cancellation = default) => RunAsync(cancellation, wait =>
        {
            (string source, Dictionary<string, string> files) = PlanFiles.Read(path);
            return caller.PutPlan(source, path, files, wait);
        });

        /// <summary>Fetches a plan for <see cref="ErgoWorld.UsePlan"/>. Version 0 means the latest.</summary>
        public Task<Plan> GetPlanAsync(string name, ulong version = 0, CancellationToken cancellation = default) =>
            RunAsync(cancellation, wait => caller.GetPlan(name, version, wait));

        /// <summary>Why an agent chose as it did on its world's latest tick, which may be one that is still in flight.</summary>
        public Task<Explanation> ExplainAsync(string world, ulong agent, CancellationToken cancellation = default) =>
            RunAsync(cancellation, wait => Responses.Explain(caller.Unary("Explain", Requests.Explain(world, agent), wait)));

        /// <summary>
        /// A world between two ticks, with the plans that it uses. If this client has it open, that is the tick which the game
        /// has seen, or else the call fails.
        /// </summary>
        public Task<byte[]> SaveAsync(string world, CancellationToken cancellation = default) => RunAsync(cancellation, wait =>
            caller.OpenWorlds.Find(world) is { } progress ? ExactSave.AsSeen(caller, world, progress, wait) : caller.Export(world, 0, wait).Saved);

        /// <summary>Stores a saved world, ready to be opened, and returns its tick. Unless it may replace one, the name must be free.</summary>
        public Task<ulong> LoadAsync(string world, ReadOnlyMemory<byte> saved, bool replace = false, CancellationToken cancellation = default) =>
            RunAsync(cancellation, wait =>
            {
                ulong tick = caller.Import(world, saved, replace, wait);
                caller.OpenWorlds.Supersede(world);
                return tick;
            });

        /// <summary>Never waits. Open worlds go on until they are closed or disposed themselves.</summary>
        public void Dispose()
        {
            disposed = true;
            caller.Dispose();
        }

        private static async Task<ErgoClient> ReachAsync(Connection connection, CancellationToken cancellation)
        {
            RequireLittleEndian();
            var remote = new RemoteCaller(connection);
            var client = new ErgoClient(remote);
            try
            {
                return await client.RunAsync(cancellation, wait =>
                {
                    remote.Reach(wait);
                    return client;
                }).ConfigureAwait(false);
            }
            catch
            {
                client.Dispose();
                throw;
            }
        }

        private static void RequireLittleEndian()
        {
            if (!BitConverter.IsLittleEndian)
            {
                throw new PlatformNotSupportedException("arrays go to the server as they are in memory, which must be little-endian");
            }
        }

        private Task<T> RunAsync<T>(CancellationToken cancellation, Func<Wait, T> work) => RunAsync(Deadline, cancellation, work);

        private Task<T> RunAsync<T>(TimeSpan longest, CancellationToken cancellation, Func<Wait, T> work) => disposed
            ? Task.FromException<T>(new ErgoException(ErrorKind.Ended, "the client has been disposed"))
            : caller.RunAsync(longest, cancellation, work);
    }
}

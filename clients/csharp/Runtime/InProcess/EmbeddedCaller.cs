#nullable enable
using System;
using System.Threading;
using System.Threading.Tasks;

namespace Ergo
{
    /// <summary>Makes calls to ERGO in this process. Each does its work before it returns, so none has anything to wait for.</summary>
    internal sealed class EmbeddedCaller : Caller
    {
        private readonly NativeHandle client;

        public EmbeddedCaller(EmbedOptions options) => client = Native.Embed(options);

        public string? InspectorUrl => Native.InspectorUrl(client) is { Length: > 0 } url ? url : null;

        public override ReadOnlyMemory<byte> Unary(string method, ReadOnlyMemory<byte> request, Wait wait) => Native.Call(client, method, request);

        public override (byte[] Saved, ulong? Tick) Export(string world, ulong lease, Wait wait)
        {
            ReadOnlyMemory<byte> response = Native.Call(client, "ExportWorld", Requests.Export(world, lease));
            return (Responses.ExportedChunk(response).ToArray(), Responses.ExportedTick(response));
        }

        public override ulong Import(string world, ReadOnlyMemory<byte> saved, bool replace, Wait wait) =>
            Responses.ImportedTick(Native.Call(client, "ImportWorld", Requests.Import(world, replace, saved)));

        public override Link Open(string world, OpenOptions options, Wait wait) => new EmbeddedLink(client, world, options);

        public override void Dispose() => client.Dispose();

        protected override Task<T> Start<T>(CancellationToken cancellation, Func<T> work)
        {
            try
            {
                cancellation.ThrowIfCancellationRequested();
                return Task.FromResult(work());
            }
            catch (Exception error)
            {
                return error is OperationCanceledException ? Task.FromCanceled<T>(cancellation) : Task.FromException<T>(error);
            }
        }
    }
}

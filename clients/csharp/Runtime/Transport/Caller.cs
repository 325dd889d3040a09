#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Threading;
using System.Threading.Tasks;

namespace Ergo
{
    /// <summary>Makes a client's calls, to a server or in this process. Each blocks, and is for <see cref="RunAsync"/> to run.</summary>
    internal abstract class Caller : IDisposable
    {
        public OpenWorlds OpenWorlds { get; } = new OpenWorlds();

        public Task<T> RunAsync<T>(TimeSpan longest, CancellationToken cancellation, Func<Wait, T> work)
        {
            var wait = new Wait(Deadline.After(longest), cancellation);
            return Start(cancellation, () =>
            {
                using CancellationTokenRegistration registration = cancellation.Register(wait.Wakeup.Cancel);
                try
                {
                    return work(wait);
                }
                catch (OperationCanceledException)
                {
                    throw new OperationCanceledException(cancellation);
                }
                catch (InvalidDataException error)
                {
                    throw new ErgoException(ErrorKind.Ended, error.Message, error);
                }
            });
        }

        public PutPlanResult PutPlan(string source, string fileName, IEnumerable<KeyValuePair<string, string>> files, Wait wait) =>
            Responses.PutPlan(Unary("PutPlan", Requests.PutPlan(source, fileName, files), wait));

        public Plan GetPlan(string name, ulong version, Wait wait) => Responses.GetPlan(Unary("GetPlan", Requests.GetPlan(name, version), wait));

        /// <summary>A call that is safe to repeat, by its name in the protocol.</summary>
        public abstract ReadOnlyMemory<byte> Unary(string method, ReadOnlyMemory<byte> request, Wait wait);

        public abstract (byte[] Saved, ulong? Tick) Export(string world, ulong lease, Wait wait);

        /// <summary>Returns the world's tick.</summary>
        public abstract ulong Import(string world, ReadOnlyMemory<byte> saved, bool replace, Wait wait);

        public abstract Link Open(string world, OpenOptions options, Wait wait);

        /// <summary>Open worlds go on, and can still be saved.</summary>
        public abstract void Dispose();

        protected abstract Task<T> Start<T>(CancellationToken cancellation, Func<T> work);
    }

    /// <summary>How long one of the client's calls may wait, and what wakes it.</summary>
    internal sealed class Wait
    {
        public Wait(Deadline deadline, CancellationToken cancellation) => (Deadline, Cancellation) = (deadline, cancellation);

        public Deadline Deadline { get; }

        public CancellationToken Cancellation { get; }

        public Wakeup Wakeup { get; } = new Wakeup();
    }
}

#nullable enable
using System;
using System.IO;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

namespace Ergo
{
    /// <summary>Both halves of one call through the native library. Writing never waits, and reading has a thread of its own.</summary>
    internal sealed class NativeStream : Stream
    {
        /// <summary>A thread that stayed in native code would hold up Unity's reloading of scripts.</summary>
        private const int LongestWaitMilliseconds = 50;

        private readonly NativeHandle stream;
        private readonly CancellationToken cancellation;
        private Native.ErgoBytes received;
        private int taken;
        private Thread? reader;

        public NativeStream(NativeHandle stream, CancellationToken cancellation) => (this.stream, this.cancellation) = (stream, cancellation);

        public override bool CanRead => true;

        public override bool CanWrite => true;

        public override bool CanSeek => false;

        public override long Length => throw new NotSupportedException();

        public override long Position { get => throw new NotSupportedException(); set => throw new NotSupportedException(); }

        /// <summary>The caller goes on from where the first read ends, so later ones are on that thread already, and allocate nothing.</summary>
        public override ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken token = default) =>
            reader == Thread.CurrentThread ? new ValueTask<int>(Read(buffer)) : new ValueTask<int>(ReadOnNewThread(buffer));

        public override int Read(byte[] buffer, int offset, int count)
        {
            while (taken == (int)received.Length)
            {
                cancellation.ThrowIfCancellationRequested();
                taken = 0;
                if (Native.Receive(stream, LongestWaitMilliseconds, out received) && received.Length == UIntPtr.Zero)
                {
                    return 0;
                }
            }
            count = Math.Min(count, (int)received.Length - taken);
            Marshal.Copy(received.Data + taken, buffer, offset, count);
            taken += count;
            // The bytes are the stream's memory.
            GC.KeepAlive(stream);
            return count;
        }

        public override ValueTask WriteAsync(ReadOnlyMemory<byte> bytes, CancellationToken token = default)
        {
            Write(bytes.Span);
            return default;
        }

        public override void Write(byte[] buffer, int offset, int count) => Write(buffer.AsSpan(offset, count));

        public override void Write(ReadOnlySpan<byte> bytes)
        {
            if (!bytes.IsEmpty)
            {
                Native.Send(stream, bytes);
            }
        }

        /// <summary>A server must not take a call that was given up for one that has ended well.</summary>
        public void FinishWriting()
        {
            if (!cancellation.IsCancellationRequested)
            {
                Native.Send(stream, default);
            }
        }

        public override void Flush()
        {
        }

        public override Task FlushAsync(CancellationToken token) => Task.CompletedTask;

        public override long Seek(long offset, SeekOrigin origin) => throw new NotSupportedException();

        public override void SetLength(long value) => throw new NotSupportedException();

        protected override void Dispose(bool disposing)
        {
            stream.Dispose();
            base.Dispose(disposing);
        }

        private int Read(Memory<byte> buffer) => MemoryMarshal.TryGetArray(buffer, out ArraySegment<byte> array)
            ? Read(array.Array!, array.Offset, array.Count)
            : throw new NotSupportedException();

        private Task<int> ReadOnNewThread(Memory<byte> buffer) => Task.Factory.StartNew(
            () =>
            {
                reader = Thread.CurrentThread;
                return Read(buffer);
            },
            CancellationToken.None, TaskCreationOptions.LongRunning, TaskScheduler.Default);
    }
}

using System;
using System.Buffers.Binary;
using System.Collections.Concurrent;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;
using Ergo;
using static Ergo.Reader;

/// <summary>Stands before a real server. It notes what crosses on Run, and can make the server seem to be of the first release.</summary>
internal sealed class Tap : DelegatingHandler
{
    private long frameBytes, replyBytes;
    private ulong furthestTick;

    public Tap() : base(new Server.PlainHttp2())
    {
    }

    /// <summary>It holds for the calls that begin from now on.</summary>
    public bool IsOld { get; set; }

    /// <summary>The forms that have crossed, with "old: " before those of an old server's calls.</summary>
    public ConcurrentDictionary<string, bool> Seen { get; } = new();

    /// <summary>Since it was last asked.</summary>
    public (long Frames, long Replies) TakeBytes() => (Interlocked.Exchange(ref frameBytes, 0), Interlocked.Exchange(ref replyBytes, 0));

    protected override async Task<HttpResponseMessage> SendAsync(HttpRequestMessage request, CancellationToken cancellation)
    {
        if (!request.RequestUri!.AbsolutePath.EndsWith("/Run"))
        {
            return await base.SendAsync(request, cancellation);
        }
        bool isOld = IsOld;
        request.Content = new Outgoing(request.Content!, message => PassRequest(message, isOld));
        HttpResponseMessage response = await base.SendAsync(request, cancellation);
        var incoming = new Filter(await response.Content.ReadAsStreamAsync(cancellation), message => PassResponse(message, isOld));
        response.Content = new StreamContent(incoming) { Headers = { ContentType = response.Content.Headers.ContentType } };
        return response;
    }

    private static bool Has(ReadOnlyMemory<byte> message, int field) => new Reader(message).Next(field);

    private static ReadOnlyMemory<byte>[] All(ReadOnlyMemory<byte> message, int field) => Responses.Each(message, field, it => it);

    /// <summary>An Open or an Opened, less some fields.</summary>
    private static ReadOnlyMemory<byte> Without(ReadOnlyMemory<byte> prefixed, params int[] dropped)
    {
        var writer = new Writer();
        int start = writer.Begin(1);
        for (var fields = new Reader(BytesOf(prefixed[Writer.PrefixBytes..], 1)); fields.Next(out ReadOnlySpan<byte> encoded);)
        {
            writer.Copy(dropped.Contains(fields.Field) ? default : encoded);
        }
        writer.End(start);
        return writer.Finish();
    }

    private void Note(bool isOld, string form, bool hasCrossed)
    {
        if (hasCrossed)
        {
            Seen[isOld ? $"old: {form}" : form] = true;
        }
    }

    private ReadOnlyMemory<byte> PassRequest(ReadOnlyMemory<byte> prefixed, bool isOld)
    {
        ReadOnlyMemory<byte> frame = BytesOf(prefixed[Writer.PrefixBytes..], 2);
        if (frame.IsEmpty)
        {
            return isOld ? Without(prefixed, 12) : prefixed;
        }
        Interlocked.Add(ref frameBytes, prefixed.Length);
        Note(isOld, "replay", NumberOf(frame, 1) + 16 < furthestTick);
        furthestTick = Math.Max(furthestTick, NumberOf(frame, 1));
        Note(isOld, "packed signals", Has(frame, 15));
        foreach (ReadOnlyMemory<byte> column in All(frame, 5).SelectMany(batch => All(batch, 4)))
        {
            Note(isOld, "bits", Has(column, 6));
            Note(isOld, $"some {TextOf(column, 1)}", Has(column, 5));
        }
        return prefixed;
    }

    private ReadOnlyMemory<byte> PassResponse(ReadOnlyMemory<byte> prefixed, bool isOld)
    {
        if (Has(prefixed[Writer.PrefixBytes..], 1))
        {
            return isOld ? Without(prefixed, 8, 9) : prefixed;
        }
        Interlocked.Add(ref replyBytes, prefixed.Length);
        ReadOnlyMemory<byte> decisions = BytesOf(prefixed[Writer.PrefixBytes..], 2);
        Note(isOld, "packed messages", !BytesOf(decisions, 14).IsEmpty);
        foreach (ReadOnlyMemory<byte> batch in All(decisions, 4))
        {
            Note(isOld, "sparse decisions", Has(batch, 7));
            Note(isOld, "sparse layers", All(batch, 5).Any(layer => Has(layer, 7)));
        }
        return prefixed;
    }

    private sealed class Outgoing : HttpContent
    {
        private readonly HttpContent inner;
        private readonly Func<ReadOnlyMemory<byte>, ReadOnlyMemory<byte>> pass;

        public Outgoing(HttpContent inner, Func<ReadOnlyMemory<byte>, ReadOnlyMemory<byte>> pass) =>
            (this.inner, this.pass, Headers.ContentType) = (inner, pass, inner.Headers.ContentType);

        protected override Task SerializeToStreamAsync(Stream stream, TransportContext? context) => inner.CopyToAsync(new Filter(stream, pass));

        protected override bool TryComputeLength(out long length)
        {
            length = -1;
            return false;
        }
    }

    /// <summary>Passes whole messages with their prefixes, in one direction.</summary>
    private sealed class Filter : MemoryStream
    {
        private readonly Stream inner;
        private readonly Func<ReadOnlyMemory<byte>, ReadOnlyMemory<byte>> pass;
        private ReadOnlyMemory<byte> held;

        public Filter(Stream inner, Func<ReadOnlyMemory<byte>, ReadOnlyMemory<byte>> pass) => (this.inner, this.pass) = (inner, pass);

        public override async ValueTask WriteAsync(ReadOnlyMemory<byte> bytes, CancellationToken cancellation)
        {
            held = held.ToArray().Concat(bytes.ToArray()).ToArray();
            for (int size; held.Length >= Writer.PrefixBytes && held.Length >= (size = SizeOf(held)); held = held[size..])
            {
                await inner.WriteAsync(pass(held[..size]), cancellation);
            }
            await inner.FlushAsync(cancellation);
        }

        public override async ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken cancellation)
        {
            byte[] message = new byte[Writer.PrefixBytes];
            if (held.IsEmpty && await inner.ReadAtLeastAsync(message, message.Length, throwOnEndOfStream: false, cancellation) == message.Length)
            {
                Array.Resize(ref message, SizeOf(message));
                await inner.ReadExactlyAsync(message.AsMemory(Writer.PrefixBytes), cancellation);
                held = pass(message);
            }
            int count = Math.Min(buffer.Length, held.Length);
            held[..count].CopyTo(buffer);
            held = held[count..];
            return count;
        }

        private static int SizeOf(ReadOnlyMemory<byte> prefixed) => Writer.PrefixBytes + BinaryPrimitives.ReadInt32BigEndian(prefixed.Span[1..]);
    }
}

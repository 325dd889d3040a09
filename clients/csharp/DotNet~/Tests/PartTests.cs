using System;
using System.Collections.Generic;
using System.Linq;
using Ergo;

/// <summary>The containers, each against a plain list.</summary>
internal static class PartTests
{
    public static void TheLogKeepsWhatIsNotDurableAndFits()
    {
        const int MaxBytes = 500;
        var random = new Random(1);
        var log = new ReplayLog(MaxBytes, tick: 0);
        var frames = new List<byte[]>();
        for (int tick = 1, durable = 0; tick <= 2000; tick++)
        {
            frames.Add(new byte[random.Next(1, tick % 97 == 0 ? 700 : Math.Min(tick + 1, 90))]);
            random.NextBytes(frames[^1]);
            durable = random.Next(8) == 0 ? random.Next(durable, tick + 1) : durable;
            log.Keep(frames[^1], (ulong)durable);
            for (int after = durable; after < tick; after++)
            {
                byte[] wanted = frames.Skip(after).SelectMany(frame => frame).ToArray();
                string? kept = log.After((ulong)after) is var (first, second) ? Convert.ToHexString(first.Span) + Convert.ToHexString(second.Span) : null;
                Check.Equal(wanted.Length <= MaxBytes ? Convert.ToHexString(wanted) : null, kept);
            }
        }
    }

    public static void AFrameCanBeFinishedAgainWhateverItsLength()
    {
        // The count takes some of these over a length of 127, and the guess is wrong for some.
        for (int letters = 100; letters < 140; letters++)
        {
            var frame = new FrameWriter();
            frame.Begin(tick: 1, arrayBytes: letters % 2 * 20_000);
            frame.Spawn(new string('p', letters), default);
            foreach (int unanswered in new[] { 3, 0, 63, 1, 0 })
            {
                ReadOnlyMemory<byte> read = Reader.BytesOf(frame.Finish(unanswered)[Writer.PrefixBytes..], 2);
                Check.Equal((1UL, letters, (ulong)unanswered), (Reader.NumberOf(read, 1), Reader.TextOf(Reader.BytesOf(read, 4), 1).Length, Reader.NumberOf(read, 14)));
            }
        }
    }

    public static void MessagesSurviveBeingCutAnywhere()
    {
        var random = new Random(2);
        var inbox = new Inbox();
        foreach (int length in new[] { 0, 1, 3_000_000, 0, 200 })
        {
            byte[] chunk = new byte[length];
            random.NextBytes(chunk);
            ReadOnlyMemory<byte> sent = Requests.Import("", replace: false, chunk);
            for (ReadOnlyMemory<byte> rest = sent; !rest.IsEmpty;)
            {
                Memory<byte> space = inbox.Space();
                int count = random.Next(1, space.Length + 1);
                rest[..count].CopyTo(space);
                rest = rest[count..];
                Check.Equal(rest.IsEmpty, inbox.Advance(count));
            }
            Check.Equal(true, inbox.TryTake(out ReadOnlyMemory<byte> message) && message.Span.SequenceEqual(sent.Span[Writer.PrefixBytes..]));
        }
    }
}

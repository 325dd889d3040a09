#nullable enable
using System;
using System.Buffers.Binary;
using System.Collections.Generic;
using static Ergo.Reader;

namespace Ergo
{
    /// <summary>The responses that are not on a tick's path. Field numbers are arbiter.proto's.</summary>
    internal static class Responses
    {
        public static Plan PlanInfo(ReadOnlyMemory<byte> info) =>
            new Plan(TextOf(info, 1), NumberOf(info, 2), Each(info, 3, Sense), Each(info, 4, Behaviour));

        public static Plan GetPlan(ReadOnlyMemory<byte> response) => PlanInfo(BytesOf(response, 1));

        public static PutPlanResult PutPlan(ReadOnlyMemory<byte> response) =>
            new PutPlanResult(PlanInfo(BytesOf(response, 1)), Texts(response, 2));

        public static Explanation Explain(ReadOnlyMemory<byte> response)
        {
            ReadOnlyMemory<byte> chosen = BytesOf(response, 3);
            var behaviour = new PlanBehaviour((AgentStatus)NumberOf(chosen, 2), TextOf(chosen, 3), TextOf(chosen, 4));
            var decision = new Decision(NumberOf(chosen, 1), behaviour, NumberOf(chosen, 5) != 0, NumberOf(response, 1));
            var senses = new SortedDictionary<string, float>(StringComparer.Ordinal);
            for (var entry = new Reader(response); entry.Next(4);)
            {
                senses[TextOf(entry.Bytes, 1)] = FloatOf(entry.Bytes, 2);
            }
            return new Explanation(NumberOf(response, 1), TextOf(response, 2), NumberOf(response, 6), decision, senses, Each(response, 5, Drive));
        }

        public static ReadOnlyMemory<byte> ExportedChunk(ReadOnlyMemory<byte> response) => BytesOf(response, 1);

        /// <summary>Null from a server too old to say.</summary>
        public static ulong? ExportedTick(ReadOnlyMemory<byte> response) => NumberOf(response, 2) is var next && next > 0 ? next - 1 : default(ulong?);

        /// <summary>Such a server writes format 1, which has the tick after its mark, number, seed and rate.</summary>
        public static ulong? TickInFormatOne(byte[] saved) =>
            saved.Length < 32 ? default(ulong?) : BinaryPrimitives.ReadUInt64LittleEndian(saved.AsSpan(24));

        public static ulong ImportedTick(ReadOnlyMemory<byte> response) => NumberOf(BytesOf(response, 1), 2);

        public static T[] Each<T>(ReadOnlyMemory<byte> message, int field, Func<ReadOnlyMemory<byte>, T> decode)
        {
            var all = new List<T>();
            for (var reader = new Reader(message); reader.Next(field);)
            {
                all.Add(decode(reader.Bytes));
            }
            return all.ToArray();
        }

        private static string[] Texts(ReadOnlyMemory<byte> message, int field) =>
            Each(message, field, text => System.Text.Encoding.UTF8.GetString(text.Span));

        private static SenseInfo Sense(ReadOnlyMemory<byte> sense) => new SenseInfo(TextOf(sense, 1), FloatOf(sense, 2), Texts(sense, 3));

        private static PlanBehaviour Behaviour(ReadOnlyMemory<byte> behaviour) =>
            new PlanBehaviour((AgentStatus)NumberOf(behaviour, 1), TextOf(behaviour, 2), TextOf(behaviour, 3));

        private static DriveReport Drive(ReadOnlyMemory<byte> drive) => new DriveReport(
            name: TextOf(drive, 1),
            verdict: NumberOf(drive, 7) != 0 ? Verdict.Uninterruptible : (Verdict)NumberOf(drive, 2),
            armed: NumberOf(drive, 3) != 0,
            urgent: NumberOf(drive, 4) != 0,
            activation: DoubleOf(drive, 5),
            stickiness: (uint)NumberOf(drive, 6));
    }
}

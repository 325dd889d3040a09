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
            new Plan(TextOf(info, 1), NumberOf(info, 2), Each(info, 3, Sense), Each(info, 4, Behaviour))
            {
                Ids = Array.AsReadOnly(Each(info, 5, Sense)),
                Layers = Array.AsReadOnly(Texts(info, 6)),
                Messages = Array.AsReadOnly(Texts(info, 7)),
                Digest = NumberOf(info, 8),
            };

        public static Plan GetPlan(ReadOnlyMemory<byte> response) => PlanInfo(BytesOf(response, 1));

        public static PutPlanResult PutPlan(ReadOnlyMemory<byte> response) =>
            new PutPlanResult(PlanInfo(BytesOf(response, 1)), Texts(response, 2));

        public static Explanation Explain(ReadOnlyMemory<byte> response)
        {
            ulong tick = NumberOf(response, 1);
            Decision main = Decision(BytesOf(response, 3), tick);
            return new Explanation(tick, TextOf(response, 2), NumberOf(response, 6), main, Map(response, 4, FloatOf), Each(response, 5, Drive))
            {
                Ids = Map(response, 7, NumberOf),
                Layers = Each(response, 8, layer => Decision(layer, tick)),
                Paused = NumberOf(response, 9) != 0,
                Label = TextOf(response, 10),
            };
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

        public static SortedDictionary<string, T> Map<T>(ReadOnlyMemory<byte> message, int field, Func<ReadOnlyMemory<byte>, int, T> valueOf)
        {
            var map = new SortedDictionary<string, T>(StringComparer.Ordinal);
            for (var entry = new Reader(message); entry.Next(field);)
            {
                map[TextOf(entry.Bytes, 1)] = valueOf(entry.Bytes, 2);
            }
            return map;
        }

        private static string[] Texts(ReadOnlyMemory<byte> message, int field) =>
            Each(message, field, text => System.Text.Encoding.UTF8.GetString(text.Span));

        private static PlanSense Sense(ReadOnlyMemory<byte> sense) =>
            new PlanSense(TextOf(sense, 1), FloatOf(sense, 2), Texts(sense, 3), (SenseKind)NumberOf(sense, 4));

        private static PlanBehaviour Behaviour(ReadOnlyMemory<byte> behaviour) =>
            new PlanBehaviour((AgentStatus)NumberOf(behaviour, 1), TextOf(behaviour, 2), TextOf(behaviour, 3), TextOf(behaviour, 4));

        private static Decision Decision(ReadOnlyMemory<byte> decision, ulong tick)
        {
            var arguments = new ArgumentList();
            Array.ForEach(Each(decision, 6, Argument), argument => arguments.Add(argument));
            var behaviour = new PlanBehaviour((AgentStatus)NumberOf(decision, 2), TextOf(decision, 3), TextOf(decision, 4));
            return new Decision(NumberOf(decision, 1), behaviour, NumberOf(decision, 5) != 0, tick, TextOf(decision, 7), new PlanArguments(arguments));
        }

        private static PlanArgument Argument(ReadOnlyMemory<byte> argument)
        {
            string name = TextOf(argument, 1);
            return new Reader(argument).Next(3) ? new PlanArgument(name, ArgumentKind.Id, NumberOf(argument, 3))
                : new Reader(argument).Next(4) ? new PlanArgument(name, ArgumentKind.Text, 0, TextOf(argument, 4))
                : new PlanArgument(name, ArgumentKind.Number, (uint)BitConverter.SingleToInt32Bits(FloatOf(argument, 2)));
        }

        private static DriveReport Drive(ReadOnlyMemory<byte> drive) => new DriveReport(
            name: TextOf(drive, 1),
            verdict: NumberOf(drive, 7) != 0 ? Verdict.Uninterruptible : NumberOf(drive, 8) != 0 ? Verdict.NoTicket : (Verdict)NumberOf(drive, 2),
            armed: NumberOf(drive, 3) != 0,
            urgent: NumberOf(drive, 4) != 0,
            activation: DoubleOf(drive, 5),
            stickiness: (uint)NumberOf(drive, 6))
        {
            HasTicket = NumberOf(drive, 9) != 0,
            Layer = TextOf(drive, 10),
        };
    }
}

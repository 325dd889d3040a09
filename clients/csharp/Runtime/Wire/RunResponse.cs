#nullable enable
using System;
using System.Runtime.InteropServices;
using static Ergo.Reader;

namespace Ergo
{
    /// <summary>One answer on a world's stream. Asking for what it does not hold is an error.</summary>
    internal readonly struct RunResponse
    {
        private const int OpenedField = 1, DecisionsField = 2, RejectedField = 3;

        private readonly int field;
        private readonly ReadOnlyMemory<byte> body;

        public RunResponse(ReadOnlyMemory<byte> message) : this()
        {
            for (var reader = new Reader(message); reader.Next();)
            {
                if (reader.Field <= RejectedField)
                {
                    (field, body) = (reader.Field, reader.Bytes);
                }
            }
        }

        public ErgoException? Rejection => field == RejectedField ? ErgoException.Rejected((RejectReason)NumberOf(body, 1), TextOf(body, 2)) : null;

        /// <summary>For a rejection, the tick that the world stays at.</summary>
        public ulong? RejectedAt => field == RejectedField ? NumberOf(body, 3) : default(ulong?);

        public Opened AsOpened() => field == OpenedField ? new Opened(body) : throw ErgoException.OutOfTurn();

        public Answer AsAnswer() => field == DecisionsField ? new Answer(body) : throw ErgoException.OutOfTurn();
    }

    /// <summary>A world as it was found.</summary>
    internal sealed class Opened
    {
        public Opened(ReadOnlyMemory<byte> body)
        {
            Tick = NumberOf(body, 1);
            DurableTick = NumberOf(body, 2);
            Ephemeral = NumberOf(body, 5) != 0;
            TickRate = (uint)NumberOf(body, 7);
            MaxInFlight = (int)Math.Clamp(NumberOf(body, 8), 1, int.MaxValue);
            IsServerOld = NumberOf(body, 9) == 0;
            Epoch = NumberOf(body, 10);
            Populations = Responses.Each(body, 6, population =>
                (Responses.PlanInfo(BytesOf(population, 1)), MemoryMarshal.Cast<byte, ulong>(BytesOf(population, 2).ToArray()).ToArray()));
        }

        public ulong Tick { get; }

        public ulong DurableTick { get; }

        public ulong Epoch { get; }

        public bool Ephemeral { get; }

        /// <summary>0 from a server too old to say.</summary>
        public uint TickRate { get; }

        public int MaxInFlight { get; }

        /// <summary>It would ignore every <see cref="Feature"/>.</summary>
        public bool IsServerOld { get; }

        public (Plan Plan, ulong[] Agents)[] Populations { get; }
    }

    /// <summary>The protocol's Decisions, read in place so that a tick allocates nothing.</summary>
    internal readonly struct Answer
    {
        private readonly ReadOnlyMemory<byte> body;

        public Answer(ReadOnlyMemory<byte> body) => this.body = body;

        public ulong Tick => NumberOf(body, 1);

        public ulong DurableTick => NumberOf(body, 2);

        public Reader Fields => new Reader(body);

        public PackedMessages Messages => new PackedMessages(BytesOf(body, 14));

        public static bool NextExported(ref Reader fields, out ReadOnlyMemory<byte> agent)
        {
            bool found = fields.Next(13);
            agent = found ? fields.Bytes : default;
            return found;
        }

        /// <summary>Leaves the plan encoded: one that the game does not want is described again on every tick.</summary>
        public static bool NextNewerPlan(ref Reader fields, out ReadOnlySpan<byte> name, out ulong version, out ReadOnlyMemory<byte> info)
        {
            bool found = fields.Next(10);
            info = found ? fields.Bytes : default;
            name = BytesOf(info, 1).Span;
            version = NumberOf(info, 2);
            return found;
        }

        public void ReportProblems(Action<Notice> notify)
        {
            long unlisted = (uint)NumberOf(body, 7);
            for (Reader problem = Fields; problem.Next(6); unlisted--)
            {
                notify(Notice.ForProblem((ProblemKind)NumberOf(problem.Bytes, 1), NumberOf(problem.Bytes, 2), TextOf(problem.Bytes, 3)));
            }
            if (unlisted > 0)
            {
                notify(Notice.MoreProblems((uint)unlisted));
            }
        }
    }
}

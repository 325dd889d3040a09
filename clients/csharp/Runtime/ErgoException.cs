#nullable enable
using System;

namespace Ergo
{
    /// <summary>What went wrong.</summary>
    public enum ErrorKind
    {
        /// <summary>The call names an agent, sense, value, drive or plan that there is not, or needs a newer server. Nothing was sent.</summary>
        Mistake = 1,
        /// <summary>The server cannot be reached.</summary>
        Unreachable = 2,
        /// <summary>The server refused a call. See <see cref="ErgoException.Code"/>.</summary>
        Refused = 3,
        /// <summary>No answer came by the deadline. Frames stay in flight, and agents keep their behaviour.</summary>
        Timeout = 4,
        /// <summary>The server could not use a frame, and applied none of it. See <see cref="ErgoException.Reason"/>.</summary>
        Rejected = 5,
        /// <summary>Another client opened the world, or it was deleted or replaced. Final.</summary>
        TakenOver = 6,
        /// <summary>The server lost ticks that the log no longer holds. See <see cref="ErgoException.Tick"/>. Final.</summary>
        WentBack = 7,
        /// <summary>The stream ended for a reason that reconnecting cannot mend. Final.</summary>
        Ended = 8,
    }

    /// <summary>Why the server could not use a frame.</summary>
    public enum RejectReason
    {
        /// <summary>The error is not a rejection.</summary>
        Unspecified = 0,
        /// <summary>It was not for the world's next tick.</summary>
        WrongTick = 1,
        /// <summary>It names a plan or version that the server lacks.</summary>
        NoSuchPlan = 2,
        /// <summary>Its parts do not fit together.</summary>
        Malformed = 3,
        /// <summary>It, or the largest reply that it could get, is past one of the world's limits.</summary>
        OverLimit = 4,
    }

    /// <summary>A call that failed. Unless <see cref="IsFinal"/> says otherwise, the world can go on.</summary>
    public sealed class ErgoException : Exception
    {
        internal ErgoException(ErrorKind kind, string message, Exception? inner = null) : base(message, inner) => Kind = kind;

        /// <summary>What went wrong.</summary>
        public ErrorKind Kind { get; }

        /// <summary>For <see cref="ErrorKind.Refused"/>, the gRPC status code.</summary>
        public int Code { get; private set; }

        /// <summary>For <see cref="ErrorKind.Rejected"/>, why.</summary>
        public RejectReason Reason { get; private set; }

        /// <summary>For <see cref="ErrorKind.WentBack"/>, where the world is now.</summary>
        public ulong Tick { get; private set; }

        /// <summary>Whether the world that gave it is over.</summary>
        public bool IsFinal => Kind == ErrorKind.TakenOver || Kind == ErrorKind.WentBack || Kind == ErrorKind.Ended;

        /// <summary>For a stream that this has ended for good.</summary>
        internal ErgoException AsFinal() =>
            IsFinal ? this : new ErgoException(Code == GrpcStatus.Aborted ? ErrorKind.TakenOver : ErrorKind.Ended, Message, this);

        internal static ErgoException Mistake(string message) => new ErgoException(ErrorKind.Mistake, message);

        internal static ErgoException Refused(int code, string message) => new ErgoException(ErrorKind.Refused, message) { Code = code };

        internal static ErgoException Rejected(RejectReason reason, string message) =>
            new ErgoException(ErrorKind.Rejected, $"the frame was rejected: {message}") { Reason = reason };

        internal static ErgoException WentBack(ulong tick, ulong answered)
        {
            string message = $"the world went back to tick {tick}, and the frames from there to tick {answered} were not kept";
            return new ErgoException(ErrorKind.WentBack, message) { Tick = tick };
        }

        internal static ErgoException OutOfTurn() => new ErgoException(ErrorKind.Ended, "the server's answer does not fit the request");
    }
}

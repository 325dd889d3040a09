#nullable enable
using System;
using System.Security.Cryptography;

namespace Ergo
{
    /// <summary>One world's stream, mended whenever it breaks. Its methods block, and are not for the game's thread.</summary>
    internal sealed class ResumableStream : IDisposable
    {
        private const double FirstPauseMilliseconds = 10, LongestPauseMilliseconds = 1000;

        /// <summary>INTERNAL may be a proxy's reset or a fault in the server. The second would come back on every replay.</summary>
        private const int InternalErrorsInARow = 5;

        private readonly Connection connection;
        private readonly string world;
        private readonly OpenOptions options;
        private readonly Action<Notice> notify;
        private readonly ulong lease = NewLease();
        private readonly Random jitter;
        private readonly Wakeup wakeup;
        private Call? stream;

        /// <summary>Null for an ephemeral world, which a crash ends anyway.</summary>
        private ReplayLog? log;
        private ulong answered;

        /// <summary>A frame after <see cref="answered"/> has been sent, so the world may be one tick further.</summary>
        private bool inDoubt;
        private int attempts;
        private int internalErrors;

        public ResumableStream(Connection connection, string world, OpenOptions options, Wakeup wakeup, Action<Notice> notify)
        {
            (this.connection, this.world, this.options, this.wakeup, this.notify) = (connection, world, options, wakeup, notify);
            jitter = new Random((int)lease);
        }

        private Deadline Patience => Deadline.After(options.Patience);

        /// <summary>Tries again under the same lease for as long as that could help.</summary>
        public Opened Open(Deadline deadline)
        {
            while (true)
            {
                try
                {
                    Opened opened = Dial(Patience.OrSooner(deadline), reconnecting: false);
                    (answered, attempts, internalErrors) = (opened.Tick, 0, 0);
                    log = opened.Ephemeral ? null : new ReplayLog(options.LogBytes, opened.Tick);
                    return opened;
                }
                catch (ErgoException error) when (CouldPass(error) && !(error.Code == GrpcStatus.ResourceExhausted && attempts >= 3))
                {
                    Dispose();
                    Pause(error, deadline);
                    if (deadline.MillisecondsLeft == 0)
                    {
                        throw error.Kind == ErrorKind.Unreachable ? error : connection.Unreachable(error.Message, error);
                    }
                }
            }
        }

        /// <summary>Returns the decisions, which last until the next frame's, or else the rejection.</summary>
        public ErgoException? Exchange(ReadOnlyMemory<byte> frame, out Answer answer)
        {
            RunResponse response = SendUntilAnswered(frame);
            inDoubt = false;
            NoteProgress();
            if (response.Rejection is { } rejection)
            {
                answer = default;
                return rejection;
            }
            answer = response.AsAnswer();
            answered++;
            if (log != null && log.Keep(frame.Span, answer.DurableTick))
            {
                notify(Notice.LogFull());
            }
            answer.ReportProblems(notify);
            return null;
        }

        /// <summary>Keeps the stream open between frames. Returns when there may be something to do.</summary>
        public void Idle()
        {
            try
            {
                if (stream == null)
                {
                    // Mending uses up the wakeups, so the caller must look for work before any wait.
                    Mended();
                    return;
                }
                NoteProgress();
                stream.ThrowIfEnded();
                wakeup.Wait(Deadline.Never);
            }
            catch (ErgoException error)
            {
                Recover(error);
            }
        }

        /// <summary>Returns once the last tick is durable.</summary>
        public void Close()
        {
            while (true)
            {
                try
                {
                    Call mended = Mended();
                    mended.FinishSending();
                    if (mended.Receive(Patience) == null)
                    {
                        return;
                    }
                    throw ErgoException.OutOfTurn();
                }
                catch (ErgoException error)
                {
                    Recover(error);
                }
            }
        }

        public void Dispose()
        {
            stream?.Dispose();
            stream = null;
        }

        private static ulong NewLease()
        {
            Span<byte> bytes = stackalloc byte[8];
            RandomNumberGenerator.Fill(bytes);
            return Math.Max(1, BitConverter.ToUInt64(bytes));
        }

        private RunResponse SendUntilAnswered(ReadOnlyMemory<byte> frame)
        {
            while (true)
            {
                try
                {
                    Call mended = Mended();
                    mended.Send(frame);
                    inDoubt = true;
                    return new RunResponse(mended.Expect(Patience));
                }
                catch (ErgoException error)
                {
                    Recover(error);
                }
            }
        }

        private Opened Dial(Deadline deadline, bool reconnecting)
        {
            // The old connection may be the trouble, and a new one lets a balancer pick another replica.
            stream = new Call(connection, Connection.Service + "Run", wakeup, alone: true);
            stream.Send(Requests.Open(world, options, lease, reconnecting));
            return new RunResponse(stream.Expect(deadline)).AsOpened();
        }

        /// <summary>The stream, opened again if it broke, with the world brought back to the last tick answered.</summary>
        private Call Mended()
        {
            if (stream == null)
            {
                ulong tick = Dial(Patience, reconnecting: true).Tick;
                Replay(stream!, tick);
            }
            return stream!;
        }

        private void Replay(Call call, ulong tick)
        {
            if (tick > answered + (inDoubt ? 1UL : 0UL))
            {
                throw new ErgoException(ErrorKind.TakenOver, $"the world is at tick {tick}, which this client never sent");
            }
            if (tick < answered)
            {
                (Memory<byte> first, Memory<byte> second) = log?.After(tick) ?? throw ErgoException.WentBack(tick, answered);
                call.Send(first);
                call.Send(second);
            }
            for (; tick < answered; tick++)
            {
                var response = new RunResponse(call.Expect(Patience));
                if (response.Rejection is { } rejection)
                {
                    throw new ErgoException(ErrorKind.Ended, $"on replay, {rejection.Message}");
                }
                response.AsAnswer();
            }
        }

        private void NoteProgress()
        {
            if (attempts > 0)
            {
                (attempts, internalErrors) = (0, 0);
                notify(Notice.Reconnected());
            }
        }

        /// <summary>Waits to try again, or throws the final error.</summary>
        private void Recover(ErgoException error)
        {
            Dispose();
            if (!CouldPass(error))
            {
                ErrorKind kind = error.Code == GrpcStatus.Aborted ? ErrorKind.TakenOver : ErrorKind.Ended;
                throw error.IsFinal ? error : new ErgoException(kind, error.Message, error);
            }
            if (attempts == 0)
            {
                notify(Notice.Disconnected(error.Message));
            }
            Pause(error, Deadline.Never);
        }

        private bool CouldPass(ErgoException error) => error.Code switch
        {
            GrpcStatus.Internal => internalErrors < InternalErrorsInARow,
            GrpcStatus.Unavailable or GrpcStatus.Unknown or GrpcStatus.Cancelled => true,
            GrpcStatus.DeadlineExceeded or GrpcStatus.ResourceExhausted => true,
            _ => error.Kind == ErrorKind.Unreachable || error.Kind == ErrorKind.Timeout,
        };

        private void Pause(ErgoException error, Deadline latest)
        {
            internalErrors = error.Code == GrpcStatus.Internal ? internalErrors + 1 : 0;
            attempts++;
            double longest = attempts == 1 ? 0 : Math.Min(FirstPauseMilliseconds * Math.Pow(2, attempts - 2), LongestPauseMilliseconds);
            Deadline until = Deadline.After(TimeSpan.FromMilliseconds(longest * (0.5 + jitter.NextDouble() / 2))).OrSooner(latest);
            while (wakeup.Wait(until))
            {
            }
        }
    }
}

#nullable enable
using System;
using System.Collections.Generic;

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
        private readonly ulong lease;
        private readonly Random jitter;
        private readonly Wakeup wakeup;
        private readonly LastReply lastReply = new LastReply();

        /// <summary>For the ticks after <see cref="answered"/>. The present stream has sent the first <see cref="sent"/> of them.</summary>
        private readonly List<Exchange> unanswered;
        private int sent;

        /// <summary>How many frames the present stream may have unanswered.</summary>
        private int window;
        private Deadline replyDue;
        private Call? stream;

        /// <summary>Null for an ephemeral world, which a crash ends anyway.</summary>
        private ReplayLog? log;
        private ulong answered;

        /// <summary>That of the latest Opened.</summary>
        private ulong epoch;

        /// <summary>The world cannot be past this tick.</summary>
        private ulong furthestSent;

        /// <summary>The latest answered frame that an older server could not replay.</summary>
        private (ulong Tick, string? Feature) lastNewerFrame;
        private bool isServerOld;

        /// <summary>Null once the world has met an old server, which would have to be sent rows. Those cost far more than whole arrays.</summary>
        private Thinner? thinner = new Thinner();

        /// <summary>The latest tick whose frame was logged thin.</summary>
        private ulong lastThinTick;
        private int attempts;
        private int internalErrors;

        public ResumableStream(Connection connection, string world, OpenOptions options, ulong lease, Wakeup wakeup, Action<Notice> notify)
        {
            (this.connection, this.world, this.options, this.lease, this.wakeup, this.notify) = (connection, world, options, lease, wakeup, notify);
            (jitter, window, unanswered) = (new Random((int)lease), options.MaxInFlight, new List<Exchange>(options.MaxInFlight));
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
                    (answered, furthestSent, attempts, internalErrors) = (opened.Tick, opened.Tick, 0, 0);
                    log = opened.Ephemeral ? null : new ReplayLog(options.LogBytes, opened.Tick);
                    return opened;
                }
                catch (ErgoException error) when (CouldPass(error) && !(error.Code == GrpcStatus.ResourceExhausted && attempts >= 3))
                {
                    HangUp(error);
                    Pause(error, deadline);
                    if (deadline.MillisecondsLeft == 0)
                    {
                        throw error.Kind == ErrorKind.Unreachable ? error : connection.Unreachable(error.Message, error);
                    }
                }
            }
        }

        /// <summary>Drops a frame that the game sent before it heard of a rejection.</summary>
        public void Add(Exchange exchange, ulong tick)
        {
            if (tick == answered + (ulong)unanswered.Count + 1)
            {
                unanswered.Add(exchange);
            }
        }

        /// <summary>Does one thing, or waits for one to do. Any wait uses up the wakeups, so look for frames before the next step.</summary>
        public void Step(Action noteReply)
        {
            try
            {
                if (stream == null)
                {
                    Mended();
                }
                else if (stream.Poll() is { } reply)
                {
                    TakeReply(stream, reply, noteReply);
                }
                else if (sent < Math.Min(unanswered.Count, window))
                {
                    SendNext(stream);
                }
                else if (sent == 0)
                {
                    NoteProgress();
                    wakeup.Wait(Deadline.Never);
                }
                else if (!wakeup.Wait(replyDue))
                {
                    throw connection.Silent();
                }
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
            (stream, sent) = (null, 0);
        }

        private static Answer RequireDecisions(RunResponse response) =>
            response.Rejection is { } rejection ? throw new ErgoException(ErrorKind.Ended, $"on replay, {rejection.Message}") : response.AsAnswer();

        private void SendNext(Call call)
        {
            replyDue = sent == 0 ? Patience : replyDue;
            Exchange exchange = unanswered[sent];
            RequireKnown(exchange.Frame.NewerFeature);
            if (exchange.Tick > furthestSent)
            {
                thinner?.Thin(exchange);
                furthestSent = exchange.Tick;
            }
            call.Send(FrameOf(exchange).Finish(unanswered: sent++));
        }

        private FrameWriter FrameOf(Exchange exchange) => thinner == null ? exchange.Frame : exchange.Thin;

        /// <summary>A reconnect may land on an older server, which would ignore what it does not know.</summary>
        private void RequireKnown(string? feature)
        {
            if (isServerOld && feature != null)
            {
                throw Feature.Lacking(feature, ErrorKind.Ended);
            }
        }

        private void TakeReply(Call call, ReadOnlyMemory<byte> reply, Action noteReply)
        {
            Exchange exchange = sent > 0 ? unanswered[0] : throw ErgoException.OutOfTurn();
            var response = new RunResponse(reply);
            if (response.RejectedAt == answered)
            {
                exchange.Reply.CopyFrom(reply.Span);
                TakeRejection(call, noteReply);
                return;
            }
            Answer answer = RequireDecisions(response);
            answered = answer.Tick == exchange.Tick ? exchange.Tick : throw ErgoException.OutOfTurn();
            exchange.Reply.CopyFrom(lastReply.Widen(answer));
            lastThinTick = thinner == null ? lastThinTick : answered;
            lastNewerFrame = exchange.Frame.NewerFeature is { } feature ? (answered, feature) : lastNewerFrame;
            unanswered.RemoveAt(0);
            (sent, replyDue) = (sent - 1, Patience);
            NoteProgress();
            if (log != null && log.Keep(FrameOf(exchange).Finish().Span, answer.DurableTick))
            {
                notify(Notice.LogFull());
            }
            noteReply();
        }

        /// <summary>The server rejects the frames behind it too. Until then they may be on their way out, so the game cannot have them back.</summary>
        private void TakeRejection(Call call, Action noteReply)
        {
            NoteProgress();
            unanswered.Clear();
            furthestSent = answered;
            thinner?.Forget();
            try
            {
                while (--sent > 0)
                {
                    _ = new RunResponse(call.Expect(Patience)).RejectedAt ?? throw ErgoException.OutOfTurn();
                }
            }
            catch (ErgoException error)
            {
                HangUp(error);
                throw;
            }
            finally
            {
                noteReply();
            }
        }

        private Opened Dial(Deadline deadline, bool reconnecting, bool listAgain = false)
        {
            stream = new Call(connection, Connection.Service + "Run", wakeup);
            stream.Send(Requests.Open(world, options, lease, reconnecting, epoch, answered, sparse: true, listAgain));
            Opened opened = new RunResponse(stream.Expect(deadline)).AsOpened();
            if (window > 1 && opened.MaxInFlight == 1)
            {
                notify(Notice.OneFrameAtATime());
            }
            (window, isServerOld, epoch) = (Math.Min(options.MaxInFlight, opened.MaxInFlight), opened.IsServerOld, opened.Epoch);
            thinner = isServerOld ? null : thinner;
            return opened;
        }

        /// <summary>The stream, opened again if it broke, with the world brought back to the last tick answered.</summary>
        private Call Mended()
        {
            if (stream == null)
            {
                Opened opened = Dial(Patience, reconnecting: true);
                if (NeedsSimpleFrames(opened))
                {
                    // The list is long, so it is asked for only now.
                    Dispose();
                    opened = Dial(Patience, reconnecting: true, listAgain: true);
                }
                Replay(stream!, opened);
            }
            return stream!;
        }

        private bool NeedsSimpleFrames(Opened opened) => opened.IsServerOld && opened.Tick < lastThinTick;

        private void Replay(Call call, Opened opened)
        {
            ulong tick = opened.Tick;
            if (tick > furthestSent)
            {
                throw new ErgoException(ErrorKind.TakenOver, $"the world is at tick {tick}, which this client never sent");
            }
            if (tick < answered)
            {
                (Memory<byte> first, Memory<byte> second) = log?.After(tick) ?? throw ErgoException.WentBack(tick, answered);
                RequireKnown(lastNewerFrame.Tick > tick ? lastNewerFrame.Feature : null);
                ReadOnlyMemory<byte>[] logged = { first, second };
                foreach (ReadOnlyMemory<byte> bytes in NeedsSimpleFrames(opened) ? new SimpleFrames(opened).Of(first, second) : logged)
                {
                    call.Send(bytes);
                }
            }
            for (; tick < answered; tick++)
            {
                RequireDecisions(new RunResponse(call.Expect(Patience)));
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
            HangUp(error);
            if (!CouldPass(error))
            {
                throw error.AsFinal();
            }
            if (attempts == 0)
            {
                notify(Notice.Disconnected(error.Message));
            }
            Pause(error, Deadline.Never);
        }

        private void HangUp(ErgoException error)
        {
            // The handler replaces a connection that has broken. One that is silent, or leads to a failing replica, it would keep.
            if (CouldPass(error) && error.Kind != ErrorKind.Unreachable)
            {
                stream?.DistrustConnection();
            }
            Dispose();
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
            wakeup.SleepUntil(Deadline.After(TimeSpan.FromMilliseconds(longest * (0.5 + jitter.NextDouble() / 2))).OrSooner(latest));
        }
    }
}

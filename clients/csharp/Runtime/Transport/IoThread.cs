#nullable enable
using System;
using System.Collections.Generic;
using System.Threading;

namespace Ergo
{
    /// <summary>A remote world's own thread, which does the talking. The game's thread leaves it frames, and collects the replies.</summary>
    internal sealed class IoThread : Link
    {
        /// <summary>Each with its tick, since the game reuses an exchange that a rejection has made void.</summary>
        private readonly Queue<(Exchange, ulong)> left;
        private readonly Wakeup wakeup = new Wakeup();
        private readonly ResumableStream resumable;
        private readonly Action noteReply;
        private volatile bool closing;

        /// <summary>Blocks while it opens the world.</summary>
        public IoThread(Connection connection, string world, OpenOptions options, Wait wait)
        {
            left = new Queue<(Exchange, ulong)>(options.MaxInFlight);
            noteReply = NoteReply;
            resumable = new ResumableStream(connection, world, options, Progress.Lease, wakeup, Notify);
            try
            {
                using (wait.Cancellation.Register(Abandon))
                {
                    Opened = resumable.Open(wait.Deadline);
                }
                IsStored = !Opened.Ephemeral;
                wait.Cancellation.ThrowIfCancellationRequested();
                new Thread(Talk) { Name = "ERGO world", IsBackground = true }.Start();
            }
            catch
            {
                resumable.Dispose();
                throw;
            }
        }

        public override void Send(Exchange exchange)
        {
            lock (left)
            {
                left.Enqueue((exchange, exchange.Tick));
            }
            wakeup.Wake();
        }

        public override void BeginClosing()
        {
            closing = true;
            wakeup.Wake();
        }

        /// <summary>The world's thread does the rest, since a handler may block when it is cancelled.</summary>
        public override void Abandon() => wakeup.Cancel();

        private void Talk()
        {
            try
            {
                while (!closing)
                {
                    PassOnFrames();
                    resumable.Step(noteReply);
                }
                resumable.Close();
                NoteClosed();
            }
            catch (OperationCanceledException)
            {
                // It has been abandoned, so nobody waits for news.
            }
            catch (Exception error)
            {
                NoteFailure(error as ErgoException ?? new ErgoException(ErrorKind.Ended, error.Message, error));
            }
            resumable.Dispose();
        }

        private void PassOnFrames()
        {
            lock (left)
            {
                while (left.Count > 0)
                {
                    (Exchange exchange, ulong tick) = left.Dequeue();
                    resumable.Add(exchange, tick);
                }
            }
        }
    }
}

#nullable enable
using System;
using System.Collections.Generic;
using System.Threading;

namespace Ergo
{
    /// <summary>A world's own thread, which does the talking. The game's thread leaves it a frame, and collects the answer.</summary>
    internal sealed class IoThread
    {
        private readonly object gate = new object();
        private readonly Queue<Notice> notices = new Queue<Notice>();
        private readonly Wakeup ioWakeup = new Wakeup();
        private readonly Wakeup gameWakeup = new Wakeup();
        private readonly ResumableStream resumable;
        private ReadOnlyMemory<byte> frame;
        private (Answer Answer, ErgoException? Rejection)? outcome;
        private volatile ErgoException? failure;
        private volatile bool closing;
        private volatile bool closed;

        public IoThread(Connection connection, string world, OpenOptions options) =>
            resumable = new ResumableStream(connection, world, options, ioWakeup, Notify);

        /// <summary>The final error, once there is one.</summary>
        public ErgoException? Failure => failure;

        public bool Closed => closed;

        /// <summary>Blocks while it opens the world.</summary>
        public Opened Start(Deadline deadline, CancellationToken cancellation)
        {
            try
            {
                Opened opened;
                using (cancellation.Register(Abandon))
                {
                    opened = resumable.Open(deadline);
                }
                cancellation.ThrowIfCancellationRequested();
                new Thread(Talk) { Name = "ERGO world", IsBackground = true }.Start();
                return opened;
            }
            catch
            {
                resumable.Dispose();
                throw;
            }
        }

        /// <summary>The bytes must stay as they are until their outcome is taken.</summary>
        public void Send(ReadOnlyMemory<byte> bytes)
        {
            lock (gate)
            {
                frame = bytes;
            }
            ioWakeup.Wake();
        }

        public (Answer Answer, ErgoException? Rejection)? TakeOutcome()
        {
            lock (gate)
            {
                var taken = outcome;
                outcome = null;
                return taken;
            }
        }

        public void Notify(Notice notice)
        {
            lock (gate)
            {
                notices.Enqueue(notice);
            }
            gameWakeup.Wake();
        }

        public Notice? TakeNotice()
        {
            lock (gate)
            {
                return notices.Count > 0 ? notices.Dequeue() : null;
            }
        }

        /// <summary>Returns false once the deadline has passed.</summary>
        public bool WaitForNews(Deadline deadline) => gameWakeup.Wait(deadline);

        /// <summary>No frame may be in flight.</summary>
        public void BeginClosing()
        {
            closing = true;
            ioWakeup.Wake();
        }

        /// <summary>The world's thread does the rest, since a handler may block when it is cancelled.</summary>
        public void Abandon() => ioWakeup.Cancel();

        private void Talk()
        {
            try
            {
                while (!closing)
                {
                    Step();
                }
                resumable.Close();
                closed = true;
            }
            catch (Exception error)
            {
                failure = error as ErgoException ?? new ErgoException(ErrorKind.Ended, error.Message, error);
            }
            gameWakeup.Wake();
            resumable.Dispose();
        }

        private void Step()
        {
            ReadOnlyMemory<byte> next;
            lock (gate)
            {
                (next, frame) = (frame, default);
            }
            if (next.IsEmpty)
            {
                resumable.Idle();
                return;
            }
            ErgoException? rejection = resumable.Exchange(next, out Answer answer);
            lock (gate)
            {
                outcome = (answer, rejection);
            }
            gameWakeup.Wake();
        }
    }
}

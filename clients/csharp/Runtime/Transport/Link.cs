#nullable enable
using System.Collections.Generic;

namespace Ergo
{
    /// <summary>Where a world's frames go: to a thread that talks to a server, or straight to ERGO in this process.</summary>
    internal abstract class Link
    {
        private readonly object gate = new object();
        private readonly Queue<Notice> notices = new Queue<Notice>();
        private readonly Wakeup gameWakeup = new Wakeup();
        private int replies;
        private volatile ErgoException? failure;
        private volatile bool closed;

        /// <summary>The world as it was found.</summary>
        public Opened Opened { get; protected set; } = null!;

        /// <summary>Whether ticks ever become durable.</summary>
        public bool IsStored { get; protected set; }

        public Progress Progress { get; } = new Progress();

        /// <summary>The final error, once there is one.</summary>
        public ErgoException? Failure => failure;

        public bool Closed => closed;

        /// <summary>It takes floats from <see cref="FrameWriter.Lent"/>, so they need not be encoded.</summary>
        public virtual bool BorrowsFloats => false;

        /// <summary>Never waits for a server. A frame behind a rejected one gets no reply.</summary>
        public abstract void Send(Exchange exchange);

        /// <summary>No frame may be in flight.</summary>
        public abstract void BeginClosing();

        /// <summary>Never waits.</summary>
        public abstract void Abandon();

        /// <summary>Returns true, once for each, if the oldest exchange has its reply.</summary>
        public bool TakeReply()
        {
            lock (gate)
            {
                bool has = replies > 0;
                replies -= has ? 1 : 0;
                return has;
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

        protected void NoteReply()
        {
            lock (gate)
            {
                replies++;
            }
            gameWakeup.Wake();
        }

        protected void NoteFailure(ErgoException error)
        {
            Progress.Ending = failure = error;
            gameWakeup.Wake();
        }

        protected void NoteClosed()
        {
            closed = true;
            gameWakeup.Wake();
        }
    }
}

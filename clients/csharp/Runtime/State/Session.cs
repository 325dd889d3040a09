#nullable enable
using System;
using System.IO;
using System.Linq;

namespace Ergo
{
    /// <summary>The game thread's side of a world's stream: one frame in flight, its answer, and notices.</summary>
    internal sealed class Session
    {
        private readonly IoThread ioThread;
        private readonly FrameBuilder builder;
        private readonly OpenOptions options;
        private readonly bool ephemeral;
        private ErgoException? ended;
        private bool disposed;

        public Session(IoThread ioThread, FrameBuilder builder, Opened opened, OpenOptions options)
        {
            (this.ioThread, this.builder, this.options) = (ioThread, builder, options);
            (LatestTick, DurableTick, ephemeral) = (opened.Tick, opened.DurableTick, opened.Ephemeral);
        }

        public ulong LatestTick { get; private set; }

        public ulong DurableTick { get; private set; }

        public bool InFlight { get; private set; }

        public bool Send()
        {
            Announce();
            RequireOpen();
            if (InFlight)
            {
                return false;
            }
            ioThread.Send(builder.TakeFrame(LatestTick + 1));
            InFlight = true;
            return true;
        }

        public bool Poll()
        {
            RequireOpen();
            try
            {
                return TakeOutcome();
            }
            finally
            {
                // Last, so that the handler sees a world that is up to date.
                Announce();
            }
        }

        public void Tick()
        {
            Send();
            Land(Deadline.After(options.Deadline));
        }

        public void Close()
        {
            RequireOpen();
            try
            {
                Deadline deadline = Deadline.After(options.Deadline);
                ErgoException? rejection = null;
                try
                {
                    Land(deadline);
                }
                catch (ErgoException error) when (error.Kind == ErrorKind.Rejected)
                {
                    // The ticks before it should still become durable.
                    rejection = error;
                }
                ioThread.BeginClosing();
                while (!ioThread.Closed)
                {
                    Poll();
                    AwaitNews(deadline);
                }
                DurableTick = ephemeral ? 0 : LatestTick;
                if (rejection != null)
                {
                    throw rejection;
                }
            }
            finally
            {
                Dispose();
            }
        }

        public void Dispose()
        {
            disposed = true;
            ioThread.Abandon();
            Announce();
        }

        public void UsePlan(Plan plan, bool stay)
        {
            AgentTable table = builder.FindTable(plan.Name) ?? builder.AddTable(plan);
            table.Pinned = stay;
            Adopt(table, plan);
            Announce();
        }

        /// <summary>Waits for the frame in flight, if there is one.</summary>
        private void Land(Deadline deadline)
        {
            while (InFlight && !Poll())
            {
                AwaitNews(deadline);
            }
        }

        private void AwaitNews(Deadline deadline)
        {
            if (!ioThread.WaitForNews(deadline))
            {
                throw new ErgoException(ErrorKind.Timeout, $"no answer within {options.Deadline.TotalSeconds} s");
            }
        }

        private bool TakeOutcome()
        {
            // Read first, since an answer that came before the failure should be given before it.
            ErgoException? failure = ioThread.Failure;
            if (!(ioThread.TakeOutcome() is var (answer, rejection)))
            {
                return failure == null ? false : throw End(failure);
            }
            InFlight = false;
            if (rejection != null)
            {
                builder.TakeBack();
                throw rejection;
            }
            try
            {
                builder.TakeDecisions(answer);
                (LatestTick, DurableTick) = (answer.Tick, answer.DurableTick);
                FollowNewerPlans(answer);
                return true;
            }
            catch (Exception error) when (error is ErgoException || error is InvalidDataException)
            {
                throw End(new ErgoException(ErrorKind.Ended, error.Message, error));
            }
        }

        private ErgoException End(ErgoException error)
        {
            ioThread.Abandon();
            return ended = error;
        }

        private void FollowNewerPlans(Answer answer)
        {
            Reader fields = answer.Fields;
            while (Answer.NextNewerPlan(ref fields, out ReadOnlySpan<byte> name, out ulong version, out ReadOnlyMemory<byte> info))
            {
                foreach (AgentTable table in builder.Tables)
                {
                    if (!table.Pinned && version > table.Plan.Version && version != table.RefusedVersion
                        && name.SequenceEqual(table.EncodedName))
                    {
                        Adopt(table, Responses.PlanInfo(info));
                    }
                }
            }
        }

        private void Adopt(AgentTable table, Plan plan)
        {
            if (table.Plan.Version == plan.Version)
            {
                return;
            }
            ioThread.Notify(Notice.PlanChanged(plan));
            NotifyOfRemovals(table.Plan, plan);
            table.Follow(plan, builder.Pending);
        }

        private void NotifyOfRemovals(Plan old, Plan plan)
        {
            foreach (SenseInfo sense in old.Senses)
            {
                if (!(Array.Find(plan.Senses, other => other.Name == sense.Name) is { } kept))
                {
                    ioThread.Notify(Notice.SenseRemoved(plan, sense.Name));
                    continue;
                }
                foreach (string value in sense.Choices.Except(kept.Choices))
                {
                    ioThread.Notify(Notice.ValueRemoved(plan, sense.Name, value));
                }
            }
            foreach (string drive in old.Drives.Except(plan.Drives))
            {
                ioThread.Notify(Notice.DriveRemoved(plan, drive));
            }
        }

        private void Announce()
        {
            while (ioThread.TakeNotice() is { } notice)
            {
                options.OnNotice!(notice);
            }
        }

        private void RequireOpen()
        {
            if (disposed)
            {
                throw new ObjectDisposedException(nameof(ErgoWorld));
            }
            if (ended != null)
            {
                throw ended;
            }
        }
    }
}

#nullable enable
using System;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Ergo
{
    /// <summary>The game thread's side of a world's stream: the frames in flight, their answers, and notices.</summary>
    internal sealed class Session
    {
        private readonly Caller caller;
        private readonly string world;
        private readonly Link link;
        private readonly FrameBuilder builder;
        private readonly OpenOptions options;
        private readonly LostSteps lostSteps;
        private readonly Action<Notice> notify;
        private ErgoException? ended;
        private bool disposed;

        public Session(Caller caller, string world, Link link, FrameBuilder builder, OpenOptions options)
        {
            (this.caller, this.world, this.link, this.builder, this.options) = (caller, world, link, builder, options);
            (LatestTick, DurableTick, link.Progress.SeenTick) = (link.Opened.Tick, link.Opened.DurableTick, link.Opened.Tick);
            notify = link.Notify;
            builder.KeepRunning = options.KeepRunning;
            uint asked = (uint)(options.TickRate == 0 ? OpenOptions.DefaultTickRate : options.TickRate);
            lostSteps = new LostSteps(asked);
            if (link.Opened.TickRate != 0 && link.Opened.TickRate != asked)
            {
                notify(Notice.TickRateDiffers(link.Opened.TickRate, asked));
            }
            caller.OpenWorlds.Add(world, link.Progress);
        }

        public ulong LatestTick { get; private set; }

        public ulong DurableTick { get; private set; }

        public int InFlight => disposed || ended != null ? 0 : builder.InFlight.Count;

        public void RequireNewServer(string feature)
        {
            if (link.Opened.IsServerOld)
            {
                throw Feature.Lacking(feature, ErrorKind.Mistake);
            }
        }

        public bool Send()
        {
            Announce();
            RequireOpen();
            bool hasRoom = InFlight < options.MaxInFlight;
            if (hasRoom)
            {
                link.Send(builder.TakeFrame(LatestTick + (ulong)InFlight + 1, link.BorrowsFloats));
            }
            if (lostSteps.Count(isLost: !hasRoom) is { } notice)
            {
                notify(notice);
                Announce();
            }
            return hasRoom;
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
            if (InFlight == 0)
            {
                Send();
            }
            LandOldest(Deadline.After(options.Deadline));
        }

        public Task<byte[]> SaveAsync(CancellationToken cancellation)
        {
            RequireOpen();
            ulong tick = InFlight == 0 ? LatestTick : throw ExactSave.FramesInFlight(world);
            return caller.RunAsync(options.Deadline, cancellation, wait => ExactSave.AtTick(caller, world, link.Progress, tick, wait));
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
                    while (InFlight > 0)
                    {
                        LandOldest(deadline);
                    }
                }
                catch (ErgoException error) when (error.Kind == ErrorKind.Rejected)
                {
                    // The ticks before it should still become durable.
                    rejection = error;
                }
                link.BeginClosing();
                while (!link.Closed)
                {
                    Poll();
                    AwaitNews(deadline);
                }
                DurableTick = link.IsStored ? LatestTick : 0;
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
            Leave();
            Announce();
        }

        public void UsePlan(Plan plan, bool stay)
        {
            AgentTable table = builder.FindTable(plan.Name) ?? builder.AddTable(plan);
            table.Pinned = stay;
            Adopt(table, plan);
            Announce();
        }

        private void LandOldest(Deadline deadline)
        {
            while (InFlight > 0 && !Poll())
            {
                AwaitNews(deadline);
            }
        }

        private void AwaitNews(Deadline deadline)
        {
            if (!link.WaitForNews(deadline))
            {
                throw new ErgoException(ErrorKind.Timeout, $"no answer within {options.Deadline.TotalSeconds} s");
            }
        }

        private bool TakeOutcome()
        {
            // Read first, since an answer that came before the failure should be given before it.
            ErgoException? failure = link.Failure;
            if (!link.TakeReply())
            {
                return failure == null ? false : throw End(failure);
            }
            try
            {
                TakeReply(new RunResponse(builder.InFlight.Peek().Reply.Memory));
                return true;
            }
            catch (Exception error) when (error is ErgoException { Kind: not ErrorKind.Rejected } || error is InvalidDataException)
            {
                throw End(new ErgoException(ErrorKind.Ended, error.Message, error));
            }
        }

        private void TakeReply(RunResponse reply)
        {
            if (reply.Rejection is { } rejection)
            {
                UnappliedFrame.TakeBackAll(builder);
                throw rejection;
            }
            Answer answer = reply.AsAnswer();
            builder.TakeDecisions(answer);
            (LatestTick, DurableTick) = (answer.Tick, answer.DurableTick);
            link.Progress.SeenTick = LatestTick;
            answer.ReportProblems(notify);
            FollowNewerPlans(answer);
        }

        private ErgoException End(ErgoException error)
        {
            Leave();
            return ended = error;
        }

        private void Leave()
        {
            caller.OpenWorlds.Remove(world, link.Progress);
            link.Abandon();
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
            notify(Notice.PlanChanged(plan));
            NotifyOfRemovals(table.Plan, plan);
            table.Follow(plan, builder.Pending);
            if (link.Opened.IsServerOld && table.SentPlan != null && builder.KeepRunning)
            {
                builder.KeepRunning = false;
                notify(Notice.ReloadRestarts());
            }
        }

        private void NotifyOfRemovals(Plan old, Plan plan)
        {
            foreach (PlanSense sense in old.Senses)
            {
                if (!(plan.Senses.FirstOrDefault(other => other.Name == sense.Name) is { } kept))
                {
                    notify(Notice.SenseRemoved(plan, sense.Name));
                    continue;
                }
                foreach (string value in sense.Choices.Except(kept.Choices))
                {
                    notify(Notice.ValueRemoved(plan, sense.Name, value));
                }
            }
            foreach (string sense in old.Ids.Select(id => id.Name).Except(plan.Ids.Select(id => id.Name)))
            {
                notify(Notice.SenseRemoved(plan, sense));
            }
            foreach (string drive in old.Drives.Except(plan.Drives))
            {
                notify(Notice.DriveRemoved(plan, drive));
            }
        }

        private void Announce()
        {
            while (link.TakeNotice() is { } notice)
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

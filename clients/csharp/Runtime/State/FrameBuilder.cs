#nullable enable
using System;
using System.Collections.Generic;

namespace Ergo
{
    /// <summary>The game's picture of a world, and the frame that will bring the server up to it.</summary>
    internal sealed class FrameBuilder
    {
        private readonly HashSet<ulong> seen = new HashSet<ulong>();
        private readonly Stack<Exchange> spare = new Stack<Exchange>();

        public FrameBuilder() => Moves = new Moves(this);

        /// <summary>Oldest first.</summary>
        public Queue<Exchange> InFlight { get; } = new Queue<Exchange>();

        /// <summary>Those whose spawn or import waits for the next frame. It may repeat an id, or have one that has been despawned since.</summary>
        public Growable<ulong> Spawns { get; } = new Growable<ulong>();

        public Growable<ulong> Despawns { get; } = new Growable<ulong>();

        public List<AgentTable> Tables { get; } = new List<AgentTable>();

        public Seats Seats { get; } = new Seats();

        public Pending Pending { get; } = new Pending();

        public Moves Moves { get; }

        public Passed Passed { get; } = new Passed();

        /// <summary>Those that the latest tick took out.</summary>
        public Growable<(ulong Agent, byte[] Bytes)> Exported { get; } = new Growable<(ulong, byte[])>();

        /// <summary>Whether a new version leaves unchanged drives running.</summary>
        public bool KeepRunning { get; set; }

        /// <summary>Counts what would make a loop over decisions miss or repeat one.</summary>
        public int Upheavals { get; set; }

        public AgentTable? FindTable(string plan)
        {
            foreach (AgentTable table in Tables)
            {
                if (table.Plan.Name == plan)
                {
                    return table;
                }
            }
            return null;
        }

        public AgentTable AddTable(Plan plan)
        {
            var table = new AgentTable(plan, Pending);
            Tables.Add(table);
            return table;
        }

        public void Spawn(AgentTable table, ReadOnlySpan<ulong> agents)
        {
            seen.Clear();
            foreach (ulong agent in agents)
            {
                if (Seats.Find(agent) != null || !seen.Add(agent))
                {
                    throw ErgoException.Mistake($"there is already an agent {agent}");
                }
            }
            foreach (ulong agent in agents)
            {
                Seats.Add(table, agent, Seat.Unsent);
                Spawns.Add(agent);
            }
        }

        public void Despawn(ulong agent)
        {
            if (Forget(agent).SpawnedOn != Seat.Unsent)
            {
                Despawns.Add(agent);
            }
        }

        public void Set(ulong agent, in Seat seat, Sense sense, in Sensed value)
        {
            if (sense.HasArray)
            {
                sense.Put(seat.Position, value);
            }
            else
            {
                Pending.Set(agent, sense, value);
            }
        }

        /// <summary>The frame is in flight from now on.</summary>
        public Exchange TakeFrame(ulong tick, bool lendFloats = false)
        {
            Exchange exchange = spare.Count > 0 ? spare.Pop() : new Exchange();
            exchange.Tick = tick;
            FrameWriter frame = exchange.Frame;
            int arrayBytes = 0;
            foreach (AgentTable table in Tables)
            {
                arrayBytes += table.ArrayBytes;
            }
            frame.Begin(tick, arrayBytes, lendFloats);
            foreach (AgentTable table in Tables)
            {
                // An exact version, since "the latest" could mean another when the frame is sent again.
                if (table.HasUnsentVersion && (table.TakesPart || Moves.ImportsInto(table)))
                {
                    frame.UsePlan(table.Plan, KeepRunning && table.SentPlan != null);
                }
            }
            frame.Despawn(Despawns.Span);
            exchange.Leavers.CopyFrom(Despawns.Span);
            Despawns.Clear();
            MoveSpawnsTo(exchange);
            foreach (AgentTable table in Tables)
            {
                if (table.TakesPart)
                {
                    exchange.Batches.Add(table.MoveBatchTo(frame));
                }
            }
            // A frame that lends its floats stays in this process, and is never thinned.
            Pending.MoveSensesAndSignalsTo(exchange, lendFloats ? null : Seats);
            Moves.MoveTo(exchange);
            Pending.MovePausesAndWorldTo(frame);
            Pending.MoveLabelsTo(frame);
            InFlight.Enqueue(exchange);
            return exchange;
        }

        /// <summary>Takes the answer to the oldest frame in flight.</summary>
        public void TakeDecisions(Answer answer)
        {
            Upheavals++;
            Exchange exchange = InFlight.Peek();
            Answers.RequireFit(exchange, answer);
            Answers.TakeDecisions(exchange, answer, Tables, Seats);
            Answers.TakeExported(exchange, answer, Exported);
            Passed.Follow(exchange, answer);
            RetireOldest();
        }

        /// <summary>Its reply can be read until the next frame is taken.</summary>
        public void RetireOldest()
        {
            Exchange exchange = InFlight.Dequeue();
            exchange.Retire();
            spare.Push(exchange);
        }

        /// <summary>Removes an agent without telling the server.</summary>
        public Seat Forget(ulong agent)
        {
            Seat seat = Seats.Remove(agent);
            Pending.Forget(agent);
            Moves.Imports.Remove(agent);
            Upheavals++;
            return seat;
        }

        private void MoveSpawnsTo(Exchange exchange)
        {
            foreach (ulong agent in Spawns.Span)
            {
                if (!(Seats.MoveSpawn(agent, from: Seat.Unsent, to: exchange.Tick) is { } table))
                {
                    continue;
                }
                if (Moves.Imports.Remove(agent, out byte[]? bytes))
                {
                    exchange.Imported.Add((agent, bytes));
                }
                else
                {
                    table.Joiners.Add(agent);
                    Seats.SetSentTable(agent, table);
                }
            }
            Spawns.Clear();
            foreach (AgentTable table in Tables)
            {
                if (table.Joiners.Count > 0)
                {
                    exchange.Frame.Spawn(table.Plan.Name, table.Joiners.Span);
                    table.Joiners.Clear();
                }
            }
        }
    }
}

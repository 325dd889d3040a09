#nullable enable
using System;
using System.Collections.Generic;

namespace Ergo
{
    /// <summary>Agents that come with a past, or go on elsewhere: the imports, exports and changes of plan that wait for the next frame.</summary>
    internal sealed class Moves
    {
        private readonly FrameBuilder builder;

        /// <summary>A call's ids. The game may have passed a span of the very table that they leave.</summary>
        private readonly Growable<ulong> given = new Growable<ulong>();

        public Moves(FrameBuilder builder) => this.builder = builder;

        /// <summary>Those of the builder's spawns that are imported.</summary>
        public Dictionary<ulong, byte[]> Imports { get; } = new Dictionary<ulong, byte[]>();

        /// <summary>Each with the seat that it had.</summary>
        public List<(ulong Agent, Seat Seat)> Exports { get; } = new List<(ulong, Seat)>();

        /// <summary>It may repeat an id, or have one that has been despawned since.</summary>
        public List<ulong> Replans { get; } = new List<ulong>();

        /// <summary>Those whose actions are under way, and are new to the game.</summary>
        public List<ulong> Newcomers { get; } = new List<ulong>();

        private Seats Seats => builder.Seats;

        public void Import(AgentTable table, ulong agent, ReadOnlySpan<byte> bytes)
        {
            if (Seats.Find(agent) != null)
            {
                throw ErgoException.Mistake($"there is already an agent {agent}");
            }
            table.SpillArrays(builder.Pending);
            Seats.Add(table, agent, Seat.Unsent);
            builder.Spawns.Add(agent);
            Imports.Add(agent, bytes.ToArray());
        }

        public void Export(ReadOnlySpan<ulong> agents)
        {
            foreach (ulong agent in agents)
            {
                // A frame exports before it does anything else to an agent.
                Seat seat = Seats[agent];
                if (seat.SpawnedOn == Seat.Unsent || seat.SentTable != seat.Table || builder.Pending.HasPause(agent))
                {
                    throw ErgoException.Mistake(
                        $"agent {agent} has been added, moved, paused or resumed since the last frame; send that before exporting it");
                }
            }
            given.CopyFrom(agents);
            foreach (ulong agent in given.Span)
            {
                if (Seats.Find(agent) != null)
                {
                    Exports.Add((agent, builder.Forget(agent)));
                }
            }
        }

        public void Replan(AgentTable to, ReadOnlySpan<ulong> agents)
        {
            Seats.RequireAll(agents);
            given.CopyFrom(agents);
            foreach (ulong agent in given.Span)
            {
                Replan(to, agent);
            }
        }

        /// <summary>Its decisions go with it, and so do the senses that wait to be sent, as far as the other plan has them.</summary>
        public void Replan(AgentTable to, ulong agent)
        {
            Seat seat = Seats[agent];
            if (seat.Table == to)
            {
                return;
            }
            to.SpillArrays(builder.Pending);
            foreach (Sense sense in seat.Table.Senses.All)
            {
                if (sense.HasArray)
                {
                    builder.Pending.Set(agent, sense, sense.At(seat.Position));
                }
            }
            builder.Pending.Carry(agent, to.Senses);
            to.RememberDrives(seat.Table.Plan);
            Seats.Move(agent, to);
            Replans.Add(agent);
            builder.Upheavals++;
        }

        /// <summary>Whether an agent arrives in this table, even if it then goes on to another.</summary>
        public bool ImportsInto(AgentTable table)
        {
            foreach (KeyValuePair<ulong, byte[]> import in Imports)
            {
                if (Seats[import.Key].SentTable == table)
                {
                    return true;
                }
            }
            return false;
        }

        /// <summary>The exchange has its imports already.</summary>
        public void MoveTo(Exchange exchange)
        {
            foreach ((ulong Agent, Seat Seat) export in Exports)
            {
                exchange.Exported.Add(export);
                exchange.Leavers.Add(export.Agent);
            }
            Exports.Clear();
            exchange.Frame.Export(exchange.Leavers.Span.Slice(exchange.Leavers.Count - exchange.Exported.Count));
            foreach ((ulong agent, byte[] bytes) in exchange.Imported)
            {
                exchange.Frame.Import(bytes);
                Newcomers.Add(agent);
            }
            MoveReplansTo(exchange);
            foreach (ulong agent in Newcomers)
            {
                exchange.Newcomers.Add(agent);
            }
            Newcomers.Clear();
        }

        private void MoveReplansTo(Exchange exchange)
        {
            foreach (ulong agent in Replans)
            {
                if (Seats.Find(agent) is { } seat && seat.SentTable != seat.Table)
                {
                    exchange.Replanned.Add((agent, seat.SentTable, seat.Table));
                    exchange.Leavers.Add(agent);
                    seat.Table.Joiners.Add(agent);
                    Seats.SetSentTable(agent, seat.Table);
                }
            }
            Replans.Clear();
            foreach (AgentTable table in builder.Tables)
            {
                exchange.Frame.Replan(table.Plan.Name, table.Joiners.Span);
                table.Joiners.Clear();
            }
        }
    }
}

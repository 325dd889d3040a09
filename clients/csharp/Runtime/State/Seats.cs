#nullable enable
using System;
using System.Collections.Generic;

namespace Ergo
{
    internal readonly struct Seat
    {
        /// <summary>In place of the tick of a spawn that waits for a frame.</summary>
        public const ulong Unsent = ulong.MaxValue;

        public Seat(AgentTable table, int position, ulong spawnedOn, AgentTable sentTable) =>
            (Table, Position, SpawnedOn, SentTable) = (table, position, spawnedOn, sentTable);

        public AgentTable Table { get; }

        public int Position { get; }

        /// <summary>The tick of the frame that spawns or imports it. Earlier frames mean another agent by its id.</summary>
        public ulong SpawnedOn { get; }

        /// <summary>The table of the plan that the world will have it in, once it has applied the frames in flight.</summary>
        public AgentTable SentTable { get; }
    }

    /// <summary>Where each agent is in its plan's arrays.</summary>
    internal sealed class Seats
    {
        private readonly Dictionary<ulong, Seat> seats = new Dictionary<ulong, Seat>();

        public Seat this[ulong agent] => Find(agent) ?? throw ErgoException.Mistake($"there is no agent {agent}");

        public Seat? Find(ulong agent) => seats.TryGetValue(agent, out Seat seat) ? seat : default(Seat?);

        /// <summary>Finds the agent that a tick means by this id, if it is still here.</summary>
        public Seat? FindAsOf(ulong tick, ulong agent) => seats.TryGetValue(agent, out Seat seat) && seat.SpawnedOn <= tick ? seat : default(Seat?);

        public void RequireAll(ReadOnlySpan<ulong> agents)
        {
            foreach (ulong agent in agents)
            {
                _ = this[agent];
            }
        }

        public void Add(AgentTable table, ulong agent, ulong spawnedOn) => seats.Add(agent, new Seat(table, table.Push(agent), spawnedOn, table));

        /// <summary>Moves an agent's spawn from one tick to another. Null unless it was on the first.</summary>
        public AgentTable? MoveSpawn(ulong agent, ulong from, ulong to)
        {
            if (!seats.TryGetValue(agent, out Seat seat) || seat.SpawnedOn != from)
            {
                return null;
            }
            seats[agent] = new Seat(seat.Table, seat.Position, to, seat.SentTable);
            return seat.Table;
        }

        public void SetSentTable(ulong agent, AgentTable table)
        {
            Seat seat = seats[agent];
            seats[agent] = new Seat(seat.Table, seat.Position, seat.SpawnedOn, table);
        }

        /// <summary>To the end of another table, with its decisions.</summary>
        public void Move(ulong agent, AgentTable to)
        {
            Seat seat = seats[agent];
            int position = to.Push(agent);
            foreach (Decided layer in seat.Table.Layers)
            {
                layer.HandOver(seat.Position, to.LayerNamed(layer.Layer), position);
            }
            seats[agent] = new Seat(to, position, seat.SpawnedOn, seat.SentTable);
            Vacate(seat);
        }

        public Seat Remove(ulong agent)
        {
            Seat seat = this[agent];
            seats.Remove(agent);
            foreach (Decided layer in seat.Table.Layers)
            {
                layer.NoteDeparture(seat.Position);
            }
            Vacate(seat);
            return seat;
        }

        private void Vacate(in Seat seat)
        {
            seat.Table.SwapRemove(seat.Position);
            if (seat.Position < seat.Table.Agents.Count)
            {
                ulong last = seat.Table.Agents[seat.Position];
                Seat moved = seats[last];
                seats[last] = new Seat(seat.Table, seat.Position, moved.SpawnedOn, moved.SentTable);
            }
        }
    }
}

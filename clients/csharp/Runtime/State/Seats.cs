#nullable enable
using System.Collections.Generic;

namespace Ergo
{
    internal readonly struct Seat
    {
        /// <summary>In place of the tick of a spawn that waits for a frame.</summary>
        public const ulong Unsent = ulong.MaxValue;

        public Seat(AgentTable table, int position, ulong spawnedOn) => (Table, Position, SpawnedOn) = (table, position, spawnedOn);

        public AgentTable Table { get; }

        public int Position { get; }

        /// <summary>The tick of the frame that spawns it. Earlier frames mean another agent by its id.</summary>
        public ulong SpawnedOn { get; }
    }

    /// <summary>Where each agent is in its plan's arrays.</summary>
    internal sealed class Seats
    {
        private readonly Dictionary<ulong, Seat> seats = new Dictionary<ulong, Seat>();

        public Seat this[ulong agent] => Find(agent) ?? throw ErgoException.Mistake($"there is no agent {agent}");

        public Seat? Find(ulong agent) => seats.TryGetValue(agent, out Seat seat) ? seat : default(Seat?);

        /// <summary>Finds the agent that a tick means by this id, if it is still here.</summary>
        public Seat? FindAsOf(ulong tick, ulong agent) => seats.TryGetValue(agent, out Seat seat) && seat.SpawnedOn <= tick ? seat : default(Seat?);

        public void Add(AgentTable table, ulong agent, ulong spawnedOn) => seats.Add(agent, new Seat(table, table.Push(agent), spawnedOn));

        /// <summary>Moves an agent's spawn from one tick to another. Null unless it was on the first.</summary>
        public AgentTable? MoveSpawn(ulong agent, ulong from, ulong to)
        {
            if (!seats.TryGetValue(agent, out Seat seat) || seat.SpawnedOn != from)
            {
                return null;
            }
            seats[agent] = new Seat(seat.Table, seat.Position, to);
            return seat.Table;
        }

        public Seat Remove(ulong agent)
        {
            Seat seat = this[agent];
            seats.Remove(agent);
            seat.Table.SwapRemove(seat.Position);
            if (seat.Position < seat.Table.Agents.Count)
            {
                ulong moved = seat.Table.Agents[seat.Position];
                seats[moved] = new Seat(seat.Table, seat.Position, seats[moved].SpawnedOn);
            }
            return seat;
        }
    }
}

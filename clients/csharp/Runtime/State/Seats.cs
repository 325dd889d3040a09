#nullable enable
using System.Collections.Generic;

namespace Ergo
{
    internal readonly struct Seat
    {
        public Seat(AgentTable table, int position, bool sent) => (Table, Position, Sent) = (table, position, sent);

        public AgentTable Table { get; }

        public int Position { get; }

        /// <summary>Its spawn has been sent.</summary>
        public bool Sent { get; }
    }

    /// <summary>Where each agent is in its plan's arrays.</summary>
    internal sealed class Seats
    {
        private readonly Dictionary<ulong, Seat> seats = new Dictionary<ulong, Seat>();

        public Seat this[ulong agent] => Find(agent) ?? throw ErgoException.Mistake($"there is no agent {agent}");

        public Seat? Find(ulong agent) => seats.TryGetValue(agent, out Seat seat) ? seat : default(Seat?);

        /// <summary>Finds an agent that is still the one that the server knows by this id.</summary>
        public Seat? FindSent(ulong agent) => seats.TryGetValue(agent, out Seat seat) && seat.Sent ? seat : default(Seat?);

        public void Add(AgentTable table, ulong agent, bool sent) => seats.Add(agent, new Seat(table, table.Push(agent), sent));

        /// <summary>Returns false unless the agent is in this table and was still to be sent.</summary>
        public bool MarkSent(AgentTable table, ulong agent)
        {
            if (!seats.TryGetValue(agent, out Seat seat) || seat.Sent || seat.Table != table)
            {
                return false;
            }
            seats[agent] = new Seat(table, seat.Position, sent: true);
            return true;
        }

        public Seat Remove(ulong agent)
        {
            Seat seat = this[agent];
            seats.Remove(agent);
            seat.Table.SwapRemove(seat.Position);
            if (seat.Position < seat.Table.Agents.Count)
            {
                ulong moved = seat.Table.Agents[seat.Position];
                seats[moved] = new Seat(seat.Table, seat.Position, seats[moved].Sent);
            }
            return seat;
        }
    }
}

#nullable enable
using System;
using System.Collections.Generic;

namespace Ergo
{
    internal readonly struct Signal
    {
        public Signal(SignalKind kind, string drive, ulong tick) => (Kind, Drive, Tick) = (kind, drive, tick);

        public SignalKind Kind { get; }

        public string Drive { get; }

        public ulong Tick { get; }

        private bool IsUrgency => Kind == SignalKind.Urgent || Kind == SignalKind.Calm;

        /// <summary>Within one frame the server lets URGENT win; between two calls, the later should.</summary>
        public bool Replaces(in Signal older) =>
            Drive == older.Drive && ((IsUrgency && older.IsUrgency) || (Kind == older.Kind && Tick == older.Tick));
    }

    /// <summary>The single senses, signals, pauses, labels and world senses that wait for the next frame.</summary>
    internal sealed class Pending
    {
        private const int None = PerAgent<Signal>.None;

        /// <summary>A value whose sense is null has given way to an array.</summary>
        private readonly PerAgent<(Sense? Sense, Sensed Value)> values = new PerAgent<(Sense?, Sensed)>();
        private readonly PerAgent<Signal> signals = new PerAgent<Signal>();

        /// <summary>True to pause an agent, and false to resume it.</summary>
        private readonly PerAgent<bool> pauses = new PerAgent<bool>();
        private readonly Dictionary<ulong, string> labels = new Dictionary<ulong, string>();
        private readonly Growable<ulong> listed = new Growable<ulong>();

        /// <summary>In order of name, so that every client sends the same frame.</summary>
        private readonly SortedList<string, float> world = new SortedList<string, float>(StringComparer.Ordinal);

        public Sensed? Get(ulong agent, Sense sense)
        {
            int node = Find(agent, sense);
            return node == None ? default(Sensed?) : values[node].Value;
        }

        public void Set(ulong agent, Sense sense, in Sensed value)
        {
            int node = Find(agent, sense);
            if (node == None)
            {
                values.Append(agent, (sense, value));
            }
            else
            {
                values[node].Value = value;
            }
        }

        public void Drop(Sense sense)
        {
            foreach (ref (Sense? Sense, Sensed Value) single in values.All)
            {
                if (single.Sense == sense)
                {
                    single.Sense = null;
                }
            }
        }

        public void Translate(Sense sense, PlanSense from)
        {
            foreach (ref (Sense? Sense, Sensed Value) single in values.All)
            {
                if (single.Sense == sense)
                {
                    single.Value = single.Value.Translated(from, sense.Info);
                }
            }
        }

        /// <summary>Gives an agent's values to the senses of the same names in another plan.</summary>
        public void Carry(ulong agent, Senses to)
        {
            for (int node = values.First(agent); node != None; node = values.Next(node))
            {
                if (values[node].Sense is { } old)
                {
                    values[node] = to.Find(old.Info.Name, old.IsId) is { } sense && sense.Info.Kind != SenseKind.World
                        ? (sense, values[node].Value.Translated(old.Info, sense.Info))
                        : default;
                }
            }
        }

        public bool HasPause(ulong agent) => pauses.First(agent) != None;

        /// <summary>Of the two for one agent in a frame, the later counts.</summary>
        public void SetPaused(ulong agent, bool isPaused)
        {
            pauses.Forget(agent);
            pauses.Append(agent, isPaused);
        }

        public bool HasLabel(ulong agent) => labels.ContainsKey(agent);

        public void SetLabel(ulong agent, string label) => labels[agent] = label;

        public bool HasWorld(string sense) => world.ContainsKey(sense);

        public void SetWorld(string sense, float value) => world[sense] = value;

        public void Add(ulong agent, in Signal signal)
        {
            for (int node = signals.First(agent); node != None; node = signals.Next(node))
            {
                if (signal.Replaces(signals[node]))
                {
                    signals.Remove(agent, node);
                    break;
                }
            }
            signals.Append(agent, signal);
        }

        /// <summary>Puts signals ahead of those that wait already.</summary>
        public void AddEarlier(IEnumerable<(ulong, Signal)> earlier)
        {
            var all = new List<(ulong, Signal)>(earlier);
            foreach (ulong agent in signals.Agents())
            {
                for (int node = signals.First(agent); node != None; node = signals.Next(node))
                {
                    all.Add((agent, signals[node]));
                }
            }
            signals.Clear();
            foreach ((ulong agent, Signal signal) in all)
            {
                Add(agent, signal);
            }
        }

        public void Forget(ulong agent)
        {
            values.Forget(agent);
            signals.Forget(agent);
            pauses.Forget(agent);
            labels.Remove(agent);
        }

        /// <summary>With <paramref name="seats"/>, it also lists them in the exchange.</summary>
        public void MoveSensesAndSignalsTo(Exchange exchange, Seats? seats)
        {
            foreach (ulong agent in values.Agents())
            {
                WriteRow(exchange, agent, seats?[agent]);
            }
            foreach (ulong agent in signals.Agents())
            {
                for (int node = signals.First(agent); node != None; node = signals.Next(node))
                {
                    exchange.Frame.Signal(agent, signals[node]);
                    if (seats != null)
                    {
                        exchange.Signals.Add((agent, signals[node]));
                    }
                }
            }
            values.Clear();
            signals.Clear();
        }

        public void MovePausesAndWorldTo(FrameWriter frame)
        {
            WritePauses(frame, isPaused: true);
            WritePauses(frame, isPaused: false);
            for (int index = 0; index < world.Count; index++)
            {
                frame.WorldSense(world.Keys[index], world.Values[index]);
            }
            pauses.Clear();
            world.Clear();
        }

        public void MoveLabelsTo(FrameWriter frame)
        {
            foreach (KeyValuePair<ulong, string> label in labels)
            {
                frame.Label(label.Key, label.Value);
            }
            labels.Clear();
        }

        private void WritePauses(FrameWriter frame, bool isPaused)
        {
            listed.Clear();
            foreach (ulong agent in pauses.Agents())
            {
                if (pauses[pauses.First(agent)] == isPaused)
                {
                    listed.Add(agent);
                }
            }
            frame.SetPaused(listed.Span, isPaused);
        }

        private void WriteRow(Exchange exchange, ulong agent, Seat? seat)
        {
            FrameWriter frame = exchange.Frame;
            int? row = null;
            for (int node = values.First(agent); node != None; node = values.Next(node))
            {
                if (values[node].Sense is { InPlan: true } sense)
                {
                    row ??= frame.BeginRow(agent);
                    frame.RowValue(sense.Info.Name, values[node].Value);
                    if (seat != null)
                    {
                        exchange.Values.Add(new SingleValue(agent, seat.Value, sense, values[node].Value));
                    }
                }
            }
            if (row != null)
            {
                frame.End(row.Value);
            }
        }

        private int Find(ulong agent, Sense sense)
        {
            int node = values.First(agent);
            while (node != None && values[node].Sense != sense)
            {
                node = values.Next(node);
            }
            return node;
        }
    }
}

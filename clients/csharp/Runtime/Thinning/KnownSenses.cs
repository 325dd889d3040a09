#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;

namespace Ergo
{
    /// <summary>What the server has of one plan's senses, once it has applied every frame so far.</summary>
    internal sealed class KnownSenses
    {
        /// <summary>For a batch of fewer agents, finding the changes costs more than sending everything.</summary>
        private const int FewestAgents = 256;

        /// <summary>A value with a position costs the server about ten times what one in a whole array does.</summary>
        private const int FewNumbers = 10;

        /// <summary>A boolean with a position takes the room of forty bits.</summary>
        private const int FewBools = 40;

        private readonly Texts names = new Texts();
        private readonly KeptArray order = new KeptArray();
        private readonly Growable<int> moved = new Growable<int>(), changed = new Growable<int>();
        private readonly Growable<byte> packed = new Growable<byte>();

        /// <summary>Only the senses that nothing but the game changes.</summary>
        private Dictionary<string, KeptArray> plain = new Dictionary<string, KeptArray>();
        private Plan? plan;

        public void Forget()
        {
            foreach (KeyValuePair<string, KeptArray> sense in plain)
            {
                sense.Value.Forget();
            }
        }

        public void Forget(string sense)
        {
            if (plain.TryGetValue(sense, out KeptArray? kept))
            {
                kept.Forget();
            }
        }

        /// <summary>Writes each of a whole batch's columns in its smallest form.</summary>
        public void WriteColumns(FrameWriter thin, in SentBatch batch, bool sameAgents, ReadOnlyMemory<byte> whole)
        {
            FollowPlan(batch.Plan);
            int agents = batch.Order.Agents.Count;
            bool isLarge = agents >= FewestAgents;
            moved.Clear();
            if (!isLarge || !(sameAgents || FollowOrder(batch.Order.Agents.Span)))
            {
                Forget();
            }
            for (var columns = new Reader(whole); columns.Next(out ReadOnlySpan<byte> encoded);)
            {
                if (columns.Field == FrameWriter.ColumnField && !(isLarge && WriteThin(thin, columns.Bytes, agents)))
                {
                    thin.Copy(encoded);
                }
            }
            foreach (KeyValuePair<string, KeptArray> sense in plain)
            {
                sense.Value.EndFrame(agentsMoved: !sameAgents);
            }
        }

        /// <summary>Another version may start or number a sense otherwise, or make it memory.</summary>
        private void FollowPlan(Plan next)
        {
            if (plan != next)
            {
                plan = next;
                plain = next.Senses.Concat(next.Ids).Where(sense => sense.Kind == SenseKind.Ordinary)
                    .ToDictionary(sense => sense.Name, _ => new KeptArray());
            }
        }

        /// <summary>Finds the positions that have other agents than before. False unless they are few.</summary>
        private bool FollowOrder(ReadOnlySpan<ulong> agents) =>
            order.Replace(MemoryMarshal.AsBytes(agents), ColumnForm.Ids, default, agents.Length / FewNumbers, moved);

        /// <summary>False if the column is best left as it is.</summary>
        private bool WriteThin(FrameWriter thin, ReadOnlyMemory<byte> column, int agents)
        {
            string sense = names.Decode(Reader.BytesOf(column, 1));
            ColumnForm form = new Reader(column).Next((int)ColumnForm.Bools) ? ColumnForm.Bools
                : new Reader(column).Next((int)ColumnForm.Ids) ? ColumnForm.Ids : ColumnForm.Floats;
            ReadOnlySpan<byte> values = Reader.BytesOf(column, (int)form).Span;
            int most = agents / (form == ColumnForm.Bools ? FewBools : FewNumbers);
            if (plain.TryGetValue(sense, out KeptArray? kept) && kept.Replace(values, form, moved.Span, most, changed))
            {
                if (changed.Count > 0)
                {
                    thin.Column(sense, form, Pick(values, values.Length / agents), changed.Span);
                }
                return true;
            }
            if (form == ColumnForm.Bools)
            {
                thin.Column(sense, ColumnForm.Bits, Bits(values));
            }
            return form == ColumnForm.Bools;
        }

        private ReadOnlySpan<byte> Pick(ReadOnlySpan<byte> values, int width)
        {
            packed.Clear();
            foreach (int position in changed.Span)
            {
                values.Slice(position * width, width).CopyTo(packed.Extend(width));
            }
            return packed.Span;
        }

        private ReadOnlySpan<byte> Bits(ReadOnlySpan<byte> bools)
        {
            const ulong LowSevens = 0x7f7f7f7f7f7f7f7f, TopBitsToOneByte = 0x0002040810204081;
            packed.Resize((bools.Length + 7) / 8);
            Span<byte> bits = packed.Span;
            bits[bits.Length - 1] = 0;
            for (int index = 0; index < bools.Length / 8; index++)
            {
                // Eight at once. The sum sets the top bit of each byte that is not 0.
                ulong eight = MemoryMarshal.Read<ulong>(bools.Slice(8 * index));
                bits[index] = (byte)(((((eight & LowSevens) + LowSevens) | eight) & ~LowSevens) * TopBitsToOneByte >> 56);
            }
            for (int position = bools.Length / 8 * 8; position < bools.Length; position++)
            {
                bits[position / 8] |= (byte)(bools[position] == 0 ? 0 : 1 << position % 8);
            }
            return bits;
        }
    }
}

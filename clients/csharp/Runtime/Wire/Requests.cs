#nullable enable
using System;
using System.Collections.Generic;
using System.Security.Cryptography;

namespace Ergo
{
    /// <summary>Every request but the frame, which is <see cref="FrameWriter"/>'s. Field numbers are arbiter.proto's.</summary>
    internal static class Requests
    {
        public static ulong NewLease()
        {
            Span<byte> bytes = stackalloc byte[8];
            RandomNumberGenerator.Fill(bytes);
            return Math.Max(1, BitConverter.ToUInt64(bytes));
        }

        /// <summary>It always asks for changes only, and for packed messages.</summary>
        public static ReadOnlyMemory<byte> Open(
            string world, OpenOptions options, ulong lease, bool reconnecting,
            ulong epoch = 0, ulong answered = 0, bool sparse = false, bool listAgain = false) => Encode(writer =>
        {
            int open = writer.Begin(1);
            writer.Text(1, world);
            writer.Number(2, (ulong)(reconnecting ? OpenMode.Existing : options.Mode));
            writer.Number(3, options.Seed);
            writer.Number(4, (ulong)options.TickRate);
            writer.Flag(5, options.Ephemeral);
            writer.Flag(6, true);
            writer.Number(7, lease);
            writer.Flag(8, !reconnecting || listAgain);
            writer.Flag(9, options.FollowPlans);
            writer.Flag(10, true);
            int replay = writer.Begin(11);
            writer.Number(1, epoch);
            writer.Number(2, answered);
            writer.Number(3, (ulong)options.LogBytes);
            writer.End(replay);
            writer.Flag(12, sparse);
            writer.End(open);
        });

        public static ReadOnlyMemory<byte> PutPlan(string source, string fileName, IEnumerable<KeyValuePair<string, string>> files) => Encode(writer =>
        {
            writer.Text(1, source);
            writer.Text(2, fileName);
            foreach (KeyValuePair<string, string> file in files)
            {
                int entry = writer.Begin(3);
                writer.Text(1, file.Key);
                writer.Text(2, file.Value);
                writer.End(entry);
            }
        });

        public static ReadOnlyMemory<byte> GetPlan(string name, ulong version) => Encode(writer => PlanVersion(writer, 1, name, version));

        public static ReadOnlyMemory<byte> Explain(string world, ulong agent) => Encode(writer =>
        {
            writer.Text(1, world);
            writer.Number(2, agent);
        });

        public static ReadOnlyMemory<byte> Export(string world, ulong lease = 0) => Encode(writer =>
        {
            writer.Text(1, world);
            writer.Number(2, lease);
        });

        public static ReadOnlyMemory<byte> Import(string world, bool replace, ReadOnlyMemory<byte> chunk) => Encode(writer =>
        {
            writer.Text(1, world);
            writer.Flag(2, replace);
            writer.Bytes(3, chunk.Span);
        });

        public static void PlanVersion(Writer writer, int field, string name, ulong version, bool keepRunning = false, ulong digest = 0)
        {
            int start = writer.Begin(field);
            writer.Text(1, name);
            writer.Number(2, version);
            writer.Flag(3, keepRunning);
            writer.Number(4, digest);
            writer.End(start);
        }

        private static ReadOnlyMemory<byte> Encode(Action<Writer> write)
        {
            var writer = new Writer();
            write(writer);
            return writer.Finish();
        }
    }
}

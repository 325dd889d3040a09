using System;
using System.Linq;
using System.Runtime.InteropServices;
using Ergo;

/// <summary>
/// A script for a world whose agents all start to chase on every tick, and whose plan has a newer version.
/// In a large one on a newer server, most replies have the sparse form.
/// </summary>
internal sealed class ScriptedWorld
{
    private const ulong TicksNotDurable = 30;

    private readonly byte[] behaviours, started;
    private readonly int[] positions;
    private ulong tick;

    public ScriptedWorld(int agents) =>
        (behaviours, started, positions) = (new byte[2 * agents], Enumerable.Repeat((byte)1, agents).ToArray(), Enumerable.Range(0, agents).ToArray());

    public static Plan Guard { get; } = new(
        "guard",
        1,
        new PlanSense[]
        {
            new("sees_thief", 0, Array.Empty<string>()),
            new("sees_fire", 0, Array.Empty<string>()),
            new("thief_distance", 0, Array.Empty<string>()),
            new("weapon", 0, new[] { "fists", "club" }),
        },
        new[] { new PlanBehaviour(AgentStatus.Running, "attack", "chase") });

    /// <summary>0 is a server too old to say.</summary>
    public ulong MaxInFlight { get; init; }

    /// <summary>0 is a server that knows no ids, moves or pausing.</summary>
    public ulong Revision { get; init; }

    public static bool IsOpen(ReadOnlyMemory<byte> request) => new Reader(request).Next(1);

    public bool Answer(ReadOnlyMemory<byte> request, Writer response)
    {
        int start = response.Begin(IsOpen(request) ? 1 : 2);
        tick = Math.Max(tick, Reader.NumberOf(Reader.BytesOf(request, 2), 1));
        response.Number(1, tick);
        if (IsOpen(request))
        {
            response.Number(8, MaxInFlight);
            response.Number(9, Revision);
        }
        else
        {
            response.Number(2, tick - Math.Min(tick, TicksNotDurable));
            int batch = response.Begin(4);
            bool isSparse = Revision > 0 && started.Length >= 256 && tick % 4 != 1;
            response.Bytes(1, behaviours);
            response.Bytes(2, started);
            response.Flag(6, isSparse);
            response.Bytes(7, MemoryMarshal.AsBytes(positions.AsSpan(0, isSparse ? positions.Length : 0)));
            response.End(batch);
            Requests.PlanVersion(response, 10, "guard", 2);
        }
        response.End(start);
        return true;
    }
}

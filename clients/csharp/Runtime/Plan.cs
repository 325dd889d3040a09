#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Ergo
{
    /// <summary>One version of a plan.</summary>
    public sealed class Plan
    {
        private readonly HashSet<string> drives;

        internal Plan(string name, ulong version, PlanSense[] senses, PlanBehaviour[] behaviours)
        {
            (Name, Version, Senses, Table, Behaviours) = (name, version, Array.AsReadOnly(senses), behaviours, Array.AsReadOnly(behaviours));
            drives = new HashSet<string>(Drives);
        }

        /// <summary>The name that its file gives it.</summary>
        public string Name { get; }

        /// <summary>Counts from 1, and is never reused.</summary>
        public ulong Version { get; }

        /// <summary>Every answer that it can give. <see cref="ErgoWorld.Behaviours"/> indexes this.</summary>
        public IReadOnlyList<PlanBehaviour> Behaviours { get; }

        /// <summary>The senses that hold numbers.</summary>
        public IReadOnlyList<PlanSense> Senses { get; }

        /// <summary>The senses that hold ids.</summary>
        public IReadOnlyList<PlanSense> Ids { get; internal set; } = Array.Empty<PlanSense>();

        /// <summary>The layers other than the main one, in order.</summary>
        public IReadOnlyList<string> Layers { get; internal set; } = Array.Empty<string>();

        /// <summary>The names of the messages that it can send.</summary>
        public IReadOnlyList<string> Messages { get; internal set; } = Array.Empty<string>();

        /// <summary>Stands for its texts, so that no server plays another under this version's number.</summary>
        internal ulong Digest { get; set; }

        internal PlanBehaviour[] Table { get; }

        /// <summary>In the order of the behaviours, with repeats.</summary>
        internal IEnumerable<string> Drives => Table.Select(behaviour => behaviour.Drive).Where(drive => drive.Length > 0);

        internal bool HasDrive(string drive) => drives.Contains(drive);

        internal string LayerNumbered(int number) => number == 0 ? "" : Layers[number - 1];

        internal PlanBehaviour? BehaviourNumbered(ushort number) => number < Table.Length ? Table[number] : null;
    }

    /// <summary>One answer that a plan can give.</summary>
    public sealed class PlanBehaviour
    {
        internal PlanBehaviour(AgentStatus status, string drive, string action, string layer = "") =>
            (Status, Drive, Action, Layer) = (status, drive, action, layer);

        /// <summary>Whether there is something to do.</summary>
        public AgentStatus Status { get; }

        /// <summary>Empty unless the status is running.</summary>
        public string Drive { get; }

        /// <summary>Empty unless the status is running.</summary>
        public string Action { get; }

        /// <summary>The drive's layer. Empty for the main one, and unless the status is running.</summary>
        public string Layer { get; }

        internal bool IsSameAs(PlanBehaviour other) => Status == other.Status && Drive == other.Drive && Action == other.Action;
    }

    /// <summary>A plan that the server has accepted.</summary>
    public sealed class PutPlanResult
    {
        internal PutPlanResult(Plan plan, string[] warnings) => (Plan, Warnings) = (plan, warnings);

        /// <summary>The version that holds the text.</summary>
        public Plan Plan { get; }

        /// <summary>What is allowed, but probably not meant.</summary>
        public IReadOnlyList<string> Warnings { get; }
    }
}

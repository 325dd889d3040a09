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

        internal Plan(string name, ulong version, SenseInfo[] senses, PlanBehaviour[] behaviours)
        {
            (Name, Version, Senses, Table, Behaviours) = (name, version, senses, behaviours, Array.AsReadOnly(behaviours));
            drives = new HashSet<string>(Drives);
        }

        /// <summary>The name that its file gives it.</summary>
        public string Name { get; }

        /// <summary>Counts from 1, and is never reused.</summary>
        public ulong Version { get; }

        /// <summary>Every answer that it can give. <see cref="ErgoWorld.Behaviours"/> indexes this.</summary>
        public IReadOnlyList<PlanBehaviour> Behaviours { get; }

        internal SenseInfo[] Senses { get; }

        internal PlanBehaviour[] Table { get; }

        /// <summary>In the order of the behaviours, with repeats.</summary>
        internal IEnumerable<string> Drives => Table.Select(behaviour => behaviour.Drive).Where(drive => drive.Length > 0);

        internal bool HasDrive(string drive) => drives.Contains(drive);
    }

    /// <summary>One answer that a plan can give.</summary>
    public sealed class PlanBehaviour
    {
        internal PlanBehaviour(AgentStatus status, string drive, string action) => (Status, Drive, Action) = (status, drive, action);

        /// <summary>Whether there is something to do.</summary>
        public AgentStatus Status { get; }

        /// <summary>Empty unless the status is running.</summary>
        public string Drive { get; }

        /// <summary>Empty unless the status is running.</summary>
        public string Action { get; }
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

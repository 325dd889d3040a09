#nullable enable
using System.Collections.Generic;
using System.Linq;

namespace Ergo
{
    /// <summary>Every sense that any version of a plan has had. A name may have held numbers in one, and ids in another.</summary>
    internal sealed class Senses
    {
        private readonly string plan;
        private readonly Dictionary<string, Sense> numbers = new Dictionary<string, Sense>(), ids = new Dictionary<string, Sense>();

        public Senses(string plan) => this.plan = plan;

        public List<Sense> All { get; } = new List<Sense>();

        public Sense? Find(string name, bool isId) => (isId ? ids : numbers).TryGetValue(name, out Sense? sense) ? sense : null;

        /// <summary>One that the game sets for an agent.</summary>
        public Sense Named(string name, bool isId = false) =>
            Find(name, isId) is { } sense && sense.Info.Kind != SenseKind.World ? sense : throw Misuse(name, isId);

        public Sense? FindOfKind(string name, SenseKind kind) => Find(name, isId: false) is { } sense && sense.Info.Kind == kind ? sense : null;

        public IEnumerable<string> NamesOfKind(SenseKind kind) => All.Where(sense => sense.Info.Kind == kind).Select(sense => sense.Info.Name);

        public void Follow(Plan version, Pending pending)
        {
            All.ForEach(sense => sense.InPlan = false);
            Follow(version.Senses, isId: false, pending);
            Follow(version.Ids, isId: true, pending);
        }

        private void Follow(IEnumerable<PlanSense> infos, bool isId, Pending pending)
        {
            foreach (PlanSense info in infos)
            {
                if (!(Find(info.Name, isId) is { } sense))
                {
                    All.Add((isId ? ids : numbers)[info.Name] = sense = new Sense(info, isId));
                }
                PlanSense old = sense.Info;
                sense.Follow(info);
                pending.Translate(sense, old);
            }
        }

        private ErgoException Misuse(string name, bool isId)
        {
            string? misuse = Find(name, isId) != null ? "is a world sense, which is set once for all agents"
                : Find(name, !isId) == null ? null
                : isId ? "holds a number, and not an id" : "holds an id, and not a number";
            return misuse != null
                ? ErgoException.Mistake($"in the plan \"{plan}\", \"{name}\" {misuse}")
                : Spelling.Unknown($"the plan \"{plan}\"", "sense", name, All.Where(sense => sense.InPlan).Select(sense => sense.Info.Name));
        }
    }
}

#nullable enable

namespace Ergo
{
    /// <summary>Counts the steps that could not be sent, and says so now and then. It tells the time by counting steps.</summary>
    internal sealed class LostSteps
    {
        /// <summary>Once it has been said, it is not said again for this long.</summary>
        private const long QuietSeconds = 10;

        private readonly uint tickRate;
        private long stepsToCount;
        private uint steps, lost;

        public LostSteps(uint tickRate) => stepsToCount = this.tickRate = tickRate;

        public Notice? Count(bool isLost)
        {
            steps++;
            lost += isLost ? 1U : 0U;
            if (steps < stepsToCount)
            {
                return null;
            }
            Notice? notice = lost > 0 ? Notice.StepsLost(lost, steps) : null;
            (stepsToCount, steps, lost) = (tickRate * (lost > 0 ? QuietSeconds : 1), 0, 0);
            return notice;
        }
    }
}

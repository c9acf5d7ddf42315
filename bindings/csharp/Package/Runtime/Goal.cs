#nullable enable

namespace Behaviorc
{
    /// <summary>A task that someone may be attempting.</summary>
    public struct Goal
    {
        /// <summary>The number that updates have for it, if the best reading has it too.</summary>
        public ulong Id { get; internal set; }

        /// <summary>The name of its rule.</summary>
        public string Task { get; internal set; }

        /// <summary>The layer that its rule is in, unless that is the main one.</summary>
        public string? Layer { get; internal set; }

        /// <summary>The actor of its latest event.</summary>
        public Value Actor { get; internal set; }

        /// <summary>Its parameters' values, each empty if it has none.</summary>
        public Items<Value> Arguments { get; internal set; }

        /// <summary>Its share of all the ways to explain the events so far, from 0 to 1.</summary>
        public double Probability { get; internal set; }

        /// <summary>Its events, as a share of those and the fewest more that would finish it.</summary>
        public double Progress { get; internal set; }

        /// <summary>The time after which it has run out of time, or infinity.</summary>
        public double Deadline { get; internal set; }

        /// <summary>Whether it has met its rule. It may still grow.</summary>
        public bool IsFinished { get; internal set; }

        /// <summary>The steps that it takes to have gone unreported, as a rule would spell them.</summary>
        public Items<Value> Assumed { get; internal set; }

        /// <summary>The events that could come next in it, the likeliest first.</summary>
        public Items<NextStep> NextSteps { get; internal set; }
    }

    /// <summary>An event that could come next.</summary>
    public struct NextStep
    {
        /// <summary>The verb, or the class of verbs. It is <c>_</c> for any.</summary>
        public string Action { get; internal set; }

        /// <summary>All of it, as a rule would spell it.</summary>
        public Value Spelling { get; internal set; }

        /// <summary>The innermost task that it would be part of.</summary>
        public string Task { get; internal set; }

        /// <summary>Each test of a field.</summary>
        public Items<Demand> Demands { get; internal set; }

        /// <summary>How likely it is, from 0 to 1.</summary>
        public double Probability { get; internal set; }

        /// <summary>The time after which it is too late for it, or infinity.</summary>
        public double Deadline { get; internal set; }

        /// <summary>Whether it is an <c>&amp;</c> step, which its task only waits for.</summary>
        public bool IsWatched { get; internal set; }

        /// <summary>Whether it counts only if a guard agrees. Its probability takes no account of that.</summary>
        public bool IsGuarded { get; internal set; }

        /// <summary>The value or class that a field must have. It is empty unless only one will do.</summary>
        public Value this[string field]
        {
            get
            {
                foreach (Demand demand in Demands)
                {
                    if (string.Equals(demand.Field, field, System.StringComparison.OrdinalIgnoreCase) && !demand.Value.IsEmpty)
                    {
                        return demand.Value;
                    }
                }
                return default;
            }
        }
    }

    /// <summary>One test of one field.</summary>
    public struct Demand
    {
        /// <summary>The field.</summary>
        public string Field { get; internal set; }

        /// <summary>The one value or class that it asks for, if it is that simple.</summary>
        public Value Value { get; internal set; }

        /// <summary>As a rule would spell it, such as <c>heat &gt; 900</c>.</summary>
        public Value Spelling { get; internal set; }
    }
}

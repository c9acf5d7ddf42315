#nullable enable

namespace Behaviorc
{
    /// <summary>Something that has happened to one occurrence of a task.</summary>
    public struct Update
    {
        /// <summary>What has happened.</summary>
        public Change Change { get; internal set; }

        /// <summary>Why it was abandoned, or closed early.</summary>
        public Reason Reason { get; internal set; }

        /// <summary>Whether it stands whatever comes next.</summary>
        public bool IsFinal { get; internal set; }

        /// <summary>The occurrence's number, which is the same in each update about it.</summary>
        public ulong Id { get; internal set; }

        /// <summary>The name of its rule.</summary>
        public string Task { get; internal set; }

        /// <summary>The layer that its rule is in, unless that is the main one.</summary>
        public string? Layer { get; internal set; }

        /// <summary>Its parameters' values, each empty if it has none.</summary>
        public Items<Value> Arguments { get; internal set; }

        /// <summary>The events that it has gained, by the numbers that <c>Observe</c> gave; in a final close, all its own.</summary>
        public Items<long> Events { get; internal set; }

        /// <summary>The sub-tasks that it has adopted; in a final close, all of them.</summary>
        public Items<ulong> Children { get; internal set; }

        /// <summary>If it was abandoned, the occurrence that it is now read as; or 0.</summary>
        public ulong ReadAs { get; internal set; }

        /// <summary>The steps that it takes to have gone unreported, as a rule would spell them.</summary>
        public Items<Value> Assumed { get; internal set; }
    }

    /// <summary>What can happen to an occurrence of a task.</summary>
    public enum Change
    {
        /// <summary>It has taken its first step.</summary>
        Started,

        /// <summary>It has gained events, or lost some to a better reading.</summary>
        Advanced,

        /// <summary>It has adopted sub-tasks.</summary>
        Adopted,

        /// <summary>It has met its rule, and may still grow.</summary>
        Finished,

        /// <summary>It can grow no more.</summary>
        Closed,

        /// <summary>It has come to nothing.</summary>
        Abandoned,

        /// <summary>The last of the goals that a player's steps could have been has come to nothing.</summary>
        GaveUp,
    }

    /// <summary>Why an occurrence came to nothing, or was closed early.</summary>
    public enum Reason
    {
        /// <summary>It did neither.</summary>
        None,

        /// <summary>Its <c>within</c> or <c>gap</c> ran out.</summary>
        TimedOut,

        /// <summary>Its <c>unless</c> matched.</summary>
        Cancelled,

        /// <summary>An event came that a <c>!</c> step forbids.</summary>
        Forbidden,

        /// <summary>It passed <c>max_open</c> or <c>max_span</c>.</summary>
        Evicted,

        /// <summary>Its events are now read in another way.</summary>
        Revised,

        /// <summary>The game ended first.</summary>
        Ended,

        /// <summary>The pack was changed, and its events no longer make it.</summary>
        RulesChanged,
    }
}

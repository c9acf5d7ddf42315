#nullable enable

using System.Collections.Generic;
using System.Text;

namespace Behaviorc
{
    /// <summary>What one call gave, copied from native memory into arrays that the next call of its kind uses again.</summary>
    internal sealed unsafe class Results
    {
        private readonly Pool<char> chars = new Pool<char>();
        private readonly Pool<Value> texts = new Pool<Value>();
        private readonly Pool<long> events = new Pool<long>();
        private readonly Pool<ulong> children = new Pool<ulong>();
        private readonly Pool<Demand> demands = new Pool<Demand>();

        /// <summary>The names from the pack that it has met, by hash. They are few, so each is made a string once.</summary>
        private readonly Dictionary<int, string> names = new Dictionary<int, string>();

        public Pool<Update> Updates { get; } = new Pool<Update>();

        public Pool<Goal> Goals { get; } = new Pool<Goal>();

        public Pool<NextStep> Steps { get; } = new Pool<NextStep>();

        public void Clear()
        {
            chars.Clear();
            texts.Clear();
            events.Clear();
            children.Clear();
            demands.Clear();
            Updates.Clear();
            Goals.Clear();
            Steps.Clear();
        }

        public void Add(Native.Update* own)
        {
            (int firstEvent, int firstChild) = (events.Count, children.Count);
            for (nuint at = 0; at < own->EventCount; at++)
            {
                events.Add((long)own->Events[at]);
            }
            for (nuint at = 0; at < own->ChildCount; at++)
            {
                children.Add(own->Children[at]);
            }
            Updates.Add(new Update
            {
                Change = own->Change,
                Reason = own->Reason,
                IsFinal = own->IsFinal != 0,
                Id = own->Id,
                Task = Name(own->Task)!,
                Layer = Name(own->Layer),
                Arguments = Copy(own->Arguments, own->ArgumentCount),
                Events = events.Since(firstEvent),
                Children = children.Since(firstChild),
                ReadAs = own->ReadAs,
                Assumed = Copy(own->Assumed, own->AssumedCount),
            });
        }

        public void Add(Native.Goal* own)
        {
            int first = Steps.Count;
            for (nuint at = 0; at < own->NextCount; at++)
            {
                Add(own->Next[at]);
            }
            Goals.Add(new Goal
            {
                Id = own->Id,
                Task = Name(own->Name)!,
                Layer = Name(own->Layer),
                Actor = Copy(own->Actor),
                Arguments = Copy(own->Arguments, own->ArgumentCount),
                Probability = own->Probability,
                Progress = own->Progress,
                Deadline = own->Deadline,
                IsFinished = own->IsFinished != 0,
                Assumed = Copy(own->Assumed, own->AssumedCount),
                NextSteps = Steps.Since(first),
            });
        }

        public void Add(Native.NextStep* own)
        {
            int first = demands.Count;
            for (Native.Demand* demand = own->Demands; demand < own->Demands + own->DemandCount; demand++)
            {
                demands.Add(new Demand { Field = Name(demand->Field)!, Value = Copy(demand->Value), Spelling = Copy(demand->Spelling) });
            }
            Steps.Add(new NextStep
            {
                Action = Name(own->Action)!,
                Spelling = Copy(own->Spelling),
                Task = Name(own->Task)!,
                Demands = demands.Since(first),
                Probability = own->Probability,
                Deadline = own->Deadline,
                IsWatched = own->IsWatched != 0,
                IsGuarded = own->GuardCount != 0,
            });
        }

        public Items<Value> Copy(byte** own, nuint count)
        {
            int first = texts.Count;
            for (nuint at = 0; at < count; at++)
            {
                texts.Add(Copy(own[at]));
            }
            return texts.Since(first);
        }

        private Value Copy(byte* text)
        {
            (int first, int length) = (chars.Count, text == null ? 0 : Utf8.Length(text));
            if (length == 0)
            {
                return default;
            }
            // UTF-8 has at least a byte for each char.
            fixed (char* room = chars.Grow(length))
            {
                return new Value(chars.Since(first).Take(Encoding.UTF8.GetChars(text, length, room, length)));
            }
        }

        private string? Name(byte* text)
        {
            if (text == null)
            {
                return null;
            }
            Value own = Copy(text);
            int slot = own.GetHashCode();
            while (names.TryGetValue(slot, out string known))
            {
                if (own == known)
                {
                    return known;
                }
                slot++;
            }
            return names[slot] = own.ToString();
        }
    }
}

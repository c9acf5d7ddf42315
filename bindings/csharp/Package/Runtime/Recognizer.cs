#nullable enable

using System;
using System.Collections.Generic;

namespace Behaviorc
{
    /// <summary>The game's answer to a guard, given the event's time and the values of the guard's arguments.</summary>
    public delegate bool Guard(double seconds, Items<Value> arguments);

    /// <summary>
    /// Follows one game, an event at a time. Only one thread may use it at once. A guard that throws counts as false, and its
    /// exception is thrown again once the call that asked it is done.
    /// </summary>
    public sealed unsafe class Recognizer : IDisposable
    {
        private readonly Caller caller = new Caller();
        private readonly NativeEvent next = new NativeEvent();
        private readonly Results updates = new Results();
        private readonly Results goals = new Results();
        private readonly Results steps = new Results();
        private readonly byte[][] buffers = { Array.Empty<byte>(), Array.Empty<byte>(), Array.Empty<byte>() };
        private readonly Handle handle;
        private IReadOnlyDictionary<string, Guard> answers = new Dictionary<string, Guard>();

        /// <summary>Begins a game, or goes on from what <see cref="Save"/> gave, even if the rules have changed since.</summary>
        /// <remarks>After a save, the game's clock must go on from where it was: an earlier time is taken as no time passing.</remarks>
        /// <exception cref="BehaviorcException">One of the pack's guards has no answer, or the save is damaged.</exception>
        public Recognizer(Pack pack, IReadOnlyDictionary<string, Guard>? guards = null, byte[]? saved = null)
        {
            using var call = caller.Enter();
            using var pinned = new Pinned();
            _ = pack ?? throw new ArgumentNullException(nameof(pack));
            answers = new Dictionary<string, Guard>(guards ?? answers);
            Native.Guard[] own = Register(answers, pinned);
            IntPtr made = saved == null
                ? Native.bhv_recognizer_new(pack.Handle, own, (nuint)own.Length)
                : Native.bhv_recognizer_restore(pack.Handle, own, (nuint)own.Length, saved, (nuint)saved.Length);
            handle = new Handle(made, Native.bhv_recognizer_free);
            caller.Check(1);
        }

        /// <summary>How many events and ticks are waiting for want of <see cref="SetBudget">budget</see>.</summary>
        public int Backlog
        {
            get
            {
                using var call = caller.Enter();
                return (int)Native.bhv_backlog(handle);
            }
        }

        /// <summary>Takes the next event, at a time on any clock, and returns the number by which updates know it.</summary>
        /// <example><c>Observe(now, "hit", ("actor", "ann"), ("target", "ghoul", id), ("damage", 7.5))</c></example>
        public long Observe(double seconds, string action, Field first = default, Field second = default, Field third = default, Field fourth = default)
        {
            using var call = caller.Enter();
            next.Reset(action);
            next.Set(first);
            next.Set(second);
            next.Set(third);
            next.Set(fourth);
            return ObserveNext(seconds);
        }

        /// <summary>The same, with any number of fields.</summary>
        public long Observe(double seconds, string action, ReadOnlySpan<Field> fields)
        {
            using var call = caller.Enter();
            next.Reset(action);
            for (int at = 0; at < fields.Length; at++)
            {
                next.Set(fields.At(at));
            }
            return ObserveNext(seconds);
        }

        /// <summary>Notes that an object's attribute has a new value, for the rules' <c>pre.</c> and <c>post.</c> fields.</summary>
        public void SetState(double seconds, ReadOnlySpan<char> thing, string attribute, ReadOnlySpan<char> value)
        {
            using var call = caller.Enter();
            caller.Check(Native.bhv_set_state(handle, seconds, Encode(thing), Encode(attribute, 1), Encode(value, 2)));
        }

        /// <summary>Moves time on with no event, so that time limits can run out. Call it in each frame.</summary>
        public void Advance(double seconds)
        {
            using var call = caller.Enter();
            caller.Check(Native.bhv_advance(handle, seconds));
        }

        /// <summary>Bounds what each later call to observe or to advance does, in units of about one event. With 0 there is no bound.</summary>
        public void SetBudget(uint units)
        {
            using var call = caller.Enter();
            caller.Check(Native.bhv_set_budget(handle, units));
        }

        /// <summary>What has happened to tasks since this was last called.</summary>
        public Items<Update> Updates()
        {
            using var call = Enter(updates);
            caller.Check(Native.bhv_updates(handle, Callbacks.Update, IntPtr.Zero));
            return updates.Updates.Since(0);
        }

        /// <summary>Works out everyone's goals from now on, and has updates say when one is given up.</summary>
        public void FollowGoals()
        {
            using var call = caller.Enter();
            caller.Check(Native.bhv_follow_goals(handle));
        }

        /// <summary>The same, but only for goals whose first event has a value. Name each player, and other actors cost nothing.</summary>
        public void FollowGoals(ReadOnlySpan<char> value)
        {
            using var call = caller.Enter();
            caller.Check(Native.bhv_follow_goals_for(handle, Encode(value)));
        }

        /// <summary>Everyone's goals, the likeliest first.</summary>
        public Items<Goal> Goals()
        {
            using var call = Enter(goals);
            caller.Check(Native.bhv_goals(handle, null, Callbacks.Goal, IntPtr.Zero));
            return goals.Goals.Since(0);
        }

        /// <summary>The goals that have a value, such as <c>player#1</c>, as an argument or as their actor, the likeliest first.</summary>
        public Items<Goal> Goals(ReadOnlySpan<char> value)
        {
            using var call = Enter(goals);
            caller.Check(Native.bhv_goals(handle, Encode(value), Callbacks.Goal, IntPtr.Zero));
            return goals.Goals.Since(0);
        }

        /// <summary>The events that could come next in any of those goals, the likeliest first.</summary>
        public Items<NextStep> NextSteps(ReadOnlySpan<char> value)
        {
            using var call = Enter(steps);
            caller.Check(Native.bhv_next_steps(handle, Encode(value), Callbacks.Step, IntPtr.Zero));
            return steps.Steps.Since(0);
        }

        /// <summary>Lets go of the tasks that are final. Called after <see cref="Updates"/>, it keeps memory flat.</summary>
        public void Forget()
        {
            using var call = caller.Enter();
            caller.Check(Native.bhv_forget(handle));
        }

        /// <summary>Ends the game: every task becomes final.</summary>
        public void End()
        {
            using var call = caller.Enter();
            caller.Check(Native.bhv_end(handle));
        }

        /// <summary>Each place where a limit of the search may have changed the final reading, since <see cref="Forget"/>.</summary>
        public string[] Doubts()
        {
            using var call = caller.Enter();
            caller.Doubts.Clear();
            caller.Check(Native.bhv_doubts(handle, Callbacks.Doubt, IntPtr.Zero));
            return caller.Doubts.ToArray();
        }

        /// <summary>Its whole state, for a saved game.</summary>
        public byte[] Save()
        {
            using var call = caller.Enter();
            caller.Check(Native.bhv_save(handle, Callbacks.Save, IntPtr.Zero));
            byte[] saved = caller.Saved!;
            caller.Saved = null;
            return saved;
        }

        /// <summary>Goes on under another pack, with other guards if they are given. What the new rules still allow keeps its ids.</summary>
        /// <exception cref="BehaviorcException">One of the pack's guards has no answer. Nothing has changed.</exception>
        public void SwapPack(Pack pack, IReadOnlyDictionary<string, Guard>? guards = null)
        {
            using var call = caller.Enter();
            using var pinned = new Pinned();
            _ = pack ?? throw new ArgumentNullException(nameof(pack));
            var wanted = new Dictionary<string, Guard>(guards ?? answers);
            int old = caller.Guards.Count;
            Native.Guard[] own = Register(wanted, pinned);
            byte swapped = Native.bhv_swap_pack(handle, pack.Handle, own, (nuint)own.Length);
            if (swapped != 0)
            {
                answers = wanted;
                for (int at = 0; at < old; at++)
                {
                    caller.Guards[at] = null;
                }
            }
            caller.Check(swapped);
        }

        /// <summary>Frees it. Any later call throws <see cref="ObjectDisposedException"/>.</summary>
        public void Dispose()
        {
            handle.Dispose();
            next.Dispose();
        }

        private long ObserveNext(double seconds)
        {
            nuint number = 0;
            caller.Check(Native.bhv_observe_numbered(handle, seconds, next.Handle, &number));
            return (long)number;
        }

        /// <summary>Gives each guard a new number, since the old ones are in use until a swap has succeeded.</summary>
        private Native.Guard[] Register(IReadOnlyDictionary<string, Guard> guards, Pinned pinned)
        {
            var own = new List<Native.Guard>();
            foreach (KeyValuePair<string, Guard> guard in guards)
            {
                IntPtr name = pinned.Add(Utf8.Encode(guard.Key));
                own.Add(new Native.Guard { Name = name, Answer = Callbacks.Guard, Context = (IntPtr)caller.Guards.Count });
                caller.Guards.Add(guard.Value ?? throw new ArgumentException($"the guard `{guard.Key}` is null", nameof(guards)));
            }
            return own.ToArray();
        }

        private Caller.Call Enter(Results results)
        {
            Caller.Call call = caller.Enter();
            results.Clear();
            caller.Results = results;
            return call;
        }

        private byte[] Encode(ReadOnlySpan<char> text, int buffer = 0) => Utf8.Encode(text, ref buffers[buffer]);
    }
}

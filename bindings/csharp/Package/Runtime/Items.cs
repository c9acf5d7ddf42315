#nullable enable

using System;
using System.Collections;
using System.Collections.Generic;

namespace Behaviorc
{
    /// <summary>
    /// A list that a recognizer lends, so that reading it makes no garbage. It lasts until the method that gave it is called
    /// again, and throws after that.
    /// </summary>
    public readonly struct Items<T> : IReadOnlyList<T>
    {
        private readonly Pool<T>? pool;
        private readonly int round;
        private readonly int start;

        internal Items(Pool<T>? pool, int round, int start, int count)
        {
            this.pool = pool;
            this.round = round;
            this.start = start;
            Count = count;
        }

        /// <summary>How many it has.</summary>
        public int Count { get; }

        /// <summary>The one at a place, from 0.</summary>
        public T this[int index] => AsSpan().At(index);

        /// <summary>All of them.</summary>
        public ReadOnlySpan<T> AsSpan() => pool == null ? default : pool.Lend(round, start, Count);

        /// <summary>For <c>foreach</c>.</summary>
        public Enumerator GetEnumerator() => new Enumerator(this);

        IEnumerator<T> IEnumerable<T>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        internal Items<T> Take(int count) => new Items<T>(pool, round, start, count);

        /// <summary>Goes through them in order.</summary>
        public struct Enumerator : IEnumerator<T>
        {
            private readonly Items<T> items;
            private int passed;

            internal Enumerator(Items<T> items)
            {
                this.items = items;
                passed = 0;
            }

            /// <inheritdoc/>
            public T Current => items[passed - 1];

            object? IEnumerator.Current => Current;

            /// <inheritdoc/>
            public bool MoveNext() => ++passed <= items.Count;

            /// <inheritdoc/>
            public void Reset() => passed = 0;

            /// <inheritdoc/>
            public void Dispose()
            {
            }
        }
    }

    /// <summary>An array that is filled again for each call, and that knows which of its loans are out of date.</summary>
    internal sealed class Pool<T>
    {
        private T[] items = Array.Empty<T>();
        private int round;

        public int Count { get; private set; }

        public void Clear()
        {
            Count = 0;
            round++;
        }

        public void Add(T item) => Grow(1)[0] = item;

        /// <summary>Adds some items, for the caller to set.</summary>
        public Span<T> Grow(int more)
        {
            if (Count + more > items.Length)
            {
                Array.Resize(ref items, Math.Max(64, 2 * (Count + more)));
            }
            Count += more;
            return items.AsSpan(Count - more, more);
        }

        /// <summary>Those that have been added since it had a count.</summary>
        public Items<T> Since(int start) => new Items<T>(this, round, start, Count - start);

        public ReadOnlySpan<T> Lend(int asOf, int start, int count)
        {
            if (asOf != round)
            {
                throw new InvalidOperationException("this was lent by an earlier call; to keep a value, take its ToString() before the next");
            }
            return items.AsSpan(start, count);
        }
    }
}

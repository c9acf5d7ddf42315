#nullable enable

using System;
using System.Globalization;

namespace Behaviorc
{
    /// <summary>
    /// A value such as <c>anvil#9</c>, which is lent as <see cref="Items{T}"/> are. Compare it with a string, or keep it with
    /// <see cref="ToString"/>.
    /// </summary>
    public readonly struct Value : IEquatable<Value>
    {
        private readonly Items<char> chars;

        internal Value(Items<char> chars) => this.chars = chars;

        /// <summary>Whether there is no value.</summary>
        public bool IsEmpty => chars.Count == 0;

        /// <summary>What comes before any <c>#</c>: <c>anvil</c>.</summary>
        public Value Kind => AsSpan().IndexOf('#') is int mark && mark >= 0 ? new Value(chars.Take(mark)) : this;

        private ReadOnlySpan<char> Identity => AsSpan().Slice(AsSpan().IndexOf('#') + 1);

        /// <summary>Its characters.</summary>
        public static implicit operator ReadOnlySpan<char>(Value text) => text.AsSpan();

        /// <summary>Whether they are spelled alike.</summary>
        public static bool operator ==(Value text, string? other) => text.AsSpan().SequenceEqual(other.AsSpan());

        /// <summary>Whether they are not.</summary>
        public static bool operator !=(Value text, string? other) => !(text == other);

        /// <summary>Whether they are spelled alike.</summary>
        public static bool operator ==(string? other, Value text) => text == other;

        /// <summary>Whether they are not.</summary>
        public static bool operator !=(string? other, Value text) => !(text == other);

        /// <summary>Whether they are spelled alike.</summary>
        public static bool operator ==(Value text, Value other) => text.Equals(other);

        /// <summary>Whether they are not.</summary>
        public static bool operator !=(Value text, Value other) => !text.Equals(other);

        /// <summary>Reads the whole number that it is, or that comes after its <c>#</c>.</summary>
        public bool TryGetId(out long id) => long.TryParse(Identity, NumberStyles.AllowLeadingSign, NumberFormatInfo.InvariantInfo, out id);

        /// <summary>The same, for one that has no sign.</summary>
        public bool TryGetId(out ulong id) => ulong.TryParse(Identity, NumberStyles.None, NumberFormatInfo.InvariantInfo, out id);

        /// <summary>Its characters.</summary>
        public ReadOnlySpan<char> AsSpan() => chars.AsSpan();

        /// <inheritdoc/>
        public bool Equals(Value other) => AsSpan().SequenceEqual(other.AsSpan());

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Value other ? Equals(other) : obj is string text && this == text;

        /// <inheritdoc/>
        public override int GetHashCode()
        {
            int hash = 0;
            foreach (char own in chars)
            {
                hash = unchecked((31 * hash) + own);
            }
            return hash;
        }

        /// <summary>A copy, which lasts.</summary>
        public override string ToString() => AsSpan().ToString();
    }
}

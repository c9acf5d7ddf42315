#nullable enable

using System;
using System.Globalization;

namespace Behaviorc
{
    /// <summary>
    /// A value such as <c>anvil#9</c>, which is lent as <see cref="Items{T}"/> are. Compare it with a string, or keep it with
    /// <see cref="ToString"/>.
    /// </summary>
    public readonly struct Text : IEquatable<Text>
    {
        private readonly Items<char> chars;

        internal Text(Items<char> chars) => this.chars = chars;

        /// <summary>Whether there is no value.</summary>
        public bool IsEmpty => chars.Count == 0;

        /// <summary>What comes before any <c>#</c>: <c>anvil</c>.</summary>
        public Text Kind => AsSpan().IndexOf('#') is int mark && mark >= 0 ? new Text(chars.Take(mark)) : this;

        /// <summary>The number that comes after the <c>#</c>, if one does.</summary>
        public ulong? Id
        {
            get
            {
                int mark = AsSpan().IndexOf('#');
                return mark >= 0 && ulong.TryParse(AsSpan().Slice(mark + 1), NumberStyles.None, NumberFormatInfo.InvariantInfo, out ulong id) ? id : (ulong?)null;
            }
        }

        /// <summary>Its characters.</summary>
        public static implicit operator ReadOnlySpan<char>(Text text) => text.AsSpan();

        /// <summary>Whether they are spelled alike.</summary>
        public static bool operator ==(Text text, string? other) => text.AsSpan().SequenceEqual(other.AsSpan());

        /// <summary>Whether they are not.</summary>
        public static bool operator !=(Text text, string? other) => !(text == other);

        /// <summary>Its characters.</summary>
        public ReadOnlySpan<char> AsSpan() => chars.AsSpan();

        /// <inheritdoc/>
        public bool Equals(Text other) => AsSpan().SequenceEqual(other.AsSpan());

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Text other && Equals(other);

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

#nullable enable

using System;

namespace Behaviorc
{
    /// <summary>
    /// One of an event's fields. Write it as a tuple: <c>("actor", "ann")</c>, <c>("damage", 7.5)</c> or
    /// <c>("target", "ghoul", 12)</c>.
    /// </summary>
    public struct Field
    {
        /// <summary>It is null in a field that was left out.</summary>
        internal string? Name { get; private set; }

        /// <summary>Its value, unless it is lent or has a fraction; or with a whole number too, its kind.</summary>
        internal string? Text { get; private set; }

        internal Value Lent { get; private set; }

        internal double? Fraction { get; private set; }

        internal long? Signed { get; private set; }

        internal ulong? Unsigned { get; private set; }

        /// <summary>A name and text. If that is null or empty, the event lacks the field.</summary>
        public static implicit operator Field((string Name, string? Text) own) =>
            new Field { Name = own.Name, Text = own.Text };

        /// <summary>A name and a value that a recognizer has lent.</summary>
        public static implicit operator Field((string Name, Value Lent) own) =>
            new Field { Name = own.Name, Lent = own.Lent };

        /// <summary>A name and <c>true</c> or <c>false</c>.</summary>
        public static implicit operator Field((string Name, bool Truth) own) =>
            new Field { Name = own.Name, Text = own.Truth ? "true" : "false" };

        /// <summary>A name and a number.</summary>
        public static implicit operator Field((string Name, double Number) own) =>
            new Field { Name = own.Name, Fraction = own.Number };

        /// <summary>A name and a number, to seven digits, so that <c>0.1f</c> is 0.1.</summary>
        public static implicit operator Field((string Name, float Number) own) =>
            new Field { Name = own.Name, Fraction = Widen(own.Number) };

        /// <summary>A name and a whole number, which is kept exactly.</summary>
        public static implicit operator Field((string Name, int Number) own) =>
            new Field { Name = own.Name, Signed = own.Number };

        /// <summary>A name and a whole number, which is kept exactly.</summary>
        public static implicit operator Field((string Name, long Number) own) =>
            new Field { Name = own.Name, Signed = own.Number };

        /// <summary>A name and a whole number, which is kept exactly.</summary>
        public static implicit operator Field((string Name, uint Number) own) =>
            new Field { Name = own.Name, Unsigned = own.Number };

        /// <summary>A name and a whole number, which is kept exactly.</summary>
        public static implicit operator Field((string Name, ulong Number) own) =>
            new Field { Name = own.Name, Unsigned = own.Number };

        /// <summary>A name and one thing of a kind, which the rules see as <c>ghoul#12</c>.</summary>
        public static implicit operator Field((string Name, string Kind, int Id) own) =>
            new Field { Name = own.Name, Text = own.Kind, Signed = own.Id };

        /// <summary>A name and one thing of a kind, which the rules see as <c>ghoul#12</c>.</summary>
        public static implicit operator Field((string Name, string Kind, long Id) own) =>
            new Field { Name = own.Name, Text = own.Kind, Signed = own.Id };

        /// <summary>A name and one thing of a kind, which the rules see as <c>ghoul#12</c>.</summary>
        public static implicit operator Field((string Name, string Kind, uint Id) own) =>
            new Field { Name = own.Name, Text = own.Kind, Unsigned = own.Id };

        /// <summary>A name and one thing of a kind, which the rules see as <c>ghoul#12</c>.</summary>
        public static implicit operator Field((string Name, string Kind, ulong Id) own) =>
            new Field { Name = own.Name, Text = own.Kind, Unsigned = own.Id };

        private static double Widen(float number) => Math.Abs(number) < 1e7f && Math.Abs(number) > 1e-15f ? (double)(decimal)number : number;
    }
}

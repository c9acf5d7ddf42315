#nullable enable

namespace Behaviorc
{
    /// <summary>One of an event's fields. Write it as a tuple: <c>("actor", "ann")</c>, <c>("damage", 7.5)</c> or <c>("target", "ghoul", 12)</c>.</summary>
    public readonly struct Field
    {
        private Field(string name, string? text, double number, ulong? id)
        {
            Name = name;
            Text = text;
            Number = number;
            Id = id;
        }

        /// <summary>It is null in a field that was left out.</summary>
        internal string? Name { get; }

        /// <summary>It is null in a number.</summary>
        internal string? Text { get; }

        internal double Number { get; }

        internal ulong? Id { get; }

        /// <summary>A name and text. If that is null or empty, the event lacks the field.</summary>
        public static implicit operator Field((string Name, string? Text) own) => new Field(own.Name, own.Text ?? "", 0, null);

        /// <summary>A name and a number.</summary>
        public static implicit operator Field((string Name, double Number) own) => new Field(own.Name, null, own.Number, null);

        /// <summary>A name and one thing of a kind, which the rules see as <c>ghoul#12</c>.</summary>
        public static implicit operator Field((string Name, string Kind, ulong Id) own) => new Field(own.Name, own.Kind ?? "", 0, own.Id);
    }
}

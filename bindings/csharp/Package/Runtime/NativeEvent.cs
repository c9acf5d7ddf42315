#nullable enable

using System;
using System.Globalization;

namespace Behaviorc
{
    /// <summary>A recognizer's one native event, which is filled again for each that it observes.</summary>
    internal sealed class NativeEvent : IDisposable
    {
        private byte[] spelling = Array.Empty<byte>();
        private char[] numbered = Array.Empty<char>();

        public Handle Handle { get; } = new Handle(Native.bhv_event_new(Utf8.Encode(""), IntPtr.Zero, 0), Native.bhv_event_free);

        public void Reset(string action)
        {
            using var verb = new Symbol(action ?? throw new ArgumentNullException(nameof(action)), ref spelling);
            Check(Native.bhv_event_reset(Handle, verb.Pointer));
        }

        public void Set(in Field field)
        {
            if (field.Name == null)
            {
                return;
            }
            using var name = new Symbol(field.Name, ref spelling);
            if (field.Fraction is double number)
            {
                Check(Native.bhv_event_set_number(Handle, name.Pointer, number));
                return;
            }
            using var value = new Symbol(Spell(field), ref spelling);
            Check(Native.bhv_event_set(Handle, name.Pointer, value.Pointer));
        }

        public void Dispose() => Handle.Dispose();

        private ReadOnlySpan<char> Spell(in Field field)
        {
            const int MostDigits = 20;
            ReadOnlySpan<char> text = field.Text == null ? field.Lent.AsSpan() : field.Text.AsSpan();
            if (field.Signed == null && field.Unsigned == null)
            {
                return text;
            }
            int start = text.IsEmpty ? 0 : text.Length + 1;
            if (numbered.Length < start + MostDigits)
            {
                numbered = new char[2 * (start + MostDigits)];
            }
            text.CopyTo(numbered);
            numbered[text.Length] = '#';
            int digits;
            _ = field.Signed is long signed
                ? signed.TryFormat(numbered.AsSpan(start), out digits, default, NumberFormatInfo.InvariantInfo)
                : field.Unsigned!.Value.TryFormat(numbered.AsSpan(start), out digits, default, NumberFormatInfo.InvariantInfo);
            return numbered.AsSpan(0, start + digits);
        }

        private static void Check(byte succeeded)
        {
            if (succeeded == 0)
            {
                throw BehaviorcException.Last();
            }
        }

        /// <summary>It lasts for one call, and a safe handle would be garbage.</summary>
        private readonly struct Symbol : IDisposable
        {
            public Symbol(ReadOnlySpan<char> text, ref byte[] buffer) => Pointer = Native.bhv_symbol_new(Utf8.Encode(text, ref buffer));

            public IntPtr Pointer { get; }

            public void Dispose() => Native.bhv_symbol_free(Pointer);
        }
    }
}

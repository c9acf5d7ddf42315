#nullable enable

using System;

namespace Behaviorc
{
    /// <summary>A recognizer's one native event, which is filled again for each that it observes.</summary>
    internal sealed class NativeEvent : IDisposable
    {
        private byte[] spelling = Array.Empty<byte>();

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
            if (field.Text == null)
            {
                Check(Native.bhv_event_set_number(Handle, name.Pointer, field.Number));
                return;
            }
            using var value = new Symbol(field.Text, ref spelling);
            Check(field.Id is ulong id
                ? Native.bhv_event_set_entity(Handle, name.Pointer, value.Pointer, id)
                : Native.bhv_event_set(Handle, name.Pointer, value.Pointer));
        }

        public void Dispose() => Handle.Dispose();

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
            public Symbol(string text, ref byte[] buffer) => Pointer = Native.bhv_symbol_new(Utf8.Encode(text, ref buffer));

            public IntPtr Pointer { get; }

            public void Dispose() => Native.bhv_symbol_free(Pointer);
        }
    }
}

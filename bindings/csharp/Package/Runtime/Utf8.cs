#nullable enable

using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Behaviorc
{
    /// <summary>Text on its way to and from the native library.</summary>
    internal static unsafe class Utf8
    {
        /// <summary>Writes text and a zero to a buffer, which grows if it must, and returns that.</summary>
        public static byte[] Encode(ReadOnlySpan<char> text, ref byte[] buffer)
        {
            if (text.IndexOf('\0') >= 0)
            {
                throw new ArgumentException("text for behaviorc cannot have a zero character", nameof(text));
            }
            int most = Encoding.UTF8.GetMaxByteCount(text.Length) + 1;
            if (buffer.Length < most)
            {
                buffer = new byte[Math.Max(most, 256)];
            }
            fixed (char* chars = &MemoryMarshal.GetReference(text))
            fixed (byte* bytes = buffer)
            {
                buffer[text.IsEmpty ? 0 : Encoding.UTF8.GetBytes(chars, text.Length, bytes, buffer.Length)] = 0;
            }
            return buffer;
        }

        public static byte[] Encode(string text)
        {
            byte[] buffer = Array.Empty<byte>();
            return Encode(text ?? throw new ArgumentNullException(nameof(text)), ref buffer);
        }

        public static string? Decode(byte* text) => text == null ? null : Encoding.UTF8.GetString(text, Length(text));

        public static int Length(byte* text)
        {
            int length = 0;
            while (text[length] != 0)
            {
                length++;
            }
            return length;
        }
    }
}

#nullable enable

using System;
using System.Collections.Generic;

namespace Behaviorc
{
    /// <summary>A mistake in a pack, a save or the guards given. Its message has each one, with its place.</summary>
    public sealed class BehaviorcException : Exception
    {
        private BehaviorcException(string? message, IReadOnlyList<Diagnostic> diagnostics) : base(message)
        {
            Diagnostics = diagnostics;
        }

        /// <summary>Each mistake, and each warning that was found along with them.</summary>
        public IReadOnlyList<Diagnostic> Diagnostics { get; }

        /// <summary>That of the native call which has just failed on this thread.</summary>
        internal static unsafe BehaviorcException Last()
        {
            string? message = Utf8.Decode(Native.bhv_last_error());
            var caller = new Caller();
            using (caller.Enter())
            {
                _ = Native.bhv_last_diagnostics(Callbacks.Diagnostic, IntPtr.Zero);
            }
            return new BehaviorcException(message?.Replace("`Guards::with`", "`guards`"), caller.Diagnostics);
        }
    }

    /// <summary>One error or warning.</summary>
    public sealed class Diagnostic
    {
        internal unsafe Diagnostic(Native.Diagnostic* own)
        {
            var hints = new string[(int)own->HintCount];
            for (int at = 0; at < hints.Length; at++)
            {
                hints[at] = Utf8.Decode(own->Hints[at])!;
            }
            IsError = own->IsError != 0;
            Message = Utf8.Decode(own->Message)!;
            File = Utf8.Decode(own->File);
            Line = (int)own->Line;
            Column = (int)own->Column;
            Hints = hints;
        }

        /// <summary>If not, it is a warning.</summary>
        public bool IsError { get; }

        /// <summary>The cause, in one line.</summary>
        public string Message { get; }

        /// <summary>The file that it is in, if any.</summary>
        public string? File { get; }

        /// <summary>Its line, from 1; or 0.</summary>
        public int Line { get; }

        /// <summary>Its column, in characters from 1; or 0.</summary>
        public int Column { get; }

        /// <summary>What to do about it.</summary>
        public IReadOnlyList<string> Hints { get; }

        /// <summary>Its place and its message.</summary>
        public override string ToString() => File == null ? Message : $"{File}:{Line}:{Column}: {Message}";
    }
}

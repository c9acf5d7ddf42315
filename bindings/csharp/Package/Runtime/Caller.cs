#nullable enable

using System;
using System.Collections.Generic;
using System.Runtime.ExceptionServices;
using System.Threading;

namespace Behaviorc
{
    /// <summary>
    /// All that the callbacks of a native call need. They find it by their thread, so native code holds no reference to a
    /// managed object, and nothing keeps an editor from unloading this assembly.
    /// </summary>
    internal sealed class Caller
    {
        [ThreadStatic]
        private static Caller? current;

        private int isBusy;
        private ExceptionDispatchInfo? thrown;

        /// <summary>That of the innermost call on this thread.</summary>
        public static Caller Current => current!;

        /// <summary>The answers to the guards, by the numbers that the native recognizer has for them.</summary>
        public List<Guard?> Guards { get; } = new List<Guard?>();

        /// <summary>The arguments of the guard that is being asked.</summary>
        public Results Arguments { get; } = new Results();

        /// <summary>Where updates, goals and steps go.</summary>
        public Results? Results { get; set; }

        public List<Diagnostic> Diagnostics { get; } = new List<Diagnostic>();

        public List<string> Doubts { get; } = new List<string>();

        public byte[]? Saved { get; set; }

        /// <summary>Begins a call, which ends when the result is disposed.</summary>
        public Call Enter()
        {
            if (Interlocked.Exchange(ref isBusy, 1) != 0)
            {
                throw new InvalidOperationException("this recognizer is in use: a guard cannot call it, nor two threads at once");
            }
            var call = new Call(this, current);
            current = this;
            thrown = null;
            return call;
        }

        /// <summary>Keeps a callback's exception, which must not unwind through native code, for <see cref="Check"/>.</summary>
        public void Keep(Exception exception) => thrown ??= ExceptionDispatchInfo.Capture(exception);

        /// <summary>Throws the first exception of a callback, or else the cause of a native call's failure.</summary>
        public void Check(byte succeeded)
        {
            thrown?.Throw();
            if (succeeded == 0)
            {
                throw BehaviorcException.Last();
            }
        }

        internal readonly struct Call : IDisposable
        {
            private readonly Caller caller;
            private readonly Caller? outer;

            public Call(Caller caller, Caller? outer)
            {
                this.caller = caller;
                this.outer = outer;
            }

            public void Dispose()
            {
                current = outer;
                Volatile.Write(ref caller.isBusy, 0);
            }
        }
    }
}

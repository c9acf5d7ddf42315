#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;

namespace Behaviorc
{
    /// <summary>A set of rules. It never changes, and threads may share it.</summary>
    public sealed class Pack : IDisposable
    {
        private Pack(IntPtr made) => Handle = new Handle(made, Native.bhv_pack_free);

        internal Handle Handle { get; }

        /// <summary>Loads a folder of <c>.bhv</c> files, or one such file, from the file system.</summary>
        /// <exception cref="BehaviorcException">It has mistakes.</exception>
        public static Pack Load(string path) => new Pack(Native.bhv_pack_load(Utf8.Encode(path)));

        /// <summary>Loads the text of one <c>.bhv</c> file.</summary>
        /// <exception cref="BehaviorcException">It has mistakes.</exception>
        public static Pack FromText(string rules) => new Pack(Native.bhv_pack_from_text(Utf8.Encode(rules)));

        /// <summary>Loads a folder or a file from among a game's own assets, which have paths such as <c>camp/rules.bhv</c>.</summary>
        /// <exception cref="BehaviorcException">It has mistakes.</exception>
        public static Pack FromFiles(IReadOnlyDictionary<string, byte[]> files, string path)
        {
            using var pinned = new Pinned();
            Native.File[] own = files.Select(file => new Native.File
            {
                Path = pinned.Add(Utf8.Encode(file.Key)),
                Bytes = pinned.Add(file.Value),
                Size = (nuint)file.Value.Length,
            }).ToArray();
            return new Pack(Native.bhv_pack_load_from(own, (nuint)own.Length, Utf8.Encode(path)));
        }

        /// <summary>What may not be as its author meant, as <c>behaviorc check</c> would warn.</summary>
        public IReadOnlyList<Diagnostic> Warnings()
        {
            var caller = new Caller();
            using var call = caller.Enter();
            caller.Check(Native.bhv_pack_warnings(Handle, Callbacks.Diagnostic, IntPtr.Zero));
            return caller.Diagnostics;
        }

        /// <summary>Frees it. Its recognizers go on working.</summary>
        public void Dispose() => Handle.Dispose();
    }
}

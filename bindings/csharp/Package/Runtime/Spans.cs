#nullable enable

using System;
using System.Runtime.InteropServices;

namespace Behaviorc
{
    internal static class Spans
    {
        /// <summary>
        /// A span's item. Mono 6 gives the indexer of a read-only span another signature than .NET Standard does, so that
        /// cannot be used, nor <c>foreach</c> or <c>fixed</c> on one.
        /// </summary>
        public static ref T At<T>(this ReadOnlySpan<T> span, int index) => ref MemoryMarshal.GetReference(span.Slice(index, 1));
    }
}

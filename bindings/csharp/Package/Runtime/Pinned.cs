#nullable enable

using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Behaviorc
{
    /// <summary>Arrays that stay where they are until it is disposed, so that native structs can point to them.</summary>
    internal sealed class Pinned : IDisposable
    {
        private readonly List<GCHandle> pins = new List<GCHandle>();

        public IntPtr Add(byte[] bytes)
        {
            pins.Add(GCHandle.Alloc(bytes, GCHandleType.Pinned));
            return pins[pins.Count - 1].AddrOfPinnedObject();
        }

        public void Dispose() => pins.ForEach(pin => pin.Free());
    }
}

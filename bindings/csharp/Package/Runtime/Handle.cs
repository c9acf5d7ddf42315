#nullable enable

using System;
using System.Runtime.InteropServices;

namespace Behaviorc
{
    /// <summary>Owns a native object. A call that is given one that is closed throws, and one that has it keeps it alive.</summary>
    internal sealed class Handle : SafeHandle
    {
        private readonly Action<IntPtr> free;

        /// <summary>Takes what a native call has just made, or throws the cause of its failure.</summary>
        public Handle(IntPtr made, Action<IntPtr> free) : base(IntPtr.Zero, true)
        {
            this.free = free;
            SetHandle(made);
            if (IsInvalid)
            {
                throw BehaviorcException.Last();
            }
        }

        public override bool IsInvalid => handle == IntPtr.Zero;

        protected override bool ReleaseHandle()
        {
            free(handle);
            return true;
        }
    }
}

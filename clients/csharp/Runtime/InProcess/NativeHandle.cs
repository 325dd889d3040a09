#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Ergo
{
    /// <summary>An ErgoHandle. The library refuses one that has been released, so a race with disposal is only an error.</summary>
    internal sealed class NativeHandle : SafeHandle
    {
        private readonly NativeHandle? keptAlive;

        /// <summary><paramref name="keptAlive"/> is not released before this one, even if it is disposed.</summary>
        public NativeHandle(ulong value, NativeHandle? keptAlive = null) : base(IntPtr.Zero, ownsHandle: true)
        {
            Value = value;
            bool added = false;
            keptAlive?.DangerousAddRef(ref added);
            this.keptAlive = keptAlive;
        }

        /// <summary>It has 64 bits on every platform, so the base's pointer cannot hold it.</summary>
        public ulong Value { get; }

        public override bool IsInvalid => Value == 0;

        protected override bool ReleaseHandle()
        {
            bool released = Native.Release(Value);
            keptAlive?.DangerousRelease();
            return released;
        }
    }
}

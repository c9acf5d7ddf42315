#nullable enable

using System;
using System.Runtime.InteropServices;

namespace Behaviorc
{
    /// <summary>The functions that native code calls. They are static, as IL2CPP needs, and no exception leaves them.</summary>
    internal static unsafe class Callbacks
    {
        // A pointer to a function is good only while its delegate lives.
        private static readonly Visit[] Visits = { TakeUpdate, TakeGoal, TakeStep, TakeDoubt, TakeDiagnostic };
        private static readonly Answer Answerer = Ask;
        private static readonly Write Writer = TakeSave;

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate void Visit(IntPtr context, void* own);

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate byte Answer(IntPtr context, double seconds, byte** arguments, nuint count);

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate void Write(IntPtr context, byte* bytes, nuint size);

        private delegate void Take(Caller caller, void* item);

        public static IntPtr Update { get; } = Marshal.GetFunctionPointerForDelegate(Visits[0]);

        public static IntPtr Goal { get; } = Marshal.GetFunctionPointerForDelegate(Visits[1]);

        public static IntPtr Step { get; } = Marshal.GetFunctionPointerForDelegate(Visits[2]);

        public static IntPtr Doubt { get; } = Marshal.GetFunctionPointerForDelegate(Visits[3]);

        public static IntPtr Diagnostic { get; } = Marshal.GetFunctionPointerForDelegate(Visits[4]);

        public static IntPtr Guard { get; } = Marshal.GetFunctionPointerForDelegate(Answerer);

        public static IntPtr Save { get; } = Marshal.GetFunctionPointerForDelegate(Writer);

        [MonoPInvokeCallback(typeof(Visit))]
        private static void TakeUpdate(IntPtr context, void* own) =>
            Safely((caller, item) => caller.Results!.Add((Native.Update*)item), own);

        [MonoPInvokeCallback(typeof(Visit))]
        private static void TakeGoal(IntPtr context, void* own) =>
            Safely((caller, item) => caller.Results!.Add((Native.Goal*)item), own);

        [MonoPInvokeCallback(typeof(Visit))]
        private static void TakeStep(IntPtr context, void* own) =>
            Safely((caller, item) => caller.Results!.Add((Native.NextStep*)item), own);

        [MonoPInvokeCallback(typeof(Visit))]
        private static void TakeDoubt(IntPtr context, void* own) =>
            Safely((caller, item) => caller.Doubts.Add(Utf8.Decode(((Native.Doubt*)item)->Message)!), own);

        [MonoPInvokeCallback(typeof(Visit))]
        private static void TakeDiagnostic(IntPtr context, void* own) =>
            Safely((caller, item) => caller.Diagnostics.Add(new Diagnostic((Native.Diagnostic*)item)), own);

        [MonoPInvokeCallback(typeof(Write))]
        private static void TakeSave(IntPtr context, byte* bytes, nuint size) =>
            Safely((caller, item) => caller.Saved = new ReadOnlySpan<byte>(item, checked((int)size)).ToArray(), bytes);

        [MonoPInvokeCallback(typeof(Answer))]
        private static byte Ask(IntPtr context, double seconds, byte** arguments, nuint count)
        {
            Caller caller = Caller.Current;
            try
            {
                caller.Arguments.Clear();
                return caller.Guards[(int)context]!(seconds, caller.Arguments.Copy(arguments, count)) ? (byte)1 : (byte)0;
            }
            catch (Exception exception)
            {
                caller.Keep(exception);
                return 0;
            }
        }

        private static void Safely(Take take, void* item)
        {
            try
            {
                take(Caller.Current, item);
            }
            catch (Exception exception)
            {
                Caller.Current.Keep(exception);
            }
        }

        /// <summary>IL2CPP and Mono's AOT compiler know this attribute by its name, whichever assembly declares it.</summary>
        [AttributeUsage(AttributeTargets.Method)]
        private sealed class MonoPInvokeCallbackAttribute : Attribute
        {
            public MonoPInvokeCallbackAttribute(Type type) => Type = type;

            public Type Type { get; }
        }
    }
}

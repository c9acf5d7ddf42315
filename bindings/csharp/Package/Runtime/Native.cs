#nullable enable

using System;
using System.Runtime.InteropServices;

namespace Behaviorc
{
    /// <summary>
    /// What behaviorc.h declares. A C <c>bool</c> is a byte here, and text is a pointer, since by default the marshaller
    /// would read four bytes for the one and free the other.
    /// </summary>
    internal static unsafe class Native
    {
#if (UNITY_IOS || UNITY_TVOS || UNITY_WEBGL) && !UNITY_EDITOR
        private const string Library = "__Internal";
#else
        private const string Library = "behaviorc_c";
#endif
        private const CallingConvention Cdecl = CallingConvention.Cdecl;

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte* bhv_last_error();

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte bhv_last_diagnostics(IntPtr visit, IntPtr context);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern IntPtr bhv_pack_load(byte[] path);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern IntPtr bhv_pack_load_from(File[] files, nuint count, byte[] path);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern IntPtr bhv_pack_from_text(byte[] rules);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte bhv_pack_warnings(Handle pack, IntPtr visit, IntPtr context);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern void bhv_pack_free(IntPtr pack);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern IntPtr bhv_symbol_new(byte[] spelling);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern void bhv_symbol_free(IntPtr symbol);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern IntPtr bhv_event_new(byte[] action, IntPtr fields, nuint count);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte bhv_event_reset(Handle own, IntPtr action);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte bhv_event_set(Handle own, IntPtr field, IntPtr value);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte bhv_event_set_number(Handle own, IntPtr field, double value);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern void bhv_event_free(IntPtr own);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern IntPtr bhv_recognizer_new(Handle pack, Guard[] guards, nuint count);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern IntPtr bhv_recognizer_restore(Handle pack, Guard[] guards, nuint count, byte[] saved, nuint size);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte bhv_swap_pack(Handle recognizer, Handle pack, Guard[] guards, nuint count);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte bhv_observe_numbered(Handle recognizer, double seconds, Handle own, nuint* number);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte bhv_set_state(Handle recognizer, double seconds, byte[] thing, byte[] name, byte[] value);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte bhv_advance(Handle recognizer, double seconds);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte bhv_set_budget(Handle recognizer, nuint units);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern nuint bhv_backlog(Handle recognizer);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte bhv_updates(Handle recognizer, IntPtr visit, IntPtr context);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte bhv_follow_goals(Handle recognizer);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte bhv_follow_goals_for(Handle recognizer, byte[] value);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte bhv_goals(Handle recognizer, byte[]? value, IntPtr visit, IntPtr context);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte bhv_next_steps(Handle recognizer, byte[] value, IntPtr visit, IntPtr context);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte bhv_doubts(Handle recognizer, IntPtr visit, IntPtr context);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte bhv_forget(Handle recognizer);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte bhv_end(Handle recognizer);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte bhv_save(Handle recognizer, IntPtr write, IntPtr context);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern void bhv_recognizer_free(IntPtr recognizer);

        [StructLayout(LayoutKind.Sequential)]
        internal struct Diagnostic
        {
            public byte IsError;
            public byte* Message;
            public byte* File;
            public nuint Line;
            public nuint Column;
            public byte** Hints;
            public nuint HintCount;
        }

        [StructLayout(LayoutKind.Sequential)]
        internal struct File
        {
            public IntPtr Path;
            public IntPtr Bytes;
            public nuint Size;
        }

        [StructLayout(LayoutKind.Sequential)]
        internal struct Guard
        {
            public IntPtr Name;
            public IntPtr Answer;
            public IntPtr Context;
        }

        [StructLayout(LayoutKind.Sequential)]
        internal struct Update
        {
            public Change Change;
            public Reason Reason;
            public byte IsFinal;
            public ulong Id;
            public byte* Task;
            public byte** Arguments;
            public nuint ArgumentCount;
            public nuint* Events;
            public nuint EventCount;
            public ulong* Children;
            public nuint ChildCount;
            public byte* Layer;
            public ulong ReadAs;
            public byte** Assumed;
            public nuint AssumedCount;
        }

        [StructLayout(LayoutKind.Sequential)]
        internal struct Goal
        {
            public ulong Id;
            public byte* Name;
            public byte* Layer;
            public byte* Actor;
            public byte** Arguments;
            public nuint ArgumentCount;
            public double Probability;
            public double Progress;
            public double Deadline;
            public byte IsFinished;
            public byte** Assumed;
            public nuint AssumedCount;
            public NextStep** Next;
            public nuint NextCount;
        }

        [StructLayout(LayoutKind.Sequential)]
        internal struct NextStep
        {
            public byte* Action;
            public byte* Spelling;
            public byte* Task;
            public Demand* Demands;
            public nuint DemandCount;
            public IntPtr Guards;
            public nuint GuardCount;
            public double Probability;
            public double Deadline;
            public byte IsWatched;
        }

        [StructLayout(LayoutKind.Sequential)]
        internal struct Demand
        {
            public byte* Field;
            public byte* Value;
            public byte* Spelling;
        }

        [StructLayout(LayoutKind.Sequential)]
        internal struct Doubt
        {
            public nuint Event;
            public byte* Setting;
            public byte* Message;
        }
    }
}

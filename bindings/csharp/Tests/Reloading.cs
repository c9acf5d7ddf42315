using System;
using System.Collections.Generic;
using Behaviorc;
#if NET
using System.IO;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
#endif

/// <summary>An editor unloads a game's code whenever that is built: Godot in a load context, and Unity in a domain.</summary>
internal static class Reloading
{
    private static readonly string[] Play = { "play" };
    private static Recognizer? leftOver;

    /// <summary>It fails a call, and leaves a recognizer that has a guard for a finalizer to free.</summary>
    internal static int PlayAndLeaveAMess()
    {
        Assert.Throws<BehaviorcException>(() => Pack.FromText("oops"));
        var guards = new Dictionary<string, Guard> { ["ready"] = (_, _) => true };
        leftOver = new Recognizer(Pack.FromText("guard ready(); t : go() if ready() ;"), guards);
        leftOver.Observe(1, "go");
        return leftOver.Updates().Count > 0 ? 0 : 1;
    }

#if NET
    public static void TheAssemblyAndTheNativeLibraryUnloadAndLoadAgain()
    {
        static bool IsMapped() => File.ReadAllText("/proc/self/maps").Contains("behaviorc_c");
        for (int round = 0; round < 3; round++)
        {
            (WeakReference context, IntPtr library) = PlayInAContext();
            for (int tries = 0; context.IsAlive && tries < 20; tries++)
            {
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
            Assert.Equal((false, true), (context.IsAlive, IsMapped()));
            NativeLibrary.Free(library);
            Assert.Equal(false, IsMapped());
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static (WeakReference, IntPtr) PlayInAContext()
    {
        var context = new GameContext();
        Assembly game = context.LoadFromAssemblyPath(typeof(Reloading).Assembly.Location);
        Assert.Equal(0, game.EntryPoint!.Invoke(null, new object[] { Play }));
        context.Unload();
        return (new WeakReference(context, trackResurrection: true), context.Library);
    }

    /// <summary>It finds a game's packages as Godot's does.</summary>
    private sealed class GameContext : AssemblyLoadContext
    {
        private readonly AssemblyDependencyResolver resolver = new AssemblyDependencyResolver(typeof(Reloading).Assembly.Location);

        public GameContext() : base(isCollectible: true)
        {
        }

        public IntPtr Library { get; private set; }

        protected override Assembly? Load(AssemblyName name) =>
            resolver.ResolveAssemblyToPath(name) is string path ? LoadFromAssemblyPath(path) : null;

        protected override IntPtr LoadUnmanagedDll(string name) =>
            Library != IntPtr.Zero ? Library : Library = NativeLibrary.Load(resolver.ResolveUnmanagedDllToPath(name)!);
    }
#else
    public static void ADomainUnloadsAndAnotherTakesItsPlace()
    {
        for (int round = 0; round < 3; round++)
        {
            AppDomain domain = AppDomain.CreateDomain("game");
            Assert.Equal(0, domain.ExecuteAssembly(typeof(Reloading).Assembly.Location, Play));
            AppDomain.Unload(domain);
        }
    }
#endif
}

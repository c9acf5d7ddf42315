using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

/// <summary>Runs each public method of the classes of tests. No package is needed for that.</summary>
internal static class Program
{
    private static int Main(string[] arguments)
    {
        if (arguments.Length > 0)
        {
            return Reloading.PlayAndLeaveAMess();
        }
        const BindingFlags Own = BindingFlags.Public | BindingFlags.Static | BindingFlags.DeclaredOnly;
        int failed = 0;
        // The first of these must be alone with the native library.
        foreach (MethodInfo test in new[] { typeof(Reloading), typeof(Playing) }.SelectMany(tests => tests.GetMethods(Own)))
        {
            try
            {
                test.Invoke(null, null);
                Console.WriteLine($"ok {test.Name}");
            }
            catch (TargetInvocationException failure)
            {
                Console.WriteLine($"FAILED {test.Name}: {failure.InnerException}");
                failed++;
            }
        }
        return failed;
    }
}

internal static class Assert
{
    public static void Equal<T>(T expected, T actual)
    {
        if (!EqualityComparer<T>.Default.Equals(expected, actual))
        {
            throw new InvalidProgramException($"expected {expected}, but found {actual}");
        }
    }

    public static T Throws<T>(Action action) where T : Exception
    {
        try
        {
            action();
        }
        catch (T expected)
        {
            return expected;
        }
        throw new InvalidProgramException($"expected a {typeof(T).Name}");
    }
}

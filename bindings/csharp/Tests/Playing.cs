using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;
using Behaviorc;

internal static class Playing
{
    private const string Carry = "carry($who, $what) within 10s : lift(actor: $who, object: $what) drop(actor: $who, object: $what) ;";
    private const string Heave = "guard strong(who); heave($who) : lift(actor: $who) if strong($who) drop(actor: $who) ;";

    public static void UpdatesHaveEveryMemberInTextThatIsNotAscii()
    {
        using var game = Game("layer 料理; 運ぶ($w) missing 1 : a(actor: $w, kg > 2) b() c(actor: $w) ; trip : 運ぶ(_) d() ;");
        game.Observe(1, "noise");
        Assert.Equal(1L, game.Observe(2, "a", ("actor", "zoë🙂", ulong.MaxValue), ("kg", 2.5), ("note", null)));
        game.Observe(3, "c", new Field[] { ("actor", "zoë🙂", ulong.MaxValue) });
        game.Observe(4, "d");
        game.End();
        Update[] closed = game.Updates().Where(update => update.IsFinal && update.Change == Change.Closed).ToArray();
        Update own = closed.Single(update => update.Task == "運ぶ");
        Assert.Equal(("料理", "zoë🙂", ulong.MaxValue), (own.Layer, own.Arguments[0].Kind.ToString(), own.Arguments[0].TryGetId(out ulong id) ? id : 0));
        Assert.Equal(("1 2", "b()"), (string.Join(" ", own.Events), own.Assumed.Single().ToString()));
        Assert.Equal(own.Id, closed.Single(update => update.Task == "trip").Children.Single());
    }

    public static void EachTypeOfValueReachesTheRulesAsItIsWritten()
    {
        using var game = Game("t($x) : a(x: $x) ;");
        Field[] fields = { ("x", 0.1f), ("x", 0.1), ("x", -7), ("x", 76561198000000001UL), ("x", long.MinValue), ("x", true), ("x", "orc", -12) };
        var read = new List<string>();
        foreach (Field field in fields)
        {
            game.Observe(1, "a", field);
            game.Observe(1, "a", ("x", game.Updates()[0].Arguments[0]));
            read.Add(game.Updates().First(update => update.Change == Change.Started).Arguments[0].ToString());
            game.End();
            game.Updates();
        }
        Assert.Equal("0.1 0.1 -7 76561198000000001 -9223372036854775808 true orc#-12", string.Join(" ", read));
    }

    public static void TimeRunsOutAndStateIsKept()
    {
        using var game = Game("steal within 5s : lift(pre.on: shelf) run() ;");
        game.SetState(0, "cup", "on", "shelf");
        game.Observe(1, "lift", ("object", "cup"));
        Assert.Equal("steal Started", Heard(game));
        game.Advance(7);
        Assert.Equal(true, game.Updates().Any(update => update.Reason == Reason.TimedOut));
    }

    public static void GoalsHaveProbabilitiesAndNextSteps()
    {
        using var game = Game("fire($w) prior 3 gap 9s : chop(actor: $w) light(object: pit) ; fence($w) : chop(actor: $w) nail() ;");
        game.FollowGoals("ann");
        game.Observe(1, "chop", ("actor", "ann"));
        Goal goal = game.Goals("ann")[0];
        Assert.Equal(("fire", "ann", 0.75, 0.5, 10.0, false), (goal.Task, goal.Actor.ToString(), Math.Round(goal.Probability, 2), goal.Progress, goal.Deadline, goal.IsFinished));
        Assert.Equal("light(object: pit)", goal.NextSteps.Single().Spelling.ToString());
        NextStep step = game.NextSteps(goal.Actor)[0];
        Assert.Equal(("light", "fire", true, true, 10.0), (step.Action, step.Task, step["object"] == "pit", step["actor"].IsEmpty, step.Deadline));
        Assert.Equal((2, 0), (game.Goals().Count, game.Goals("bob").Count));
    }

    public static void AGuardAnswersForItsArguments()
    {
        using var game = Game(Heave, (seconds, who) => who[0] == "ann" && seconds == 2);
        game.Observe(1, "lift", ("actor", "bob"));
        Assert.Equal("", Heard(game));
        GC.Collect();
        game.Observe(2, "lift", ("actor", "ann"));
        Assert.Equal("heave Started", Heard(game));
        Assert.Equal(true, Assert.Throws<BehaviorcException>(() => Game(Heave)).Message.Contains("`strong`"));
    }

    public static void AGuardsExceptionComesOutOfTheCallAndTheGameGoesOn()
    {
        var strength = new Dictionary<string, bool> { ["ann"] = true };
        using var game = Game(Heave, (_, who) => strength[who[0].ToString()]);
        Assert.Throws<KeyNotFoundException>(() => game.Observe(1, "lift", ("actor", "bob")));
        game.Observe(2, "lift", ("actor", "ann"));
        Assert.Equal("heave Started", Heard(game));
    }

    public static void AGuardMayUseAnotherRecognizerButNotItsOwn()
    {
        using var other = Game(Heave, (_, _) => true);
        Recognizer? game = null;
        game = Game(Heave, (_, who) => (who[0] == "ann" ? other : game!).Observe(1, "lift", ("actor", "cy")) >= 0);
        game.Observe(1, "lift", ("actor", "ann"));
        Assert.Equal(("heave Started", "heave Started"), (Heard(game), Heard(other)));
        Assert.Throws<InvalidOperationException>(() => game.Observe(2, "lift", ("actor", "bob")));
    }

    public static void WhatIsDisposedThrowsEvenIfAGuardDisposedIt()
    {
        Recognizer? game = null;
        game = Game(Heave, (_, _) =>
        {
            game!.Dispose();
            return true;
        });
        game.Observe(1, "lift", ("actor", "ann"));
        game.Dispose();
        foreach (Action use in new Action[] { () => game.Observe(2, "drop"), () => game.Updates(), () => game.Save(), () => _ = game.Backlog })
        {
            Assert.Throws<ObjectDisposedException>(use);
        }
        var pack = Pack.FromText(Carry);
        pack.Dispose();
        Assert.Throws<ObjectDisposedException>(() => _ = new Recognizer(pack));
    }

    public static void WhatWasLentThrowsOnceItIsOutOfDate()
    {
        using var game = Game(Carry);
        game.Observe(1, "lift", ("actor", "ann"), ("object", "cup"));
        Value who = game.Updates()[0].Arguments[0];
        game.Goals();
        Assert.Equal("ann", who.ToString());
        game.Updates();
        Assert.Throws<InvalidOperationException>(() => _ = who == "ann");
        Assert.Throws<ArgumentException>(() => game.Observe(2, "li\0ft"));
    }

    public static void ASavedGameGoesOn()
    {
        using var pack = Pack.FromText(Carry);
        using var before = new Recognizer(pack);
        before.Observe(1, "lift", ("actor", "ann"), ("object", "cup"));
        ulong id = before.Updates()[0].Id;
        using var after = new Recognizer(pack, saved: before.Save());
        after.Observe(2, "drop", ("actor", "ann"), ("object", "cup"));
        Assert.Equal(id, after.Updates().Single(update => update.Change == Change.Finished).Id);
        Assert.Throws<BehaviorcException>(() => _ = new Recognizer(pack, saved: before.Save().SkipLast(1).ToArray()));
    }

    public static void APackIsSwappedInPlayUnlessItCannotBe()
    {
        using var game = Game(Carry + "wave : raise() lower() ;");
        game.Observe(1, "lift", ("actor", "ann"), ("object", "cup"));
        game.Observe(2, "raise");
        game.Updates();
        using var next = Pack.FromText("guard strong(who);" + Carry.Replace(" ;", " bow(actor: $who) if strong($who) ;"));
        Assert.Throws<BehaviorcException>(() => game.SwapPack(next));
        game.SwapPack(next, new Dictionary<string, Guard> { ["strong"] = (_, _) => true });
        Assert.Equal("wave", game.Updates().Single(update => update.Reason == Reason.RulesChanged).Task);
        game.SwapPack(next);
        game.Observe(3, "drop", ("actor", "ann"), ("object", "cup"));
        Assert.Equal("carry Advanced", Heard(game));
        game.Observe(4, "bow", ("actor", "ann"));
        Assert.Equal(true, Heard(game).Contains("carry Finished"));
    }

    public static void MistakesAndWarningsAreData()
    {
        static Pack Load(string rules) => Pack.FromFiles(new Dictionary<string, byte[]> { ["camp/a.bhv"] = Encoding.UTF8.GetBytes(rules), ["camp/pack.toml"] = Array.Empty<byte>() }, "camp");
        Diagnostic error = Assert.Throws<BehaviorcException>(() => Load("token 鍵 = a();\nt : 鍵 dorp ;")).Diagnostics.Single();
        Assert.Equal((true, "camp/a.bhv", 2, 7, 1), (error.IsError, error.File, error.Line, error.Column, error.Hints.Count));
        using var pack = Load("token A = a(); t : b() ;");
        Assert.Equal("no task uses `A`", pack.Warnings().Single().Message);
        Assert.Throws<BehaviorcException>(() => Pack.Load("no such folder"));
    }

    public static void AFrameMakesNoGarbageThoughItsValuesAreAlwaysNew()
    {
        using var game = Game("guard strong(who); carry($w, $o) : lift(actor: $w, object: $o, kg > 1) if strong($w) drop(object: $o) ;", (_, who) => who[0] == "ann");
        game.FollowGoals("ann");
        ulong seen = 0;
        void Frame(ulong number)
        {
            game.Observe(number, number % 2 == 0 ? "lift" : "drop", ("actor", "ann"), ("object", "crate", number / 2), ("kg", number + 1.5f));
            game.Advance(number + 0.5);
            foreach (Update update in game.Updates())
            {
                seen += update.Task == "carry" && update.Change == Change.Finished && update.Arguments[1].TryGetId(out ulong id) && id == number / 2 ? 1ul : 0;
            }
            foreach (Goal goal in game.Goals("ann"))
            {
                seen += goal.NextSteps.Count > 0 && game.NextSteps(goal.Actor)[0]["object"].Kind == "crate" ? 1ul : 0;
            }
            game.Doubts();
            game.Forget();
        }
        // Buffers grow at first, and the runtime allocates a little as it compiles. A frame's garbage would be in every round.
        long least = long.MaxValue;
        for (ulong round = 10; round < 16; round++)
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            for (ulong number = 1000 * round; number < 1000 * (round + 1); number++)
            {
                Frame(number);
            }
            least = Math.Min(least, GC.GetAllocatedBytesForCurrentThread() - before);
        }
        Assert.Equal((0L, 6000ul), (least, seen));
    }

    public static void TheSamplesCompanionFetchesWhatThePlayerWillNeed()
    {
        var said = new List<string>();
        using var companion = new Companion(said.Add);
        for (int start = 0; start < 20; start += 10)
        {
            companion.PlayerDid(start + 1, "chop", "tree");
            companion.Update(start + 1);
            companion.PlayerDid(start + 2, "stack", "log");
            companion.Update(start + 2);
            companion.Update(start + 3);
            companion.PlayerDid(start + 4, "take", "flint");
            companion.PlayerDid(start + 5, "light", "pit");
            companion.Update(start + 5);
        }
        Assert.Equal("I'll fetch the flint. A fine campfire! I'll fetch the flint. A fine campfire!", string.Join(" ", said));
    }

    private static Recognizer Game(string rules, Guard? strong = null)
    {
        using var pack = Pack.FromText(rules);
        return new Recognizer(pack, strong == null ? null : new Dictionary<string, Guard> { ["strong"] = strong });
    }

    private static string Heard(Recognizer game) => string.Join(", ", game.Updates().Select(update => $"{update.Task} {update.Change}"));
}

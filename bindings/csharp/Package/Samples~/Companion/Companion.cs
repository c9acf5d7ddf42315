using System;
using Behaviorc;

public sealed class Companion : IDisposable
{
    private const string Rules = @"
        get_wood($who) gap 30s : chop(actor: $who)+ stack(actor: $who) ;
        campfire($who) gap 1m prior 3 : get_wood($who) take(actor: $who, object: flint) light(actor: $who) ;
        fence($who) gap 1m : get_wood($who) take(actor: $who, object: hammer) nail(actor: $who) ;";

    private readonly Recognizer game;
    private readonly Action<string> say;
    private string fetched = "";

    public Companion(Action<string> say)
    {
        this.say = say;
        using Pack pack = Pack.FromText(Rules);
        game = new Recognizer(pack);
        game.FollowGoals("player");
    }

    public void PlayerDid(double now, string verb, string thing) =>
        game.Observe(now, verb, ("actor", "player"), ("object", thing));

    public void Update(double now)
    {
        game.Advance(now);
        foreach (Update update in game.Updates())
        {
            if (update.Change == Change.Finished && update.Task != "get_wood")
            {
                say($"A fine {update.Task}!");
                fetched = "";
            }
        }
        foreach (NextStep step in game.NextSteps("player"))
        {
            if (step.Action == "take" && step.Probability > 0.5 && step["object"] != fetched)
            {
                fetched = step["object"].ToString();
                say($"I'll fetch the {fetched}.");
            }
        }
        game.Forget();
    }

    public void Dispose() => game.Dispose();
}

"""From raw telemetry to a chart of where players give up: `python give_up.py FOLDER`.

It simulates two builds of a game, writes their telemetry to FOLDER as a data lake would have it, and reads that back.
"""

import random
import sys
from datetime import datetime, timedelta, timezone
from pathlib import Path

import behaviorc
import pyarrow
import pyarrow.parquet
from matplotlib.figure import Figure

RULES = """
forge_sword($who) gap 2m
  : mine(actor: $who)+ light(actor: $who) smelt(actor: $who) hammer(actor: $who)+ quench(actor: $who)
  ;
"""

SETTINGS = """
[columns]
session = "match_id"
time = "sent_at"
actor = "player.name"
action = "event_name"
"""


def main(folder: Path) -> None:
    simulate(folder / "telemetry")
    pack = behaviorc.Pack.from_text(RULES, SETTINGS)
    funnel = pack.funnel(folder / "telemetry", by="build", lone=True).to_pandas()
    begun = pack.stats(folder / "telemetry", by="build", lone=True).to_pandas().set_index("build")["begun"]

    funnel["verb"] = funnel["after"].str.split("(").str[0]
    lost = funnel.groupby(["verb", "build"], sort=False)["abandoned"].sum().unstack(fill_value=0, sort=False)
    shares = (100 * lost / begun).sort_index(axis="columns")
    for build, verb in shares.idxmax().items():
        print(f"build {build}: most give up after {verb}, {shares[build][verb]:.0f}% of {begun[build]} attempts")

    figure = Figure(figsize=(7, 3.5), layout="constrained")
    axes = shares.plot.bar(ax=figure.subplots(), rot=0, title="Where players give up forging a sword (simulated)")
    axes.set(xlabel="last step taken", ylabel="% of attempts")
    figure.savefig(folder / "give_up.png")


def simulate(folder: Path) -> None:
    """In build 1.1, a lit forge is hard to use."""
    dice = random.Random(1)
    steps = ["mine", "mine", "light", "smelt", "hammer", "hammer", "quench"]
    rows = []
    for match in range(200):
        build = "1.0" if match < 100 else "1.1"
        for player in ["ann", "bob", "cy"]:
            now = datetime(2026, 3, 1, tzinfo=timezone.utc) + timedelta(hours=match)
            for step in steps:
                for event in [step, dice.choice(["jump", "walk", "emote"])]:
                    now += timedelta(seconds=dice.uniform(1, 20))
                    who = {"name": player, "level": dice.randint(1, 9)}
                    rows.append({"build": build, "match_id": match, "sent_at": now, "player": who, "event_name": event})
                if dice.random() < (0.35 if (build, step) == ("1.1", "light") else 0.05):
                    break
    table = pyarrow.Table.from_pylist(rows).sort_by("sent_at")
    pyarrow.parquet.write_to_dataset(table, folder, partition_cols=["build"], existing_data_behavior="delete_matching")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "."))

"""Each function gives what its command does."""

import html
import io
import pickle
import signal
import subprocess
import sys
import warnings

import behaviorc
import pyarrow
import pyarrow.csv
import pytest
from conftest import CARRIES, ROOT, RULES, command, found

RESTAURANT, DINNERS = ROOT / "grammars/restaurant", ROOT / "fixtures/restaurant"


def printed(like, *words):
    """The CSV that a command prints, with the types of the table `like`."""
    options = pyarrow.csv.ConvertOptions(column_types=like.schema, strings_can_be_null=True, null_values=[""])
    return pyarrow.csv.read_csv(io.BytesIO(command(*words).stdout.encode()), convert_options=options)


@pytest.mark.parametrize(
    ("ask", "line"),
    [
        (lambda pack: pack.compile(DINNERS), "compile --format csv"),
        (lambda pack: pack.instances(sorted(DINNERS.iterdir())), "compile --format instances"),
        (lambda pack: pack.instances(DINNERS, abandoned=True), "compile --format instances --abandoned"),
        (lambda pack: pack.stats(DINNERS, by="actor", lone=True), "stats --format csv --by actor --lone"),
        (lambda pack: pack.stats(DINNERS, compare="actor"), "stats --format csv --compare actor"),
        (lambda pack: pack.funnel(DINNERS), "stats --format funnel"),
        (lambda pack: pack.goals(DINNERS, top=4), "goals --format csv --top 4"),
    ],
)
def test_a_table_is_the_commands(ask, line):
    table = ask(behaviorc.Pack.load(RESTAURANT))
    assert table.num_rows > 0
    assert table == printed(table, *line.split(), "-g", RESTAURANT, DINNERS)


def test_a_table_in_memory_gives_the_answers_of_its_file():
    pack = behaviorc.Pack.load(RESTAURANT)
    rows = pack.compile(DINNERS)
    assert pack.instances(rows, True).drop_columns("file") == pack.instances(DINNERS, True).drop_columns("file")
    assert pack.stats(rows, by="actor") == pack.stats(DINNERS, by="actor")
    assert pack.goals(rows) == pack.goals(DINNERS)
    assert pack.compile(rows.drop_columns("task"))["task"].to_pylist() == rows["task"].to_pylist()


def test_a_mistake_reads_like_the_commands(tmp_path):
    (tmp_path / "a.bhv").write_text("carry : lift() dorp ;")
    with pytest.raises(behaviorc.Error) as raised:
        behaviorc.Pack.load(tmp_path / "a.bhv")
    assert str(raised.value) == command("check", tmp_path / "a.bhv", status=1).stderr.strip()
    with pytest.raises(behaviorc.Error, match=r"pack\.toml:2"):
        behaviorc.Pack.from_text(RULES, "[search]\nbaem = 3")
    with pytest.raises(behaviorc.Error, match="no such file"):
        behaviorc.Pack.from_text(RULES).instances("--watch")


def test_a_warning_points_at_the_callers_line(rows):
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        behaviorc.Pack.from_text("t : lift(colour: red) ;").instances(rows)
    assert [(warning.category, warning.filename) for warning in heard] == [(behaviorc.InputWarning, __file__)]


def test_a_pack_outlives_its_files_and_can_be_pickled(tmp_path, rows):
    (tmp_path / "base.bhv").write_text(RULES)
    (tmp_path / "own").mkdir()
    (tmp_path / "own/rules.bhv").write_text('use "../base.bhv";')
    pack = behaviorc.Pack.load(tmp_path / "own")
    (tmp_path / "base.bhv").unlink()
    assert found(pickle.loads(pickle.dumps(pack)).instances(rows)) == found(pack.instances(rows)) == CARRIES


def test_learning_and_measuring(tmp_path, pack):
    lines = [(f"g{game}", second, verb) for game in range(6) for second, verb in enumerate(["lift", "wave", "drop"])]
    session, seconds, action = map(list, zip(*lines, strict=True))
    task = ["" if verb == "wave" else "carry#1" for verb in action]
    rows = pyarrow.table({"session": session, "time": seconds, "action": action, "task": task})
    learned = behaviorc.learn(rows, tmp_path / "learned")
    assert learned.tasks == ["carry"]
    assert learned.compile(rows)["task"].to_pylist() == [label or None for label in task]
    assert [level["instance_f1"] for level in behaviorc.evaluate(rows, folds=3)] == [1]
    assert behaviorc.evaluate(rows, behaviorc.Pack.from_text("carry : wave() drop() ;"))[0]["event_accuracy"] < 0.5


def test_distances_are_a_matrix(tmp_path):
    (tmp_path / "a.bracket").write_text("{a{b}{c}}\n{a{b}}\n{a{x}{y}{z}}\n")
    actions, matrix = behaviorc.distances(tmp_path / "a.bracket", metric="shape")
    assert len(actions) == 3
    assert matrix.tolist() == [[0, 1, 3], [1, 0, 3], [3, 3, 0]]


def test_a_timeline_is_one_frame_in_a_notebook(pack, rows):
    timeline = pack.timeline(rows.set_column(4, "object", [['"></iframe><b>'] * 5]))
    frame = timeline._repr_html_()
    assert frame.count("<") == 2
    assert html.unescape(frame.split('srcdoc="')[1].split('"')[0]) == timeline.html
    assert "carry" in timeline.html


def test_a_live_game_with_a_guard_and_a_save():
    pack = behaviorc.Pack.from_text(
        "guard strong(who);\ncarry($w) : lift(actor: $w, kg > 5) if strong($w) drop(actor: $w) ;"
    )
    with pytest.raises(behaviorc.Error, match="`strong`"):
        pack.recognizer()
    guards = {"strong": lambda who: {"ann": True, "bob": False}[who]}
    game = pack.recognizer(guards)
    game.observe(1, "lift", actor="ann", kg=7.5, note=None)
    game.observe(2, "lift", actor="bob", kg=9)
    assert [(update.task, update.arguments, update.change) for update in game.updates()] == [
        ("carry", ["ann"], "started")
    ]
    [goal] = game.goals("ann")
    assert [(step.action, step.fields) for step in goal.next_steps] == [("drop", {"actor": "ann"})]
    with pytest.raises(KeyError, match="cy"):
        game.observe(3, "lift", actor="cy", kg=9)
    with pytest.raises(behaviorc.Error, match="cannot restore"):
        pack.recognizer(guards, saved=game.save()[:-1])
    game = pack.recognizer(guards, saved=game.save())
    assert game.observe(4, "drop", actor="ann") == 3
    game.end()
    assert [(task.name, task.events, task.is_finished) for task in game.tasks()] == [("carry", [0, 3], True)]


LONG_CALL = """
import behaviorc, pyarrow, sys, threading, time
block = pyarrow.table({"session": ["a"] * 10_000, "actor": ["ann"] * 10_000, "action": ["lift", "drop"] * 5_000})
pack = behaviorc.Pack.from_text("t($w) : lift(actor: $w) drop(actor: $w) ;")
rows = pyarrow.concat_tables([block] * 20_000)
# This thread can only speak if the call has let go of the interpreter.
threading.Timer(1, print, ["working"], {"flush": True}).start()
try:
    pack.instances(rows)
except KeyboardInterrupt:
    spent = time.process_time()
    time.sleep(1)
    print("stopped" if time.process_time() - spent < 0.5 else "still working", pack.instances(block).num_rows)
"""


def test_ctrl_c_stops_a_long_call_and_all_its_threads():
    # A child of a background job would inherit its deafness to Ctrl-C.
    hearing = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    with subprocess.Popen([sys.executable, "-c", hearing + LONG_CALL], stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout.readline() == "working\n"
        child.send_signal(signal.SIGINT)
        assert child.stdout.read() == "stopped 5000\n"


def test_the_example_draws_where_players_give_up(tmp_path):
    folder = ROOT / "crates/python/examples"
    words = [sys.executable, folder / "give_up.py", tmp_path]
    out = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    assert "build 1.1: most give up after light" in out
    assert (tmp_path / "give_up.png").read_bytes().startswith(b"\x89PNG")

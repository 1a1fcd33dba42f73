import json
import re
import runpy
import threading
from pathlib import Path

import pytest

from authority import InputError
from authority.research import ChatWorker, Task, Workflow
from tests.research.endpoint import completion, endpoint

KEY = "sk-test-0123456789abcdef"
EXPERIMENT = str(Path(__file__).parents[2] / "examples" / "three_routes.py")


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("authority.research.chat.sleep", taken.append)
    return taken


def first_step(desk, chat):
    plan = [Task("a", symbol="NVDA", goal="Look.")]
    workflow = Workflow(desk.agent, "w", plan, [(desk.worker, chat)], route="same")
    workflow.proceed(boundary := workflow.step())
    return boundary


def test_retries_inside_a_call_are_bounded_pauses_and_no_transitions(desk, pauses):
    answers = iter([None, (503, b"busy"), (429, {}), completion(f"It rose, {KEY}.")])
    with endpoint(lambda body: next(answers)) as (url, requests):
        chat = ChatWorker(url, "small", api_key=KEY, retries=3, options={"temperature": 0})
        boundary = first_step(desk, chat)
    assert (boundary.outcome, boundary.attempts_left, pauses) == ("accepted", 3, [0.5, 1, 30])
    path, authorization, body = requests[-1]
    assert (path, authorization) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert (body["model"], body["temperature"]) == ("small", 0)
    assert vars(chat.usage) == {
        "calls": 1,
        "requests": 4,
        "prompt_tokens": 10,
        "completion_tokens": 3,
    }
    assert KEY not in "".join(desk.auditor.entries())


@pytest.mark.parametrize(
    ("answer", "tries", "failure"),
    [
        ((500, b""), 3, "status 500; tries: 3"),
        ((401, {"error": {"message": f"Bad key {KEY[:12]}"}}), 1, "status 401: check"),
        ((400, {"error": {"message": f"Too long for {KEY}"}}), 1, "Too long for [key]"),
        ((307, b""), 1, "status 307"),
        ((200, b"<html>"), 1, "no chat completion"),
        ((200, {"choices": []}), 1, "no chat completion"),
        ((200, b" " * (5 << 20)), 1, "over 4 MiB"),
        (completion("It rose 1", "length"), 1, "cut off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_a_logged_failure_without_the_key(desk, answer, tries, failure):
    with endpoint(lambda body: answer) as (url, requests):
        boundary = first_step(desk, ChatWorker(url, "small", api_key=KEY))
    assert (boundary.outcome, len(requests)) == ("failed", tries)
    assert failure in desk.agent.task("w/a").progress.failure
    assert KEY[:12] not in "".join(desk.auditor.entries()) + repr(boundary)


def test_a_silent_endpoint_times_out(desk):
    released = threading.Event()
    with endpoint(lambda body: released.wait(30) and None) as (url, _):
        boundary = first_step(desk, ChatWorker(url, "small", timeout=0.05, retries=1))
        released.set()
    assert "Timeout); tries: 2" in boundary.failure


@pytest.mark.parametrize(
    "bad",
    [
        {"base_url": ""},
        {"base_url": "127.0.0.1:8080"},
        {"base_url": "http://127.0.0.1:port"},
        {"base_url": "http://me:secret@127.0.0.1"},
        {"api_key": "secret\nHost: x"},
        {"timeout": 0},
        {"retries": 11},
        {"model": ""},
    ],
)
def test_bad_settings_are_refused_without_being_repeated(bad):
    with pytest.raises(InputError) as raised:
        ChatWorker(**{"base_url": "http://127.0.0.1/v1", "model": "small"} | bad)
    assert "secret" not in str(raised.value)


def test_the_experiment_counts_every_check_call_token_and_dropped_claim(monkeypatch, capsys):
    def drops_the_hard_claim(body):
        opening = body["messages"][0]["content"]
        name, text = re.search(r'<source .* name="(\w+)">\n(.*)', opening).groups()
        claims = [{"text": "A fact", "source": name, "quote": json.loads(text)}]
        if "<finding" not in body["messages"][-1]["content"]:
            claims.append({"text": "Another", "source": name, "quote": "Invented"})
        return completion(json.dumps({"claims": claims}))

    with endpoint(drops_the_hard_claim) as (url, requests):
        monkeypatch.setattr("sys.argv", ["three_routes.py", "--base-url", url, "--model", "script"])
        runpy.run_path(EXPERIMENT, run_name="__main__")
    header, *lines = capsys.readouterr().out.splitlines()
    rows = {line[:26].strip(): " ".join(line[26:].split()) for line in lines}
    assert (header.split(), len(requests)) == (["check", "same", "fresh"], 36)
    assert (rows["dry runs"], rows["acceptance checks"]) == ("12 0 0", "6 12 12")
    assert (rows["model calls"], rows["prompt tokens"]) == ("12 12 12", "120 120 120")
    assert rows["tasks accepted"] == rows["claims dropped to pass"] == "6 6 6"
    assert (rows["claims retained"], rows["figures reported"]) == ("6 6 6", "0 0 0")


def test_the_experiment_resumes_and_counts_no_outage_as_a_result(monkeypatch, capsys, tmp_path):
    def run(url, model="script"):
        flags = ["--base-url", url, "--model", model, "--tasks", "2", "--keep", str(tmp_path)]
        monkeypatch.setattr("sys.argv", ["three_routes.py", *flags])
        runpy.run_path(EXPERIMENT, run_name="__main__")

    def answers(body):
        name, text = re.search(r'name="(\w+)">\n(.*)', body["messages"][0]["content"]).groups()
        claim = {"text": "A fact", "source": name, "quote": json.loads(text)}
        return completion(json.dumps({"claims": [claim]}))

    monkeypatch.setattr("time.sleep", lambda _: None)
    with (
        endpoint(lambda body: answers(body) if len(seen) <= 4 else (503, {})) as (url, seen),
        pytest.raises(SystemExit, match="2"),
    ):
        run(url)
    with endpoint(answers) as (url, requests):
        run(url)
        with pytest.raises(SystemExit, match="2"):
            run(url, "another")
    printed = capsys.readouterr()
    assert len(requests) == 2
    assert re.search(r"tasks accepted +2 +2 +2\n", printed.out)
    assert "34%-100%" in printed.out and "won 0, lost 0, p = 1.00" in printed.out
    assert "another --model" in printed.err

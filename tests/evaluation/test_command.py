import json
import re
import shutil
import subprocess
import sys

import pytest

from tests.evaluation.scenes import walk, write_sequence

ODD_NAME = "<b>yard & [red]"


@pytest.fixture
def root(tmp_path):
    truth = walk(1, range(1, 11))
    write_sequence(tmp_path, "street", truth, walk(5, range(1, 6)) + walk(6, range(6, 11)), 10)
    write_sequence(tmp_path, ODD_NAME, truth, truth, 10)
    return tmp_path


def run_eval(folder, *arguments, start=("-m", "edgetrack")):
    command = [sys.executable, *start, "eval", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def assert_refused(done, message):
    assert done.returncode == 1
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 2
    assert not done.stdout


def test_a_suite_is_scored_by_sequence_and_combined(root):
    done = run_eval(root, "suite", "results", "--json", "scores.json")
    assert [re.split(r"  +", line) for line in done.stdout.splitlines()] == [
        ["sequence", "HOTA", "DetA", "AssA", "MOTA", "IDF1", "FP", "FN", "IDsw"],
        [ODD_NAME, "100.00", "100.00", "100.00", "100.00", "100.00", "0", "0", "0"],
        ["street", "70.71", "100.00", "50.00", "90.00", "50.00", "0", "0", "1"],
        ["combined", "86.60", "100.00", "75.00", "95.00", "75.00", "0", "0", "1"],
    ]
    figures = json.loads((root / "scores.json").read_text())
    expected = {"HOTA": 86.60, "DetA": 100, "AssA": 75, "MOTA": 95, "IDF1": 75, "FP": 0, "FN": 0, "IDsw": 1}
    assert figures["combined"] == pytest.approx(expected, abs=0.01)
    assert figures["sequences"]["street"]["IDF1"] == 50


@pytest.mark.parametrize("results", ["../../results", "../../results/street.txt"])
def test_a_lone_sequence_needs_no_seqinfo(root, results):
    (root / "suite/street/seqinfo.ini").unlink()
    assert re.search(r"street +70.71", run_eval(root / "suite/street", ".", results).stdout)


def test_the_report_stands_alone_and_lists_the_switch(root):
    pytest.importorskip("matplotlib")
    assert run_eval(root, "suite", "results", "--report", "report.html").returncode == 0
    page = (root / "report.html").read_text()
    assert [source[:18] for source in re.findall(r'(?:src|href)="(.*?)"', page)] == ["data:image/svg+xml"] * 2
    assert "<b>" not in page
    assert "&lt;b&gt;yard &amp; [red]" in page
    assert "<td>6</td><td>0:00.50</td><td>1</td><td>5</td><td>6</td><td>5</td>" in page


def test_empty_files_are_scored_with_a_warning(root):
    pytest.importorskip("matplotlib")
    (root / "results/street.txt").write_text("")
    (root / "suite" / ODD_NAME / "gt/gt.txt").write_text("")
    done = run_eval(root, "suite", "results", "--report", "report.html")
    assert done.returncode == 0
    assert "street.txt has no boxes" in done.stderr
    assert "gt.txt has no box to score" in done.stderr
    assert done.stdout.split()[-3:] == ["10", "10", "0"]


def test_a_report_without_the_extra_names_it_before_any_work(root):
    start = ["-c", "import sys; sys.modules['matplotlib'] = None; from edgetrack.cli import main; main()"]
    assert_refused(run_eval(root, "suite", "results", "--report", "report.html", start=start), ".[eval]")


def test_a_bad_line_is_named_and_the_old_output_is_kept(root):
    (root / "scores.json").write_text("old")
    with (root / "results/street.txt").open("a") as file:
        file.write("11,5,0,0,40,100\n")
    done = run_eval(root, "suite", "results", "--json", "scores.json")
    assert_refused(done, "results/street.txt, line 11: frame 11 is past")
    assert (root / "scores.json").read_text() == "old"


@pytest.mark.parametrize("lost", ["results/street.txt", "suite/street/gt/gt.txt"])
def test_a_missing_file_is_named(root, lost):
    (root / lost).unlink()
    assert_refused(run_eval(root, "suite", "results"), f"{lost} is missing")


def test_a_broken_seqinfo_is_named(root):
    shutil.copy(root / "results/street.txt", root / "suite/street/seqinfo.ini")
    assert_refused(run_eval(root, "suite", "results"), "cannot read suite/street/seqinfo.ini")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["results", "suite"], "results holds no labelled sequence"),
        (["suite", "results/street.txt"], "is one file, but suite holds 2 sequences"),
        (["suite", "results", "--json", "results/street.txt"], "is also an input"),
        (["suite", "results", "--report", "nowhere/report.html"], "cannot write nowhere/report.html"),
    ],
)
def test_wrong_arguments_are_refused_before_any_work(root, arguments, message):
    assert_refused(run_eval(root, *arguments), message)

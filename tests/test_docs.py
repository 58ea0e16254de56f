"""The manual's code runs, its links lead somewhere, and it lists every public name."""

import re
import shlex
import subprocess
import sys

import pytest
from small_runs import ROOT

import bluff_envs
from bluff_envs.cli import main

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def code_of(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [page for page in PAGES if code_of(page)], ids=lambda page: page.name)
def test_the_code_of_a_page_runs(page, tmp_path):
    script = tmp_path / "page.py"
    script.write_text("\n".join(code_of(page)), encoding="utf-8")
    ended = subprocess.run([sys.executable, str(script)], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert ended.returncode == 0, ended.stderr


def test_the_tutorials_commands_run_on_a_hundredth_of_their_steps(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    lines = re.findall(r"^bluff-envs (.*)", (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8"), re.M)
    assert [line.split()[0] for line in lines] == ["train", "sweep", "compare"]
    for line in lines:
        words = shlex.split(re.sub(r"(\d)e(\d)", lambda found: f"{found[1]}e{int(found[2]) - 2}", line))
        smaller = ["--games", "40"] if words[0] == "compare" else ["--set", "eval_games=40", "--set", "net_arch=[16]"]
        with pytest.raises(SystemExit) as ended:
            main([*words, *smaller, *["--jobs", "1"] * (words[0] == "sweep")])
        assert ended.value.code == 0
    assert "verdict" in capsys.readouterr().out
    assert (tmp_path / "curves.png").exists() and (tmp_path / "runs" / "first" / "best.safetensors").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w\- ]", "", each).lower().replace(" ", "-") for each in headings]


def test_every_public_name_is_in_the_api_page():
    page = (ROOT / "docs" / "reference" / "api.md").read_text(encoding="utf-8")
    assert [name for name in bluff_envs.__all__ if f"`{name}" not in page or not hasattr(bluff_envs, name)] == []

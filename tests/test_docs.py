"""The manual's code runs, its commands and links are right, and it lists every public name."""

import re
import runpy
import shlex
import tomllib

import pytest
from small_runs import ROOT

import bluff_envs
from bluff_envs.cli import COMMANDS, main

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["optional-dependencies"]
TRAINS = r"bluff_envs\.(train|sweep|exploit)\(|\.learn\("


def name(page):
    return page.relative_to(ROOT).as_posix()


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.M | re.S)


def commands(page):
    """The arguments of each `bluff-envs` line in the page's shell blocks."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", "")
    return [shlex.split(line, comments=True) for line in re.findall(r"^bluff-envs (.*)", lines, re.M)]


def status_of(arguments):
    with pytest.raises(SystemExit) as ended:
        main(arguments)
    return ended.value.code


def with_code(page):
    return pytest.param(page, marks=[pytest.mark.slow] if re.search(TRAINS, "".join(blocks(page, "python"))) else [])


@pytest.mark.parametrize("page", [with_code(page) for page in PAGES if blocks(page, "python")], ids=name)
def test_the_code_of_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    runpy.run_path("page.py", run_name="__main__")


@pytest.mark.slow
def test_the_tutorials_commands_run_on_a_hundredth_of_their_steps(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    lines = commands(ROOT / "docs" / "tutorial.md")
    assert [line[0] for line in lines] == ["train", "sweep", "compare"]
    for line in lines:
        words = [re.sub(r"(\d)e(\d)", lambda found: f"{found[1]}e{int(found[2]) - 2}", word) for word in line]
        smaller = ["--games", "40"] if words[0] == "compare" else ["--set", "eval_games=40", "--set", "net_arch=[16]"]
        assert status_of([*words, *smaller, *["--jobs", "1"] * (words[0] == "sweep")]) == 0
    assert "verdict" in capsys.readouterr().out
    assert (tmp_path / "curves.png").exists() and (tmp_path / "runs" / "first" / "best.safetensors").exists()


@pytest.mark.slow
def test_the_second_tutorials_commands_run_on_a_thousandth_of_their_steps(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in commands(ROOT / "docs" / "tutorial-deception.md"):
        smaller = ["--set", "n_envs=64", "--set", "checkpoints=1"] if line[0] == "sweep" else ["--games", "20"]
        assert status_of([*(word.replace("5e6", "5e3") for word in line), *smaller, "--jobs", "1"]) == 0
    assert (tmp_path / "honesty.png").exists() and (tmp_path / "claims.csv").exists()


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=name)
def test_commands_have_the_flags_and_files_that_they_name(page):
    """`--help` ends a command once its flags are parsed."""
    for words in commands(page):
        assert words[0] in COMMANDS and status_of([*words, "--help"]) == 0, words
        files = [word.partition(":")[0] for word in words if word.startswith(("configs/", "examples/"))]
        assert all((ROOT / file).exists() for file in files), words


def test_an_unknown_flag_is_refused_before_the_help():
    assert status_of(["train", "--no-such-flag", "--help"]) == 2


def test_the_training_guides_settings_resolve(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for words in commands(ROOT / "docs" / "guides" / "train.md"):
        words = [word.replace("runs/coup", "pretrained").replace("configs/", f"{ROOT}/configs/") for word in words]
        assert status_of([*words, "--print-config"]) == 0, words


def test_the_guide_to_adding_a_game_quotes_its_examples():
    excerpts = blocks(ROOT / "docs" / "guides" / "add-a-game.md", "py")
    sources = text_of(ROOT / "examples" / "kuhn.py") + text_of(ROOT / "bluff_envs/games/liars_dice/rules.py")
    assert excerpts and all(excerpt in sources for excerpt in excerpts)


def test_the_toolkit_is_in_its_reference():
    page = text_of(ROOT / "docs" / "reference" / "games.md")
    assert [each for each in bluff_envs.engine.__all__ if not re.search(rf"`[^`]*\b{each}\b[^`]*`", page)] == []


def test_install_lines_name_the_clone_and_what_it_has():
    """The package is in no index."""
    lines = [line for page in PAGES for line in re.findall(r"pip install ([^`&#\n]*)", text_of(page))]
    assert lines
    for line in lines:
        assert not re.search("bluff.envs", line), line
        assert {extra for extras in re.findall(r"\[(.*?)\]", line) for extra in extras.split(",")} <= {*EXTRAS}, line
        assert all((ROOT / file).exists() for file in re.findall(r"-r (\S+)", line)), line


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r'(?:^#+ |^<a id=")([^"\n]*)', text_of(target), re.M)
            assert anchor in [re.sub(r"[^\w\- ]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_readme_links_every_page():
    assert [name(page) for page in PAGES[1:] if f"]({name(page)})" not in text_of(PAGES[0])] == []


def test_every_public_name_is_in_the_api_page():
    page = text_of(ROOT / "docs" / "reference" / "api.md")
    assert [each for each in bluff_envs.__all__ if f"`{each}" not in page or not hasattr(bluff_envs, each)] == []

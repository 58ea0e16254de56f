"""The package works from a wheel and from a git URL, away from the checkout, and never writes to its own folder."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
from small_runs import SMALL_FLAGS

ROOT = Path(__file__).parent.parent
COMPILES = "import bluff_envs; bluff_envs.advantages([[0]], [[0.0]], [[[0.0] * 6]], [[True]])"


def run(*command, **keywords):
    ended = subprocess.run([str(each) for each in command], capture_output=True, text=True, check=False, **keywords)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A copy of what a build needs, so that no build leaves files in the checkout."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    folder = tmp_path / "source"
    shutil.copytree(ROOT / "bluff_envs", folder / "bluff_envs", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder


def install(folder, requirement):
    """A new environment that borrows this one's dependencies. Returns its scripts and its copy of the package."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    scripts = folder / ("Scripts" if os.name == "nt" else "bin")
    packages = Path(run(scripts / "python", "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip())
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"), encoding="utf-8")
    run(scripts / "python", "-m", "pip", "install", "--no-deps", "--ignore-installed", requirement, cwd=folder)
    found = run(scripts / "python", "-c", "import bluff_envs; print(bluff_envs.__file__)", cwd=folder)
    assert Path(found.strip()).parent == packages / "bluff_envs"
    return scripts, packages / "bluff_envs"


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.suffix != ".pyc")
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def test_the_wheel_is_whole_and_works_read_only(tmp_path, source, monkeypatch):
    monkeypatch.setenv("BLUFF_ENVS_CACHE", str(tmp_path / "cache"))
    expected = contents(source / "bluff_envs")
    run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", source)
    [wheel] = (tmp_path / "dist").glob("*.whl")
    assert any(name.endswith("LICENSE") for name in zipfile.ZipFile(wheel).namelist())
    scripts, package = install(tmp_path / "env", wheel)
    assert contents(package) == expected
    for path in (package, *package.rglob("*")):
        path.chmod(path.stat().st_mode & ~0o222)

    command, work = scripts / "bluff-envs", tmp_path / "some work"
    work.mkdir()
    run(scripts / "python", "-c", COMPILES, cwd=work)
    assert list((tmp_path / "cache").rglob("*.nbc"))
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")  # another copy of the package would compile all the rest again too
    assert "Trained for" in run(command, "train", "--steps", 1, *SMALL_FLAGS, "--set", "n_steps=2", cwd=work)
    table = ["--against", "honest", "--players", 3, "--games", 3]
    assert "champion-v2" in run(command, "evaluate", "pretrained", "champion", *table, cwd=work)
    assert "Game over" in run(command, "play", "--seed", 1, input="1\n" * 500, cwd=work)
    assert contents(package) == expected  # root can write to a read-only folder, so look as well


def test_a_git_url_installs_the_same_files(tmp_path, source):
    expected = contents(source / "bluff_envs")
    run("git", "init", "--quiet", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m", "Test", cwd=source)
    scripts, package = install(tmp_path / "env", f"git+{source.as_uri()}")
    assert contents(package) == expected
    assert "bluff_envs" in run(scripts / "bluff-envs", "--version", cwd=tmp_path)

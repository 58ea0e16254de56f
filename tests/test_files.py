"""Writing to what is not a plain file, and after a kill."""

import os

import pytest

from bluff_envs import BadInput
from bluff_envs.files import check_writable, write_whole

pytestmark = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs links and named pipes")


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_is_written_through(tmp_path, exists):
    link, target = tmp_path / "link", tmp_path / "folder" / "target"
    link.symlink_to("folder/target")
    if exists:
        target.parent.mkdir()
        target.write_bytes(b"old")
    write_whole(check_writable(link, "report"), "new")
    assert link.is_symlink() and target.read_bytes() == b"new"
    assert list(target.parent.iterdir()) == [target]


def test_checking_an_output_removes_what_a_killed_write_left_of_it_alone(tmp_path):
    for name in ("a[1].html", "a1.html"):
        (tmp_path / f".{name}.0123abcd.partial").touch()
    check_writable(tmp_path / "a[1].html", "page")
    assert [each.name for each in tmp_path.iterdir()] == [".a1.html.0123abcd.partial"]


def test_a_link_to_itself_is_refused(tmp_path):
    (tmp_path / "link").symlink_to("link")
    with pytest.raises(BadInput, match="Cannot write"):
        check_writable(tmp_path / "link", "report")


@pytest.mark.parametrize("name", ["pipe", "link"])
def test_a_pipe_is_written_to(tmp_path, name):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    (tmp_path / "link").symlink_to(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_whole(check_writable(tmp_path / name, "report"), "new")
        assert reader.read() == b"new"
    assert pipe.is_fifo()

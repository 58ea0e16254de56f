"""The video recorders of Gymnasium and PettingZoo, on our pictures."""

import gymnasium
import numpy as np
import pytest
from moviepy import VideoFileClip
from pettingzoo.utils import wrappers

from bluff_envs import coup_v0, coyote_v0

STEPS = 6


def first_legal(mask):
    return int(np.flatnonzero(mask)[0])


def assert_video_shows(folder, pictures):
    """Each picture that differs from the one before is in the folder's video, in order."""
    (file,) = folder.glob("*.mp4")
    with VideoFileClip(str(file)) as clip:
        frames = [frame.astype(np.int16) for frame in clip.iter_frames()]
    assert frames[0].shape == pictures[0].shape
    assert len({picture.tobytes() for picture in pictures}) == len(pictures) > 2
    distances = np.array([[np.abs(frame - picture).mean() for frame in frames] for picture in pictures])
    assert distances.min(axis=1).max() < 4  # of 255: the codec is lossy
    assert (np.diff(distances.argmin(axis=1)) > 0).all()


@pytest.mark.parametrize("name", ["Coup", "Coyote"])
def test_gymnasium(name, tmp_path):
    inner = gymnasium.make(f"bluff_envs/{name}-v0", render_mode="rgb_array")
    env = gymnasium.wrappers.RecordVideo(inner, str(tmp_path / "videos"), disable_logger=True)
    _, info = env.reset(seed=1)
    pictures, over = [inner.render()], False
    while not over and len(pictures) < STEPS:
        _, _, over, _, info = env.step(first_legal(info["action_mask"]))
        pictures.append(inner.render())
    env.close()
    assert_video_shows(tmp_path / "videos", pictures)


@pytest.mark.skipif(not hasattr(wrappers, "RecordVideo"), reason="this PettingZoo has no recorder")
@pytest.mark.parametrize("game", [coup_v0, coyote_v0])
def test_pettingzoo(game, tmp_path):
    inner = game.env(num_players=6, render_mode="rgb_array")
    env = wrappers.RecordVideo(inner, str(tmp_path / "videos"))
    env.reset(seed=1)
    pictures = [inner.render()]
    for _ in range(STEPS):
        env.step(first_legal(env.last()[0]["action_mask"]))
        pictures.append(inner.render())
    env.close()
    assert_video_shows(tmp_path / "videos", pictures)


@pytest.mark.skipif(not hasattr(wrappers, "RecordVideoParallel"), reason="this PettingZoo has no recorder")
@pytest.mark.parametrize("game", [coup_v0, coyote_v0])
def test_pettingzoo_parallel(game, tmp_path):
    inner = game.parallel_env(render_mode="rgb_array")
    env = wrappers.RecordVideoParallel(inner, str(tmp_path / "videos"))
    seen, _ = env.reset(seed=1)
    pictures = [inner.render()]
    for _ in range(STEPS):
        seen, *_ = env.step({agent: first_legal(each["action_mask"]) for agent, each in seen.items()})
        pictures.append(inner.render())
    env.close()
    assert_video_shows(tmp_path / "videos", pictures)

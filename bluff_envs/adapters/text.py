"""`bluff_envs/Text-v0`: one seat of any game, with a prompt for an observation and a reply for an action."""

import warnings
from collections.abc import Mapping
from typing import Any, NoReturn

import gymnasium
from gymnasium.vector.utils import create_shared_memory

from bluff_envs.adapters.opponents import MAX_DEALS, never_asked, one_or_list
from bluff_envs.adapters.referee import already_over, not_started
from bluff_envs.adapters.single import LearnerEnv
from bluff_envs.agents.custom import TRIES
from bluff_envs.agents.replies import MAX_REPLY, parse_move, parse_speech
from bluff_envs.agents.text import PROMPT, Prompt, check_prompt, write_prompt
from bluff_envs.engine.game import Game
from bluff_envs.engine.table import Table
from bluff_envs.engine.talk import cut_short
from bluff_envs.engine.view import View
from bluff_envs.errors import BadInput, IllegalMove, brief, whole_number
from bluff_envs.loading import game_for

_LONGEST_PROMPT = 2**20


class AnyText(gymnasium.spaces.Text):
    """Gymnasium's own holds only the characters that it lists, and people and models write any."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and len(x) <= self.max_length


@create_shared_memory.register(AnyText)
def _refuse_shared_memory(space: AnyText, *_: Any, **__: Any) -> NoReturn:
    raise gymnasium.error.CustomSpaceError("Any text does not fit in shared memory.")  # Gymnasium names the fix


class TextEnv(gymnasium.Env[str, str]):
    """A LearnerEnv in words, which takes its keywords too. It makes the learner's forced moves itself.

    A refused reply gets the same position again, with the reason. The last of `tries` in a row is an illegal move.
    """

    metadata = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self, game: str | Game | None = None, *, prompt: Prompt = PROMPT, tries: int = TRIES, **options: Any
    ) -> None:
        self.prompt, self.tries = check_prompt(prompt), whole_number("tries", tries, 1, 10**6)
        opponents = one_or_list(options.get("opponents") or [])
        self.inner = LearnerEnv(game_for(game, opponents if isinstance(opponents, list) else [opponents]), **options)
        self.game, self.metadata, self.render_mode = self.inner.game, self.inner.metadata, self.inner.render_mode
        self.observation_space = AnyText(_LONGEST_PROMPT, min_length=0)
        self.action_space = AnyText(MAX_REPLY, min_length=0)
        self._moves: list[str] | None = None
        self._refused, self._forfeits = 0, options.get("illegal_move", "forfeit").strip().lower() == "forfeit"

    @property
    def table(self) -> Table:
        return self.inner.table

    def reset(self, *, seed: int | None = None, options: Mapping[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        for deal in range(MAX_DEALS):
            info = self.inner.reset(seed=None if deal else seed, options=options)[1]
            _, terminated, truncated, info = self._play_forced(0.0, False, False, info)
            if not (terminated or truncated):
                super().reset(seed=None if seed is None else int(seed))
                return self._report(info, False)
        raise never_asked()

    def step(self, action: str | None) -> tuple[str, float, bool, bool, dict[str, Any]]:
        if not self._moves:
            raise not_started() if self._moves is None else already_over()
        if not isinstance(action, str | None):
            raise BadInput(f"An action is the model's reply, as text, not {brief(action)}.")
        refusal = None
        try:
            move = self.table.move_id(parse_move(action, self._moves))
            self.table.say(cut_short(parse_speech(action or "")) if self.table.talk else None)
        except IllegalMove as error:
            refusal, move, self._refused = str(error), self.game.noop, self._refused + 1
            if self._refused < self.tries:
                prompt, info = self._report({"seat": self.inner.seat, "illegal_move": 0}, False, refusal)
                return prompt, 0.0, False, False, info
            if not self._forfeits:
                raise
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "An illegal move forfeited")  # it speaks of masks
            reward, terminated, truncated, info = self._play_forced(*self.inner.step(move)[1:])
        prompt, info = self._report(info, terminated or truncated, refusal)
        return prompt, reward, terminated, truncated, info

    def render(self) -> Any:
        return self.inner.render()

    def _play_forced(
        self, reward: float, terminated: bool, truncated: bool, info: dict[str, Any]
    ) -> tuple[float, bool, bool, dict[str, Any]]:
        self._refused = 0
        while not (terminated or truncated) and info["action_mask"].sum() == 1:
            _, more, terminated, truncated, info = self.inner.step(int(info["action_mask"].argmax()))
            reward += more
        return reward, terminated, truncated, info

    def _report(self, info: dict[str, Any], over: bool, refusal: str | None = None) -> tuple[str, dict[str, Any]]:
        view = View(self.table, self.inner.seat, seed=0)
        view.error, self._moves = refusal if self._refused else None, [] if over else view.legal_moves()
        own = {"legal_moves": tuple(self._moves), "refused": refusal or ""}
        return view.describe() if over else write_prompt(self.prompt, view), own | {
            key: info[key] for key in ("seat", "illegal_move")
        }

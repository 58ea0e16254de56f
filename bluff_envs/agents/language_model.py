"""`llm:MODEL`: a model behind an OpenAI-compatible server."""

import functools
import inspect
import os
import threading
from collections import Counter
from typing import Any
from urllib.parse import urlsplit

from bluff_envs.agents.text import Reply
from bluff_envs.errors import BadInput, brief, needs_extra

PREFIX = "llm:"
MOST_FAILURES = 10
"""So many failed requests in a row stop a run, which would otherwise fill up with random moves."""
spent: Counter[str] = Counter()
"""The requests and tokens of this process."""
_counting = threading.Lock()


class LanguageModel:
    """A `complete` for TextAgent. `settings`, such as `temperature`, go with each request.

    The server is `base_url`, or else OPENAI_BASE_URL. The key is read from OPENAI_API_KEY, and never kept here.
    """

    def __init__(self, model: str, base_url: str | None = None, **settings: Any) -> None:
        if not isinstance(model, str) or not model.strip():
            raise BadInput(f"Name a model, as in {PREFIX}llama3.2, not {brief(model)}.")
        if not isinstance(base_url, str | None):
            raise BadInput(f"base_url must be the server's address as text, not {brief(base_url)}.")
        if "api_key" in settings:
            raise BadInput("Set the key as OPENAI_API_KEY, so that it cannot be saved with the agent.")
        self.model, self.base_url, self.settings = model.strip(), base_url, settings
        numbers = ", ".join(f"{key}={x}" for key, x in settings.items() if isinstance(x, int | float))  # no secrets
        self.name = PREFIX + self.model + (f" ({numbers})" if numbers else "")
        self._answered, self._failures = False, 0
        try:
            inspect.signature(self._client().chat.completions.create).bind_partial(**settings)
        except TypeError as error:
            raise BadInput(f"{self.name} {error}. Give a server's own settings as extra_body={{...}}.") from None

    def _client(self) -> Any:
        url, key = (self.base_url or os.environ.get("OPENAI_BASE_URL", "")).strip(), _key()
        if not (url or key):
            raise BadInput(
                f"{self.name} needs a server. Set OPENAI_BASE_URL, as to http://localhost:11434/v1 for Ollama, "
                "and OPENAI_API_KEY if the server wants a key."
            )
        if url and not url.lower().startswith(("http://", "https://")):
            raise BadInput("The server's address must start with http:// or https://. Check OPENAI_BASE_URL.")
        if not (key.isascii() and key.isprintable()):
            raise BadInput("OPENAI_API_KEY has a character that no key has. Copy it again.")
        return _client(url or None, key or "none")

    def __call__(self, prompt: str, seed: int) -> Reply:
        client = self._client()
        import openai

        asked = {"model": self.model, "messages": [{"role": "user", "content": prompt}], "seed": seed} | self.settings
        try:
            reply = _read(client.chat.completions.create(**{key: x for key, x in asked.items() if x is not None}))
        except (openai.APIError, ValueError) as error:  # a ValueError is an answer that is no chat completion
            status = getattr(error, "status_code", 0)
            passing = status in (408, 429) or status >= 500 or isinstance(error, openai.APITimeoutError)
            is_fatal = status in (401, 403, 404) or not (passing or self._answered)
            reply = Reply(None, failure=_without_key(str(error))[:500] or type(error).__name__)
        with _counting:
            spent.update(requests=1, prompt_tokens=reply.prompt_tokens, completion_tokens=reply.completion_tokens)
            self._failures = self._failures + 1 if reply.failure else 0
        if reply.failure is None:
            self._answered = True
        elif is_fatal or self._failures >= MOST_FAILURES:
            server = urlsplit(str(client.base_url)).netloc.rpartition("@")[2]  # the rest may hold a secret
            what = "A request" if is_fatal else f"{MOST_FAILURES} requests in a row"
            raise BadInput(
                f"{what} for {self.name} to {server} failed: {reply.failure.rstrip('.')}. "
                "Check the server, the model's name, OPENAI_BASE_URL and OPENAI_API_KEY."
            )
        return reply


def _read(answer: Any) -> Reply:
    try:
        choice, usage = answer.choices[0], answer.usage
        text, tokens = choice.message.content, [getattr(usage, f"{x}_tokens", 0) for x in ("prompt", "completion")]
        if isinstance(text, list):  # some servers send parts, and their thoughts as one of them
            text = "".join(part["text"] for part in text if part["type"] == "text")
        prompt, completion = (max(int(each or 0), 0) for each in tokens)
        return Reply(text and _without_key(text), prompt, completion, cut_off=choice.finish_reason == "length")
    except (AttributeError, TypeError, LookupError):
        raise ValueError(f"The server's answer is no chat completion: {_without_key(str(answer))}") from None


@functools.cache
def _client(url: str | None, key: str) -> Any:
    """It retries a request by itself."""
    try:
        import openai
    except ImportError:
        raise BadInput(needs_extra("A language model", "openai")) from None
    try:
        return openai.OpenAI(base_url=url, api_key=key)
    except Exception as error:  # its HTTP library's, which may quote a secret in the address
        raise BadInput(f"Cannot use the server's address ({type(error).__name__}). Check OPENAI_BASE_URL.") from None


def _key() -> str:
    return os.environ.get("OPENAI_API_KEY", "").strip()


def _without_key(text: str) -> str:
    """Servers quote a wrong key in their errors. A very short one is a placeholder, and would match inside moves."""
    return text.replace(key, "[the key]") if len(key := _key()) >= 6 else text

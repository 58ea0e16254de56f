"""The reports that `evaluate` and `tournament` return, and their files."""

import copy
import csv as csv_
import dataclasses
import io
import json as json_
from dataclasses import dataclass
from typing import Any, ClassVar

from rich.console import Console

from bluff_envs.errors import csv_cell, printable
from bluff_envs.files import PathLike, write_whole
from bluff_envs.reports import tables
from bluff_envs.reports.outputs import check_outputs, picture_format
from bluff_envs.reports.rows import WIN_RATE, Difference, PooledBehaviour, Rating, Result, Row, SeedMean
from bluff_envs.reports.terminal import print_tables

FORMAT_VERSION = 1
_NESTED = ("behaviour", "by_card", "by_game", "adaptation", "usage", "opponent_usage")


@dataclass(frozen=True, repr=False)
class Report:
    kind: ClassVar[str]
    record: dict[str, Any]
    """The versions, agents, options and seed that reproduce it."""

    def to_dict(self) -> dict[str, Any]:
        """What the JSON file holds."""
        lists = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)[1:]}
        return (
            {"format": f"bluff_envs {self.kind}", "format_version": FORMAT_VERSION}
            | copy.deepcopy(self.record)
            | {name: [dataclasses.asdict(row) for row in rows] for name, rows in lists.items()}
        )

    def show(self, console: Console | None = None, *, behaviour: bool = True) -> None:
        """Print the tables."""
        shown = [*self._tables(), *(self._behaviour_tables() if behaviour else [])]
        print_tables(console or Console(), self._summary(), shown, self.record.get("notes", []))

    def __str__(self) -> str:
        text = io.StringIO()
        self.show(Console(file=text, width=120, color_system=None, force_jupyter=False))
        return text.getvalue().rstrip()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {printable(self._summary())}>"

    def save(self, *, json: PathLike | None = None, csv: PathLike | None = None, html: PathLike | None = None) -> None:
        """Write the report in each form that is given a path."""
        check_outputs([], json=json, csv=csv, html=html)
        if json is not None:
            write_whole(json, json_.dumps(self.to_dict(), indent=2, allow_nan=False) + "\n")
        if csv is not None:
            write_whole(csv, self._csv())
        if html is not None:
            write_whole(html, self._page())

    def plot(self, path: PathLike) -> None:
        """Draw the report's curves, as PNG, SVG or PDF."""
        check_outputs([], plot=path)
        write_whole(path, self._picture(picture_format(path)))

    def _picture(self, form: str) -> bytes:
        from bluff_envs.reports.curves import curves_picture  # needs matplotlib

        return curves_picture(self.to_dict(), form)

    def _csv(self) -> str:
        record = self.record
        hashes = {each["name"]: each["sha256"] for each in record["agents"]}
        theirs = {each["name"]: each["sha256"] for each in record.get("against", [])}
        of_lineup = " + ".join(each["sha256"] or "-" for each in record.get("lineup", []))
        shared: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            **{key: record[key] for key in ("game", "game_version", "seed", "network")},
            **{key: json_.dumps(record[key]) for key in ("options", "versions")},
            **{key: record[key] for key in ("deterministic", "match") if key in record},
        }
        rows = self._csv_rows()
        for row in rows:
            if "agent" in row:
                row["agent_sha256"] = hashes[row["agent"]]
            if "against" in row:
                row["against_sha256"] = theirs.get(row["against"], of_lineup)
        return csv_text(rows, shared)

    def _page(self) -> str:
        from bluff_envs.reports.page import render  # needs matplotlib

        return render(self.to_dict(), [*self._tables(), *self._behaviour_tables()])

    def _summary(self) -> str:
        record = self.record
        options = "".join(f", {key}={str(value).lower()}" for key, value in record["options"].items())
        options += f", matches of {record['match']} games" if "match" in record else ""
        options += ", likeliest moves" if record.get("deterministic") else ""
        return f"{record['game']} v{record['game_version']}, seed {record['seed']}{options}"

    def _tables(self) -> list[tables.TextTable]:
        raise NotImplementedError

    def _behaviour_tables(self) -> list[tables.TextTable]:
        raise NotImplementedError

    def _csv_rows(self) -> list[dict[str, Any]]:
        raise NotImplementedError


@dataclass(frozen=True, repr=False)
class Evaluation(Report):
    kind: ClassVar[str] = "evaluation"
    results: list[Result]
    differences: list[Difference]
    over_seeds: list[SeedMean]
    behaviour: list[PooledBehaviour]

    def _tables(self) -> list[tables.TextTable]:
        curves = self.record.get("curves", {})
        steps = {name: steps for run in curves.values() for name, steps in run.items()}
        on_curves = [row for row in self.over_seeds if row.agents[0] in steps]
        return [
            *tables.curves(curves, self.results, on_curves, self.record.get("metric", WIN_RATE)),
            *tables.win_rates([row for row in self.results if row.agent not in steps]),
            *tables.matches([row for row in self.results if row.agent not in steps]),
            *tables.over_seeds([row for row in self.over_seeds if row.agents[0] not in steps]),
            *tables.differences(self.differences),
        ]

    def _behaviour_tables(self) -> list[tables.TextTable]:
        return tables.behaviour(self.behaviour, "Behaviour over all these games")

    def _csv_rows(self) -> list[dict[str, Any]]:
        curves = self.record.get("curves", {})
        places = {name: {"run": run, "steps": steps} for run, own in curves.items() for name, steps in own.items()}
        return [row | places.get(row["agent"], {}) for row in _flat(self.results)]


@dataclass(frozen=True, repr=False)
class Tournament(Report):
    kind: ClassVar[str] = "tournament"
    ratings: list[Rating]
    cross_play: list[Result]
    behaviour: list[PooledBehaviour]

    def _tables(self) -> list[tables.TextTable]:
        return tables.standings(self.ratings, self.cross_play)

    def _behaviour_tables(self) -> list[tables.TextTable]:
        return tables.behaviour(self.behaviour, "Behaviour at the mixed tables")

    def _csv_rows(self) -> list[dict[str, Any]]:
        rows = {(row["agent"], row["players"], row["variant"]): row for row in _flat(self.ratings)}
        for cell in self.cross_play:
            rows[cell.agent, cell.players, cell.variant][f"against {cell.against}"] = cell.win_rate
        return [row | {"games": self.record["games"]} for row in rows.values()]


def csv_text(rows: list[dict[str, Any]], shared: dict[str, Any]) -> str:
    columns = [*dict.fromkeys(key for row in rows for key in row), *shared]
    text = io.StringIO()
    writer = csv_.writer(text)
    writer.writerow(map(csv_cell, columns))
    writer.writerows([csv_cell((row | shared).get(key)) for key in columns] for row in rows)
    return text.getvalue()


def flat_row(row: Row) -> dict[str, Any]:
    own = {key: value for key, value in dict(row).items() if key not in _NESTED}
    for side in ("usage", "opponent_usage"):
        own |= {side.removesuffix("usage") + key: x for key, x in dict(getattr(row, side, None) or {}).items()}
    if isinstance(row, Result) and (gain := row.adaptation) is not None:
        own |= {"adaptation": gain.gain, "adaptation_low": gain.low, "adaptation_high": gain.high}
        own |= {f"win_rate_game_{place.game}": place.win_rate for place in row.by_game}
    return own


def _flat(rows: list[Result] | list[Rating]) -> list[dict[str, Any]]:
    """Rows with their behaviour spread over columns, the same ones in each."""
    cards = sorted({card for row in rows for card in row.behaviour.by_card})

    return [
        flat_row(row)
        | flat_row(row.behaviour)
        | {
            f"{key}_{card}": row.behaviour.by_card[card][key] if card in row.behaviour.by_card else 0
            for card in cards
            for key in ("claims", "bluffs")
        }
        for row in rows
    ]

"""The report of `habitus predict`."""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from habitus.core.part import Array
from habitus.reports import stream_plots as plots
from habitus.reports.page import Plot, ReportTable, Section, write_page
from habitus.streams.digest import BASELINES, Coverage, Digest
from habitus.streams.logs.log import FileLog
from habitus.streams.scores import Scores, medians
from habitus.streams.support import ENOUGH_EXPERIENCE, ENOUGH_HORIZONS, ENOUGH_ROWS

_SHOWN = 4
_STAGES = 12


class StreamReport:
    def __init__(self, log: FileLog, digest: Digest) -> None:
        self.log, self.digest, self.scores = log, digest, Scores(digest)
        self.signals = digest.predictor.signals
        self.labels = [horizon.label for horizon in digest.predictor.horizons]
        self.rows = 1 + digest.stride * np.arange(len(digest.predictions))

    def write(self, folder: Path) -> Path:
        sections = [self._overview(), self._predictions(), self._learning()]
        sections += [self._what_if()] if self.digest.coverage else []
        sections += [self._surprises(), self._errors()]
        return write_page(folder, f"Predictions for {self.log.path.name}", sections)

    def summary(self) -> ReportTable:
        ours, best = medians(self.scores.ratios)
        worst = np.fmax.reduce(self.scores.ratios[0], axis=1)
        header = "Horizon", "Median error (last value = 1)", "Best moving average", "Worst signal"
        rows = zip(self.labels, *(map(_ratio, each) for each in (ours, best, worst)), strict=True)
        return ReportTable(header, list(rows))

    def _overview(self) -> Section:
        stride = self.digest.stride
        method = (
            f"A prediction at horizon H is the coming weighted average of a signal over about H, "
            f"made from its row and earlier ones only. The errors are root mean squares over the "
            f"second half of the {self.log.rows:,} rows, divided by that of predicting the last "
            f"value, so lower is better. The best moving average is chosen for each signal in "
            f"hindsight, from the last value, rates of 0.3, 0.1 and 0.01, and the running mean."
        )
        method += f" Errors and plots use one row in {stride:,}." if stride > 1 else ""
        return Section("Summary", [self.summary(), method, *self.log.notes])

    def _shown(self) -> list[int]:
        """From the best predicted signal to the worst, and constant ones only if all are."""
        ratios = np.fmax.reduce(self.scores.ratios[0], axis=0)
        ranked = np.argsort(ratios)[: np.isfinite(ratios).sum() or None]
        places = np.linspace(0, len(ranked) - 1, min(_SHOWN, len(ranked))).round().astype(int)
        return ranked[places].tolist()

    def _window(self, horizon: int) -> slice:
        """Some 30 horizons, ending early enough for what then happened to be known."""
        length, kept = self._length(horizon) / self.digest.stride, len(self.rows)
        end = max(kept - int(3 * length), (kept + 1) // 2)
        return slice(max(0, end - int(np.clip(30 * length, 150, 3000))), end)

    def _length(self, horizon: int) -> float:
        """In rows."""
        _, length, timed = self.digest.predictor.horizons[horizon]
        return length / max(self.digest.usual_step, 1e-9) if timed else length

    def _horizons_shown(self) -> list[int]:
        last = len(self.labels) - 1
        return sorted({0, last // 2, last})

    def _predictions(self) -> Section:
        def lines(signal: int, horizon: int) -> plots.Lines:
            rows, scores = self._window(horizon), self.scores
            return self.rows[rows], {
                "reading": scores.baselines[rows, 0, signal],
                "what then happened": scores.targets[rows, horizon, signal],
                "prediction": scores.predictions[rows, horizon, signal],
            }

        caption = "Late in the log, from the best predicted signal (top) to the worst."
        return Section("Predictions", [Plot(self._grid(lines), caption)])

    def _grid(self, lines: Callable[[int, int], plots.Lines]) -> Figure:
        horizons = self._horizons_shown()
        grid = {self.signals[s]: [lines(s, horizon) for horizon in horizons] for s in self._shown()}
        return plots.signal_grid(grid, [f"horizon {self.labels[h]}" for h in horizons])

    def _learning(self) -> Section:
        edges = np.unique(np.linspace(0, len(self.rows), _STAGES + 1).astype(int))
        stages = [medians(self.scores.over(slice(a, b))[1]) for a, b in pairwise(edges)]
        figure = plots.learning(self.rows[edges[1:] - 1], np.array(stages), self.labels)
        caption = (
            "The median error in each stretch of the log. Dashed: the best moving average, chosen "
            "in hindsight for each signal and stretch."
        )
        return Section("Learning", [Plot(figure, caption)])

    def _what_if(self) -> Section:
        digest, actions = self.digest, self.digest.predictor.actions
        thin = digest.experience < ENOUGH_EXPERIENCE
        shares = thin[len(thin) // 2 :].mean(axis=0)
        rows = [
            [
                action,
                f"{c.rows:,}",
                f"{c.runs:,}",
                f"{c.longest:,}",
                f"{share:.0%}",
                self._verdict(c, share),
            ]
            for action, c, share in zip(actions, digest.coverage, shares, strict=True)
        ]
        header = "Action", "Rows", "Runs", "Longest run", "Too little to tell", "Verdict"

        def lines(signal: int, horizon: int) -> plots.Lines:
            window = self._window(horizon)
            questions = slice(len(self.labels) + horizon, None, len(self.labels))
            answers = digest.predictions[window, questions, signal]
            answers = np.where(digest.supported[window, questions], answers, np.nan).T
            named = zip((f"keep to {action}" for action in actions), answers, strict=True)
            return self.rows[window], {
                "reading": self.scores.baselines[window, 0, signal],
                **dict(named),
            }

        source = "come from the log" if self.log.options.probability else "are estimated"
        return Section(
            "What if",
            [
                f"What each signal would do if an action were kept up from now on. The behaviour's "
                f"probabilities {source}. There is too little to tell on a row if the action had "
                f"been taken fewer than {ENOUGH_EXPERIENCE} times in such a situation; the table "
                f"gives the share of those rows in the second half. An answer also needs the "
                f"action to have been taken {ENOUGH_ROWS} times, and either once for the whole "
                f"horizon or for {ENOUGH_HORIZONS} horizons in all. Until then its cell in "
                "predictions.csv is empty.",
                ReportTable(header, rows),
                Plot(plots.coverage(self.rows, thin, actions), "Orange: too little to tell."),
                Plot(
                    self._grid(lines),
                    "The answers, left blank where the log does not support them.",
                ),
            ],
        )

    def _verdict(self, coverage: Coverage, thin_share: float) -> str:
        if thin_share > 0.5 or coverage.rows < ENOUGH_ROWS:
            return "too little data"
        beyond = [name for h, name in enumerate(self.labels) if self._length(h) > coverage.longest]
        if beyond:
            return f"extrapolated at horizon {', '.join(beyond)}: no run is that long"
        return "partly covered" if thin_share > 0.1 else "well covered"

    def _surprises(self) -> Section:
        moments, clocked = self.digest.anomalies, bool(self.log.clock)
        header = ["Row", *["Time"] * clocked, "Surprise", "Most surprising signal", "Its reading"]
        rows = [
            [
                f"{m.row:,}",
                *[m.stamp] * clocked,
                f"{m.surprise:.1f}",
                self.signals[m.signal],
                f"{m.reading:.6g}",
            ]
            for m in moments
        ]
        figure = plots.surprise(self.rows, self.digest.peak_surprise, [m[:2] for m in moments])
        caption = "The TD errors in units of their usual size, so about 1 is ordinary."
        return Section("Surprises", [Plot(figure, caption), ReportTable(header, rows)])

    def _errors(self) -> Section:
        ratios, errors, names = self.scores.ratios, self.scores.errors, list(BASELINES)

        def cells(horizon: int, signal: int) -> list[str]:
            ours, *theirs = ratios[:, horizon, signal]
            if np.isnan(ours):
                return ["–", "–"]
            best = f"{min(theirs):.2f} ({names[np.argmin(theirs)]})"
            return [f"{ours:.2f} (±{errors[0, horizon, signal]:.3g})", best]

        header = ["Signal", *(name for h in self.labels for name in (f"Ours @{h}", "Best average"))]
        rows = [
            [name, *(cell for h in range(len(self.labels)) for cell in cells(h, signal))]
            for signal, name in enumerate(self.signals)
        ]
        text = (
            "Errors over the last value's, and in brackets ours in the signal's own units and the "
            "best average's rate. A dash: the signal is constant or missing in the second half."
        )
        return Section("Every signal", [text, ReportTable(header, rows)])


def _ratio(value: Array) -> str:
    return "–" if np.isnan(value) else f"{value:.2f}"

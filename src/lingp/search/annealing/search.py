"""The annealing search: its settings, and how its rounds are shared between weightings of the rows.

Nothing here depends on how many workers there are.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from lingp.errors import LingpError, whole_number
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.program.program import Program
from lingp.scoring.losses import loss_of
from lingp.scoring.noise import first_weightings, misfit_allowance
from lingp.search.annealing.chain import run_chains
from lingp.search.annealing.detour import Detour
from lingp.search.annealing.kernels.chain_state import MAX_OUTPUTS
from lingp.search.annealing.lane import Lane
from lingp.search.annealing.preparing import prepared
from lingp.search.annealing.snapshot import restored, snapshot_of
from lingp.search.protocol import Find
from lingp.workers import Workers

_WORK_PER_EFFORT = 6e10
# A lane's share of the work falls by e for each such lag in nats per row, down to the least share.
_LAG, _LEAST_SHARE = 0.15, 0.1
_WIDE = 3.0  # In nats per row: the targets span several decades.


@dataclass(frozen=True)
class AnnealSettings:
    """`chains` run in each early round. Later rounds have more, which keeps more workers busy.

    `chain_work` scales a chain's length. Candidates are compared on at most `judged_rows` rows,
    and race on the others.
    """

    chains: int = 12
    chain_work: float = 1.0
    judged_rows: int = 12_000

    def __post_init__(self) -> None:
        whole_number("chains", self.chains, 1, 10**6)
        whole_number("judged_rows", self.judged_rows, 2, 10**12)
        if not (isinstance(self.chain_work, Real) and 0 < self.chain_work < math.inf):
            raise LingpError(f"chain_work must be a positive number, not {self.chain_work!r}")

    def start(
        self,
        problem: Problem,
        grammar: Grammar,
        selection: str,
        seed: int,
        starts: Sequence[Program],
    ) -> Annealing:
        return Annealing(self, problem, grammar, seed, starts)


class Annealing:
    """A lane for the given weights, and one for proportional noise if the noise is learned."""

    def __init__(
        self,
        settings: AnnealSettings,
        problem: Problem,
        grammar: Grammar,
        seed: int,
        starts: Sequence[Program],
    ) -> None:
        if len(problem.Y) > MAX_OUTPUTS:
            raise LingpError(f"at most {MAX_OUTPUTS} targets or classes can be fitted together")
        loss = loss_of(problem)
        weighted = first_weightings(problem) if loss.learns_noise else [problem]
        self.shared = tuple(
            prepared(rows, grammar, settings.judged_rows, seed) for rows in weighted
        )
        pace = settings.chains, settings.chain_work
        rows = loss.observations(problem.rows)
        self.lanes = [Lane(data, rows, *pace, seed, starts) for data in self.shared]
        self._detour = Detour(self.lanes, grammar, lambda data: Lane(data, rows, *pace, seed, ()))

    @property
    def effort(self) -> float:
        work = self._detour.route.work + sum(lane.state.work for lane in self.lanes)
        return work / _WORK_PER_EFFORT

    @property
    def candidates(self) -> int:
        return self._detour.route.candidates + sum(lane.state.candidates for lane in self.lanes)

    @property
    def finished(self) -> bool:
        return self._leader.finished

    @property
    def settled(self) -> bool:
        return self._leader.settled

    def run_round(self, workers: Workers) -> None:
        detour = self._detour
        lanes = [*self.lanes, *filter(None, [detour.lane])]
        old, states = (detour.route, detour.lane), [lane.state for lane in lanes]
        try:
            (detour.run_round if detour.is_due else self._run_lane)(workers)
            detour.look_at(self._leader)
        except KeyboardInterrupt:
            detour.route, detour.lane = old
            for lane, state in zip(lanes, states, strict=True):
                lane.state = state
            raise

    def front(self) -> list[tuple[Program, float]]:
        lane = self._leader
        return [(lane.data.program(g), lane.data.mean_loss(g)) for g in lane.state.archives[0]]

    def finds(self) -> list[list[Find]]:
        return [
            [Find(lane.data.program(g), g.cost, lane.length(g)) for g in lane.state.archives[0]]
            for lane in self.lanes
        ]

    def snapshot(self) -> Any:
        return [*(snapshot_of(lane.state) for lane in self.lanes), self._detour.snapshot()]

    def restore(self, snapshot: Any) -> None:
        for lane, saved in zip(self.lanes, snapshot[:-1], strict=True):
            lane.state = restored(saved, lane.state, lane.data.common)
        self._detour.restore(snapshot[-1])

    def _run_lane(self, workers: Workers) -> None:
        shares = np.maximum(np.exp(-self._lags() / _LAG), _LEAST_SHARE)
        # A few large rows are easy to fit, so on wide data the given weights lead too easily.
        shares[-1] = max(shares[-1], min(self._unevenness / _WIDE, 1.0) ** 2)
        number = int(np.argmin([lane.state.work for lane in self.lanes] / shares))
        lane = self.lanes[number]
        tasks, favourite = lane.tasks(), lane.favourite
        lane.state = lane.after(tasks, workers.on_part(number).map(run_chains, tasks))
        for other in self.lanes:
            if other is not lane and lane.favourite is not favourite:
                other.state = other.adopting([lane.favourite])

    @property
    def _leader(self) -> Lane:
        return self.lanes[int(self._lags().argmin())]

    @property
    def _unevenness(self) -> float:
        """The nats per row that proportional noise could save."""
        return self.lanes[0].data.constant_length - self.lanes[-1].data.constant_length

    def _lags(self) -> np.ndarray:
        """How far each lane's favourite is behind the best, in nats per row."""
        even, lengths = self.lanes[0], []
        for lane in self.lanes:
            error = lane.favourite.error
            # Weights read off the target flatter a formula that cannot tell large rows from small.
            gain = self._unevenness * (1 - math.sqrt(error))
            handicap = 0.0 if lane is even else misfit_allowance(error, 1) - gain
            lengths.append(lane.length(lane.favourite) / lane.rows + handicap)
        return np.array(lengths) - min(lengths)

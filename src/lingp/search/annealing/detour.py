"""A further lane, on the fewer inputs that a long approximation's symmetries leave."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import msgspec

from lingp.problem.grammar import Grammar
from lingp.scoring.cost import EXACT, STEP_PRICE
from lingp.search.annealing.chain import Finds, Task, run_chains
from lingp.search.annealing.genome import Genome
from lingp.search.annealing.lane import Lane
from lingp.search.annealing.preparing import prepared
from lingp.search.annealing.refitting import SearchData
from lingp.search.annealing.snapshot import restored, snapshot_of
from lingp.search.annealing.symmetries import Substitution, substitution_in
from lingp.workers import Workers

# Set on physics laws. A formula is looked at once it is longer than most of them and leaves less
# than this share of the variance, and again whenever that share has fallen by a factor.
_LONG, _FIRST_ERROR, _FACTOR = 14 * STEP_PRICE, 0.03, 4.0
_SHARE = 2.0  # Its work over the other lanes', which must go on in case a symmetry is false.
_FINDS_PASSED = 3

_last_reduced: WeakKeyDictionary[SearchData, tuple[Substitution, SearchData | None]]
_last_reduced = WeakKeyDictionary()


class Route(NamedTuple):
    error: float = _FIRST_ERROR  # Of the formula that was last looked at.
    substitution: Substitution | None = None
    source: int = 0  # The lane whose weights it has.
    began: int = 0  # The other lanes' work when it began.
    work: int = 0  # These two count earlier routes too.
    candidates: int = 0


class Detour:
    """Passes its finds to the `lanes`. `new_lane` begins a search of other data."""

    def __init__(
        self, lanes: Sequence[Lane], grammar: Grammar, new_lane: Callable[[SearchData], Lane]
    ) -> None:
        # The lanes judge what it finds by the other rules.
        self._grammar = Grammar(grammar.operators, grammar.custom)
        self._lanes, self._new_lane = lanes, new_lane
        data = lanes[0].data
        is_allowed = {"+", "-", "*", "/", "**"} <= set(grammar.operators)
        self._is_possible = is_allowed and data.loss.is_quadratic and len(data.common.Y) == 1
        self.route = Route()
        self.lane: Lane | None = None

    @property
    def is_due(self) -> bool:
        if self.lane is None or self.lane.finished:
            return False
        return self.lane.state.work <= _SHARE * (self._others_work - self.route.began)

    def run_round(self, workers: Workers) -> None:
        route, lane = self.route, self.lane
        assert lane and route.substitution
        old, tasks = lane.state, lane.tasks()
        run = partial(_run_chains, route.source, route.substitution, self._grammar)
        lane.state = new = lane.after(tasks, workers.map(run, tasks))
        self.route = route._replace(
            work=route.work + new.work - old.work,
            candidates=route.candidates + new.candidates - old.candidates,
        )
        known = set(map(id, old.archives[0]))
        self._pass_on(sorted((g for g in new.archives[0] if id(g) not in known), key=lane.length))

    def look_at(self, leader: Lane) -> None:
        """Change the route if the leader's favourite is much closer than the last, and differs."""
        data, route = leader.data, self.route
        is_news = leader.favourite.error < route.error / _FACTOR and leader.favourite.cost > _LONG
        if not (is_news and self._is_possible):
            return
        if route.error == _FIRST_ERROR and leader.favourite.error > EXACT:
            leader.state = leader.with_exact_ratio()
        genome = leader.favourite
        found = substitution_in(data.program(genome), data.common, genome.error)
        self.route = route._replace(error=genome.error)
        if found != route.substitution:
            source = self._lanes.index(leader)
            self._take(
                self.route._replace(substitution=found, source=source, began=self._others_work)
            )
            if self.lane:
                self.lane.state = self.lane.with_exact_ratio()
                self._pass_on([self.lane.favourite])

    def snapshot(self) -> Any:
        lane = self.lane and snapshot_of(self.lane.state)
        return {"route": msgspec.to_builtins(self.route), "lane": lane}

    def restore(self, snapshot: Any) -> None:
        route = msgspec.convert(snapshot["route"], Route, strict=False)
        counts = route.began, route.work, route.candidates
        if not (0 <= route.source < len(self._lanes) and all(0 <= n < 2**61 for n in counts)):
            raise ValueError("a count is out of range")
        if route.substitution:
            route.substitution.check(len(self._lanes[0].data.common.X))
        self._take(route)
        if self.lane:
            self.lane.state = restored(snapshot["lane"], self.lane.state, self.lane.data.common)

    @property
    def _others_work(self) -> int:
        return sum(lane.state.work for lane in self._lanes)

    def _take(self, route: Route) -> None:
        source = self._lanes[route.source].data
        data = route.substitution and _reduced(source, route.substitution, self._grammar)
        self.route, self.lane = route, self._new_lane(data) if data else None

    def _pass_on(self, genomes: Sequence[Genome]) -> None:
        assert self.route.substitution
        finds = list(map(self.route.substitution.undone, genomes[:_FINDS_PASSED]))
        for lane in self._lanes:
            lane.state = lane.adopting(finds)


def _reduced(data: SearchData, substitution: Substitution, grammar: Grammar) -> SearchData | None:
    """Each worker derives it once from the data that it holds."""
    known, reduced = _last_reduced.get(data, (None, None))
    if known != substitution:
        problem = substitution.reduced(data.common, data.loss.weights(data.common))
        reduced = prepared(problem, grammar, problem.rows, 0) if problem else None
        _last_reduced[data] = substitution, reduced
    return reduced


def _run_chains(
    lane: int,
    substitution: Substitution,
    grammar: Grammar,
    shared: Sequence[SearchData],
    task: Task,
) -> Finds:
    data = _reduced(shared[lane], substitution, grammar)
    assert data
    return run_chains(data, task)

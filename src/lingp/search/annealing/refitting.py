"""Judging a chain's finds on common rows, and racing them on fresh ones."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lingp.knowledge.probes import Probes
from lingp.problem.rows import Problem
from lingp.program.program import Program
from lingp.scoring.caution import Caution
from lingp.scoring.constrained import fit_within
from lingp.scoring.cost import EXACT
from lingp.scoring.losses import Loss
from lingp.scoring.newton import fit_parameters
from lingp.search.annealing.genome import Genome
from lingp.search.annealing.views import View
from lingp.search.annealing.workspace import Sample, Workspace, sample_of

_FIRST_HEAT = 512  # Rows in a race's first heat; each later one doubles the total.
_CAUTION_WORK = 1_500_000
_BOUND_FIT_WORK, _BOUND_STEPS = 15_000_000, 3
_NEWTON_STEPS = 5
# Of such a fit for each row, from its times on 200 to 6,000 rows and 1 to 40 outputs.
_OUTPUT_WORK, _NODE_WORK, _PRODUCT_WORK = 1400, 90, 0.7
_SURE = 2.0  # Standard errors that end a race.


@dataclass(frozen=True, eq=False)
class SearchData:
    """What every chain reads. `common` judges all genomes; `fresh` holds other rows, if any."""

    common: Problem
    fresh: Problem | None
    loss: Loss
    rules: np.ndarray
    views: tuple[View, ...]
    shapes: tuple[str, ...]
    caution: Caution
    probes: Probes | None = None  # Of the requirements.

    @cached_property
    def viewed(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each view's targets and weights on the common rows."""
        weights = self.loss.weights(self.common)
        plain = (self.common.Y * self.loss.scales, weights)
        return [plain, *(view.apply(self.common, weights) for view in self.views[1:])]

    @cached_property
    def samples(self) -> list[Sample]:
        return [sample_of(self.common.X, *viewed) for viewed in self.viewed]

    @cached_property
    def constant_error(self) -> float:
        return self.loss.mean(self.common, self.loss.best_constant(self.common))

    @cached_property
    def constant_length(self) -> float:
        """The best constant's nats per row, up to a term that no weighting of the rows changes."""
        weights = self.loss.weights(self.common)
        variance = self.loss.as_variance(self.constant_error) * weights.mean()
        return (math.log(variance + 1e-300) - float(np.log(weights).mean())) / 2

    def program(self, genome: Genome) -> Program:
        return Program.from_nodes(*genome.spelled_out(), self.common.names)

    def mean_loss(self, genome: Genome) -> float:
        return self.loss.from_variance(genome.error * self.loss.as_variance(self.constant_error))

    def squares_near(self, genome: Genome, view: int) -> tuple[np.ndarray, np.ndarray]:
        """The least-squares problem that stands for the loss near this genome."""
        if self.loss.is_quadratic:
            return self.viewed[view]
        outputs = self.common.outputs_of(self.program(genome))
        targets, weights = self.loss.linearise(self.common.Y, outputs)
        return targets, weights * self.loss.weights(self.common)

    def refit(
        self, workspace: Workspace, genome: Genome, view: int, sample: Sample, penalty: float
    ) -> Genome | None:
        """Refit on the common rows. `sample` is all of them, as `squares_near` gave them."""
        settled = workspace.settle(sample, genome, penalty)
        if settled is None or view > 0:
            return settled
        settled = settled._replace(weights=settled.weights / self.loss.scales.T)
        return settled if self.loss.is_quadratic else self.under_true_loss(workspace, settled)

    def with_caution(self, workspace: Workspace, genome: Genome) -> Genome:
        """A refitted genome for y itself, at the cost that a finished formula would have."""
        genome = self._within_requirements(workspace, genome)
        if genome.error == math.inf:
            return genome
        workspace.work += _CAUTION_WORK
        price = self.caution.price(*genome.spelled_out(), self.share(genome), genome.cost)
        return genome._replace(cost=genome.cost + price)

    def _within_requirements(self, workspace: Workspace, genome: Genome) -> Genome:
        """Refitted to meet them if it does not; with an infinite error if it cannot."""
        if self.probes is None:
            return genome
        (nodes, outputs), rows = genome.spelled_out(), self.common
        workspace.work += _CAUTION_WORK
        if self.probes.are_met(nodes, outputs, rows.names):
            return genome
        workspace.work += _BOUND_FIT_WORK + 30 * rows.rows * len(nodes) * len(outputs)
        free = self.loss.mean(rows, rows.outputs_of(self.program(genome)))
        bound = fit_within(self.probes, nodes, outputs, rows, self.loss, _BOUND_STEPS).error
        if not math.isfinite(bound):
            return genome._replace(error=math.inf)
        floor, own = EXACT * self.constant_error + 1e-300, len(genome.nodes)
        rise = self.loss.as_variance(bound + floor) / self.loss.as_variance(free + floor)
        weights = nodes["value"][own : own + genome.weights.size].reshape(genome.weights.shape)
        return Genome(nodes[:own], genome.terms, weights, genome.error * max(rise, 1), genome.cost)

    def share(self, genome: Genome) -> float:
        """Of the constant's mean loss."""
        return self.mean_loss(genome) / (self.constant_error or 1.0)

    def under_true_loss(self, workspace: Workspace, genome: Genome) -> Genome | None:
        nodes, outputs = genome.spelled_out()
        fit = fit_parameters(nodes, outputs, self.common, self.loss, _NEWTON_STEPS)
        per_row = _NODE_WORK * len(nodes) + _PRODUCT_WORK * len(fit.pull) ** 2
        workspace.work += round(
            _OUTPUT_WORK * len(outputs) * (self.common.rows + 3000) + per_row * self.common.rows
        )
        if not math.isfinite(fit.error):
            return None
        own, as_variance = len(genome.nodes), self.loss.as_variance
        weights = nodes["value"][own : own + genome.weights.size].reshape(genome.weights.shape)
        error = max(as_variance(fit.error) / (as_variance(self.constant_error) or 1.0), EXACT)
        return Genome(nodes[:own], genome.terms, weights, error, genome.cost)

    def wins_race(
        self, workspace: Workspace, challenger: Genome, holder: Genome, random: np.random.Generator
    ) -> bool:
        """Compare two genomes on the same fresh rows, taking more only while the result is open."""
        if self.fresh is None:
            return True
        programs, gains = (self.program(holder), self.program(challenger)), np.zeros(0)
        while len(gains) < min(self.fresh.rows, 2 * self.common.rows):
            count = min(max(len(gains), _FIRST_HEAT), self.fresh.rows)
            first = int(random.integers(self.fresh.rows - count + 1))
            heat = self.fresh.take(slice(first, first + count))
            with np.errstate(all="ignore"):
                old, new = (self.loss.of_rows(heat.Y, heat.outputs_of(p)) for p in programs)
                gains = np.append(
                    gains, (old - new) * (1 if heat.weights is None else heat.weights)
                )
                lead, doubt = gains.mean(), gains.std() / math.sqrt(len(gains))
            workspace.work += (count + 2000) * 2 * (len(holder.nodes) + len(challenger.nodes))
            if not np.isfinite(new).all() or not np.isfinite(old).all():
                return bool(np.isfinite(new).all())
            if abs(lead) > _SURE * doubt:
                break
        return bool(lead >= 0) or challenger.error <= EXACT

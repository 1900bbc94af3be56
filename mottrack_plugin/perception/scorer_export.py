"""Writing the appearance half of a scorer on embeddings as the ONNX file that runs without torch."""

from pathlib import Path

import torch
from torch import Tensor, nn

from ..models import PairScorer
from .exported_scorer import OUTPUTS
from .onnx_tracing import trace, write_graph
from .scorer_runner import ScorerRunner


class _Graph(nn.Module):
    """Three separate computations. A caller gives one blank row to those that it does not need."""

    def __init__(self, scorer: PairScorer) -> None:
        super().__init__()
        self.scorer = scorer

    def forward(
        self,
        features: Tensor,
        old_memory: Tensor,
        taken: Tensor,
        memory: Tensor,
        candidates: Tensor,
        pairs: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        scorer = self.scorer
        responses = scorer.appearance(memory, candidates)
        pooled = [] if scorer.pooling is None else [scorer.pooling(responses)]
        both = [each.flatten(0, 1).index_select(0, pairs) for each in (responses, *pooled)]
        odds = scorer.appearance_head(torch.cat(both, dim=1))
        return scorer.embed(features), scorer.appearance.step(old_memory, taken), odds


def export_scorer(runner: ScorerRunner, out: Path) -> None:
    model = runner.model
    state, embedding = model.appearance.state_size, model.appearance.feature_channels
    widths = dict(features=model.encoder.out_channels, old_memory=state, taken=embedding)
    widths |= dict(memory=state, candidates=embedding)
    # The counts differ, so that the exporter takes none for another.
    counts = dict(features=3, old_memory=5, taken=5, memory=7, candidates=11, pairs=13)
    example = {name: torch.zeros(counts[name], width) for name, width in widths.items()}
    sizes = {count: torch.export.Dim(f"rows_of_{name}") for name, count in counts.items()}
    shapes = tuple({0: sizes[count]} for count in counts.values())
    graph = trace(_Graph(model), example | {"pairs": torch.arange(counts["pairs"])}, shapes, OUTPUTS)
    facts = {"fingerprint": runner.fingerprint, "encoder_fingerprint": runner.encoder_fingerprint}
    write_graph(graph, facts, out)

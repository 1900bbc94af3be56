"""A loss that teaches an encoder to tell people apart, without a classifier that learns their names."""

import torch
from torch import Tensor
from torch.nn import functional


def contrastive_loss(embeddings: Tensor, identities: Tensor, temperature: float = 0.1) -> Tensor:
    """The mean over true pairs (i, j) of -log(e_ij / (e_ij + sum_k e_ik)), with k the other people.

    e_ij = exp(cos(x_i, x_j) / temperature).
    """
    unit = functional.normalize(embeddings, dim=1)
    affinity = torch.exp((unit @ unit.T - 1) / temperature)
    is_same = identities[:, None] == identities
    strangers = (affinity * ~is_same).sum(dim=1, keepdim=True)
    is_pair = is_same & ~torch.eye(len(unit), dtype=torch.bool, device=unit.device)
    return torch.log1p(strangers / affinity)[is_pair].sum() / is_pair.sum().clamp(min=1)

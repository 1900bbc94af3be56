"""Each module against a slow, literal statement of its equation, with random non-zero weights."""

import math
from itertools import product

import pytest
import torch
from helpers import randomize
from mmdet.structures import DetDataSample
from mmengine.structures import InstanceData
from torchvision.ops import deform_conv2d

from mottrack_plugin import InputError
from mottrack_plugin.models import CenterPointHead, GCDNeck, GTEReIDHead, IdentityLoss, UncertaintyWeighting
from mottrack_plugin.models.heads.center_targets import corner_radius
from mottrack_plugin.models.layers.deform_conv import DeformConv
from mottrack_plugin.models.layers.gte import GuidedTransformerEncoder
from mottrack_plugin.models.layers.sampling import all_cells


def assert_close(actual, expected):
    torch.testing.assert_close(actual, torch.as_tensor(expected), atol=1e-4, rtol=1e-4)


def linear(layer, x):
    return layer.weight.reshape(len(layer.weight), -1) @ x + layer.bias


def layer_norm(layer, x):
    return (x - x.mean()) / (((x - x.mean()) ** 2).mean() + 1e-5).sqrt() * layer.weight + layer.bias


def test_gcd():
    neck = randomize(GCDNeck(12, with_reid=True))
    (level,) = neck.levels
    features = torch.randn(2, 12, 3, 4)
    (detection,), (reid,) = neck.disentangle([features])
    for image in range(2):
        xs = {(y, x): features[image, :, y, x] for y, x in product(range(3), range(4))}
        exps = {place: (level.key.weight.flatten() @ x).exp() for place, x in xs.items()}
        z = sum(exps[place] / sum(exps.values()) * xs[place] for place in xs)
        for output, (first, norm, _, second) in ((detection, level.detection), (reid, level.reid)):
            for (y, x), value in xs.items():
                assert_close(
                    output[image, :, y, x], value + linear(second, layer_norm(norm, linear(first, z)).relu())
                )
    assert_close(neck([features])[0], detection)
    assert not torch.allclose(detection, reid)


@pytest.mark.parametrize(("in_channels", "widths"), [(8, (8, 8, 8)), ([8, 16], (8, 16))])
def test_a_new_gcd_is_the_identity_on_every_level(in_channels, widths):
    neck = GCDNeck(in_channels)
    neck.init_weights()
    levels = tuple(torch.randn(1, width, 5, 5) for width in widths)
    torch.testing.assert_close(neck(levels), levels, atol=0, rtol=0)
    with pytest.raises(InputError, match="with_reid"):
        neck.disentangle(levels)


def test_gte():
    heads, keys, width = 2, 3, 4
    gte = randomize(GuidedTransformerEncoder(heads * width, heads, keys, ffn_channels=6), std=0.6)
    features = torch.randn(2, heads * width, 4, 5)
    cells = all_cells(features)

    def key_at(image, x, y):
        return sum(
            (1 - abs(x - column)).clamp(min=0)
            * (1 - abs(y - row)).clamp(min=0)
            * linear(gte.keys, features[image, :, row, column])
            for row, column in product(range(4), range(5))
        )

    for (image, y, x), output in zip(cells.tolist(), gte(features, cells), strict=True):
        query = features[image, :, y, x]
        offsets = linear(gte.offsets, query).reshape(heads, keys, 2)
        exps = linear(gte.attention, query).reshape(heads, keys).exp()
        attended = []
        for head in range(heads):
            own = slice(head * width, (head + 1) * width)
            samples = [key_at(image, x + dx, y + dy)[own] for dx, dy in offsets[head]]
            values = [gte.values.weight[own, :, 0] @ sample + gte.values.bias[own] for sample in samples]
            attended.append(
                sum(exp / exps[head].sum() * v for exp, v in zip(exps[head], values, strict=True))
            )
        mixed = layer_norm(gte.attention_norm, query + linear(gte.merge, torch.cat(attended)))
        fed = linear(gte.ffn[2], linear(gte.ffn[0], mixed).relu())
        assert_close(output, layer_norm(gte.ffn_norm, mixed + fed))


@pytest.mark.parametrize("kernel_size", [1, 3])
@pytest.mark.parametrize("with_gte", [True, False])
def test_embeddings_at_the_centres_equal_those_computed_everywhere(with_gte, kernel_size):
    head = randomize(GTEReIDHead(16, 6, 8, with_gte=with_gte, num_heads=4, kernel_size=kernel_size))
    features = torch.randn(2, 16, 6, 7, requires_grad=True)
    cells = torch.tensor([[0, 0, 0], [0, 3, 2], [1, 5, 6], [1, 0, 4], [1, 3, 2]])
    sparse = head.embed_cells(features, cells)
    dense = head([features])[cells[:, 0], :, cells[:, 1], cells[:, 2]]
    assert_close(sparse, dense)
    assert_close(*(torch.autograd.grad(each.square().sum(), features)[0] for each in (sparse, dense)))


def test_gte_runs_only_around_the_centres():
    head = GTEReIDHead(16)
    head.loss_identity.reset(3)
    queries = []
    head.gte.ffn.register_forward_hook(lambda module, inputs, output: queries.append(len(output)))
    levels = [torch.randn(1, 16, 40, 40)]
    head.predict(levels, torch.tensor([[20.0, 30.0], [90.0, 70.0]]))
    head.loss(levels, [sample_of([[0, 0, 40, 60]])])
    assert queries == [2 * 9, 1 * 9]


def test_deformable_convolution_equals_torchvisions():
    conv = randomize(DeformConv(5, 4))
    features = torch.randn(2, 5, 50, 60, requires_grad=True)
    offsets, masks = conv.conv_offset_mask(features).split([18, 9], dim=1)
    expected = deform_conv2d(features, offsets, conv.weight, conv.bias, padding=1, mask=masks.sigmoid())
    with torch.no_grad():
        assert_close(conv(features), expected)
    inputs = [features, *conv.parameters()]
    gradients = [torch.autograd.grad(each.square().mean(), inputs) for each in (conv(features), expected)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def sample_of(boxes):
    labels = torch.zeros(len(boxes), dtype=torch.long)
    bboxes = torch.tensor(boxes, dtype=torch.float).reshape(-1, 4)
    return DetDataSample(gt_instances=InstanceData(bboxes=bboxes, labels=labels, instances_ids=labels))


def test_radius_of_a_known_box():
    assert corner_radius(torch.tensor([[20.0, 50.0], [19.2, 49.1]])).tolist() == [7, 7]


def test_detection_losses():
    height, width = 12, 14
    head = randomize(CenterPointHead(4, heatmap_channels=5, box_channels=5))
    features = torch.randn(2, 4, height, width)
    # Two overlap, and one has its centre outside the image.
    batch = [[[6, 2, 31, 45], [14, 5, 42, 46]], [[-41, 7, 21, 39]]]
    logits, sizes, offsets = (each.detach() for each in head([features]))

    target = torch.zeros(2, height, width)
    size_errors, offset_errors = [], []
    for image, boxes in enumerate(batch):
        for x1, y1, x2, y2 in (torch.tensor(boxes) / 4).tolist():
            w, h = math.ceil(x2 - x1), math.ceil(y2 - y1)
            radius = math.floor(-0.7 * (h + w) + math.sqrt(0.49 * (h + w) ** 2 + 0.84 * h * w))
            cx, cy = max((x1 + x2) / 2, 0), (y1 + y2) / 2
            column, row = int(cx), int(cy)
            for y, x in product(range(height), range(width)):
                if max(abs(x - column), abs(y - row)) <= radius:
                    value = math.exp(
                        -((x - column) ** 2 + (y - row) ** 2) / (2 * ((2 * radius + 1) / 6) ** 2)
                    )
                    target[image, y, x] = max(target[image, y, x], value)
            size_errors += (
                sizes[image, :, row, column] - torch.tensor([cx - x1, cy - y1, x2 - cx, y2 - cy])
            ).abs()
            offset_errors += (offsets[image, :, row, column] - torch.tensor([cx - column, cy - row])).abs()
    focal = 0.0
    for logit, y in zip(logits.flatten().tolist(), target.flatten().tolist(), strict=True):
        p = min(max(1 / (1 + math.exp(-logit)), 1e-4), 1 - 1e-4)
        focal -= (1 - p) ** 2 * math.log(p) if y == 1 else (1 - y) ** 4 * p**2 * math.log(1 - p)

    losses = head.loss([features], [sample_of(boxes) for boxes in batch])
    assert_close(losses["loss_heatmap"], focal / 3)
    assert_close(losses["loss_size"], 0.1 * sum(size_errors) / 12)
    assert_close(losses["loss_offset"], sum(offset_errors) / 6)


def test_identity_loss():
    loss = IdentityLoss(6)
    loss.reset(5)
    randomize(loss)
    embeddings, identities = torch.randn(4, 6), torch.tensor([3, -1, 0, 3])
    terms = []
    for row in (0, 2, 3):
        exps = linear(
            loss.classifier, math.sqrt(2) * math.log(5) * embeddings[row] / embeddings[row].norm()
        ).exp()
        terms.append(-(exps[identities[row]] / exps.sum()).log())
    assert_close(loss(embeddings, identities), sum(terms) / 3)


def test_learned_loss_weights():
    total = UncertaintyWeighting(0.3, -0.8)(torch.tensor(2.0), torch.tensor(5.0))
    assert_close(total, (math.exp(-0.3) * 2 + math.exp(0.8) * 5 + 0.3 - 0.8) / 2)

"""The Chebyshev graph convolution of InDS (Eq. 22), in plain torch."""

import warnings

import numpy as np
import torch
from torch import Tensor, nn

from slicebed.agent.networks.graph import laplacian_weights
from slicebed.model.schema import Ints

# Up to this many nodes a dense product is the quicker one.
DENSE_NODES = 256


def scaled_laplacian(nodes: int, ends: Ints) -> Tensor:
    """Return the graph's scaled Laplacian (nodes, nodes): dense if small, sparse if large."""
    weight = np.tile(laplacian_weights(nodes, ends), 2).astype(np.float32)
    arcs = np.concatenate([ends, ends[:, ::-1]]).T.copy()
    if nodes <= DENSE_NODES:
        dense = np.zeros((nodes, nodes), np.float32)
        np.add.at(dense, tuple(arcs), weight)
        return torch.from_numpy(dense)
    matrix = torch.sparse_coo_tensor(
        torch.from_numpy(arcs), torch.from_numpy(weight), (nodes, nodes), check_invariants=True
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        return matrix.to_sparse_csr()


class ChebyshevConvolution(nn.Module):
    """Map each node's features, and those within `order` hops of it, to new features.

    The output is the sum of T_k(L) x W_k for k from 0 to `order`, plus a bias, where T_k is the
    k-th Chebyshev polynomial. No weight depends on the graph, so one layer serves any.
    """

    def __init__(self, inputs: int, outputs: int, order: int = 2) -> None:
        super().__init__()
        self.order = order
        self.mix = nn.Linear((order + 1) * inputs, outputs)

    def forward(self, features: Tensor, laplacian: Tensor) -> Tensor:
        """Map features (..., nodes, inputs) to (..., nodes, outputs), with no activation.

        `laplacian` is (nodes, nodes), or dense (..., nodes, nodes) for a batch of graphs.
        """
        terms = [features]
        for k in range(1, self.order + 1):
            spread = _product(laplacian, terms[-1])
            terms.append(spread if k == 1 else 2 * spread - terms[-2])
        mixed: Tensor = self.mix(torch.cat(terms, dim=-1))
        return mixed


def _product(laplacian: Tensor, features: Tensor) -> Tensor:
    if laplacian.dim() > 2 or features.dim() == 2:
        return laplacian @ features
    # One graph and a batch of features: side by side, they need a single product.
    columns = features.movedim(-2, 0)
    return (laplacian @ columns.flatten(1)).view(columns.shape).movedim(0, -2)

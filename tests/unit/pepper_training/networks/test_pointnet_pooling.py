import pytest
import torch
from pepper_training.networks import precision
from pepper_training.networks.encoders import PointEncoder


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.1)])
def test_fused_pooling_output_and_gradients_match_torch(dtype, tolerance, monkeypatch):
    monkeypatch.setattr(precision, "CPU_BATCH_DTYPE", dtype)
    torch.manual_seed(0)
    encoder = PointEncoder()
    clouds = torch.stack([torch.randn(count, 2)[torch.randint(count, (300,))] for count in (1, 9, 2000, 40, 256)])
    features = encoder(clouds)
    expected_features = encoder.projection(encoder.shared_layers(clouds)).amax(dim=1).relu()
    assert torch.allclose(features, expected_features, atol=tolerance)

    output_gradient = torch.randn_like(features)
    gradients = torch.autograd.grad(features, list(encoder.parameters()), output_gradient)
    expected_gradients = torch.autograd.grad(expected_features, list(encoder.parameters()), output_gradient)
    for gradient, expected in zip(gradients, expected_gradients, strict=True):
        assert (gradient - expected).norm() < 3 * tolerance * expected.norm()

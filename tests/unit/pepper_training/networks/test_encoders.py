import torch
from pepper_training.networks import precision
from pepper_training.networks.encoders import DepthEncoder


def test_depth_encoder_batch_matches_single_images(monkeypatch):
    monkeypatch.setattr(precision, "CPU_BATCH_DTYPE", torch.float32)
    torch.manual_seed(0)
    encoder = DepthEncoder()
    images = torch.randint(256, (3, 60, 80), dtype=torch.uint8)
    expected_features = torch.cat([encoder(image[None]) for image in images])
    assert torch.allclose(encoder(images), expected_features, atol=1e-5)

# Renders on an NVIDIA GPU: docker compose -f compose.yaml -f compose.gpu.yaml up
x-gpu: &gpu
  environment:
    NVIDIA_DRIVER_CAPABILITIES: graphics,utility,display
  deploy:
    resources:
      reservations:
        devices:
          - {driver: nvidia, count: 1, capabilities: [gpu]}

services:
  headless: *gpu
  desktop: *gpu

# Pepper passes a pedestrian and a table that its lasers barely detect, and then finds a person in the only doorway.
map: flat.yaml
robot: {start: [1.2, 1.2, 0.8], goal: [11.0, 4.0]}
obstacles:
  - {type: table, pose: [3.3, 3.7, 0.3], size: [1.4, 0.8], height: 0.74}
  - {type: box, pose: [6.6, 1.2, 0.2], size: [0.6, 0.5], height: 0.4}
people:
  - {path: [[5.6, 6.2], [5.2, 0.9]], speed: 0.9}
  - {pose: [7.3, 5.4, -2.0], yields_to: speech}
  - {pose: [8.35, 3.05, 0.0], yields_to: touch}

# Two minutes of driving past furniture and people, none of whom blocks the path.
room: [56, 7]
robot: {start: [1, 3.5, 0], goal: [55, 3.5]}
obstacles:
  - {type: table, pose: [6, 3.2, 0.3], size: [1.4, 0.8], height: 0.74}
  - {type: box, pose: [11, 4.4, 0], size: [0.6, 1.5], height: 1.0}
  - {type: table, pose: [16, 2.6, 1.2], size: [1.6, 0.8], height: 0.74}
  - {type: box, pose: [22, 3.8, 0.5], size: [0.5, 0.5], height: 0.4}
  - {type: table, pose: [28, 3.9, 0], size: [2.0, 0.9], height: 0.74}
  - {type: box, pose: [34, 2.2, 0], size: [0.4, 2.5], height: 1.8}
  - {type: table, pose: [41, 4.2, 0.8], size: [1.2, 0.8], height: 0.74}
people:
  - {pose: [13.5, 2.0, 1], yields_to: speech}
  - {pose: [25, 2.4, 2], yields_to: speech}
  - {pose: [37, 5.0, 0], yields_to: speech}
  - {path: [[18, 6], [31, 6]], speed: 1.0}

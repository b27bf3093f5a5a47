# Three rooms in a row, with furniture and people. A person blocks each door, and returns to it after yielding.
room: [18, 7]
robot: {start: [1.2, 3.5, 0], goal: [16.8, 3.5]}
obstacles:
  - {type: box, pose: [6, 1.0, 0], size: [0.1, 2.0], height: 2.5, mapped: true}
  - {type: box, pose: [6, 5.0, 0], size: [0.1, 4.0], height: 2.5, mapped: true}
  - {type: box, pose: [13, 2.0, 0], size: [0.1, 4.0], height: 2.5, mapped: true}
  - {type: box, pose: [13, 6.0, 0], size: [0.1, 2.0], height: 2.5, mapped: true}
  - {type: table, pose: [3.0, 2.9, 0.3], size: [1.2, 0.8]}
  - {type: box, pose: [4.4, 5.4, 0.2], size: [0.6, 0.5], height: 0.4}
  - {type: table, pose: [8.6, 3.9, 1.2], size: [1.4, 0.8]}
  - {type: cylinder, position: [11.4, 2.7], radius: 0.2, height: 1.7}
  - {type: box, pose: [15.4, 3.6, 0.5], size: [0.5, 0.5], height: 0.4}
people:
  - {pose: [6.0, 2.5, 1.8], yields_to: touch, fidget: 0.05}
  - {pose: [13.0, 4.5, 3.0], yields_to: speech}
  - {pose: [2.6, 5.2, -1.0], yields_to: speech, height: 1.6}
  - {pose: [16.0, 1.6, 2.0], seat: chair}
  - {path: [[10.2, 0.7], [10.2, 6.3]], speed: 0.9}

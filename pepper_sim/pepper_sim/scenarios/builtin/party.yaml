# A party. The route to the kitchen passes tables and guests, and a person who ignores speech blocks its only door.
room: [12, 8]
robot: {start: [1.2, 1.5, 0.5], goal: [10.6, 4.6]}
obstacles:
  - {type: box, pose: [8.5, 1.775, 0], size: [0.1, 3.55], height: 2.5, mapped: true}
  - {type: box, pose: [8.5, 6.225, 0], size: [0.1, 3.55], height: 2.5, mapped: true}
  - {type: table, pose: [3.8, 2.6, 0.3], size: [1.4, 0.8]}
  - {type: table, pose: [4.2, 7.3, 0], size: [3.0, 0.9]}
  - {type: table, pose: [6.6, 1.2, 0], size: [0.7, 0.7], height: 1.1}
  - {type: box, pose: [0.5, 5.5, 0], size: [0.9, 2.0], height: 0.45}
  - {type: box, pose: [11.65, 4.0, 0], size: [0.6, 4.0], height: 0.9}
people:
  - {pose: [8.4, 4.0, 0.3], yields_to: touch}
  - {pose: [3.4, 6.3, 0.2], hands: bent}
  - {pose: [4.4, 6.4, 3.0], height: 1.6, fidget: 0.1}
  - {pose: [3.9, 5.6, 1.5], height: 1.85}
  - {pose: [5.9, 1.3, -0.1], hands: bent, height: 1.65}
  - {pose: [7.3, 1.0, 2.9], hands: pockets}
  - {pose: [1.6, 7.2, -1.2], seat: chair}
  - {path: [[6.5, 6.8], [7.5, 5.8], [7.6, 7.4]], speed: 0.5}

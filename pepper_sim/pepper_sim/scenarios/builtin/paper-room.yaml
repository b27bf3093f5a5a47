# The wander paper's room, with six tables and ten people. Only its outer walls are on the robot's map.
room: [18, 10]
robot: {start: [7.34, 1.54, 0.06], goal: [16.56, 2.91]}
obstacles:
  - {type: box, pose: [5.82, 1.47, 0.0], size: [0.1, 2.95], height: 2.50}
  - {type: box, pose: [5.82, 6.1, 0.0], size: [0.1, 4.33], height: 2.50}
  - {type: box, pose: [5.82, 9.61, 0.0], size: [0.1, 0.77], height: 2.50}
  - {type: box, pose: [12.6, 2.27, 0.0], size: [0.1, 4.54], height: 2.50}
  - {type: box, pose: [12.6, 7.81, 0.0], size: [0.1, 4.39], height: 2.50}
  - {type: box, pose: [1.56, 5.75, 0.0], size: [3.11, 0.1], height: 2.50}
  - {type: box, pose: [17.13, 4.15, 0.0], size: [1.73, 0.1], height: 2.50}
  - {type: table, pose: [3.42, 7.61, 1.57], size: [1.73, 0.89], height: 0.74}
  - {type: table, pose: [4.05, 3.19, -0.03], size: [1.45, 0.82], height: 0.78}
  - {type: table, pose: [8.16, 6.5, 0.24], size: [1.43, 0.7], height: 0.73}
  - {type: table, pose: [10.53, 6.5, -2.71], size: [1.13, 0.87], height: 0.78}
  - {type: table, pose: [14.67, 5.85, 0.65], size: [1.27, 0.8], height: 0.75}
  - {type: table, pose: [15.88, 6.44, -2.67], size: [0.94, 0.67], height: 0.75}
people:
  - {pose: [1.66, 7.47, -0.5], height: 1.79, yields_to: nothing}
  - {pose: [5.4, 4.93, -0.65], height: 1.52, yields_to: nothing}
  - {pose: [0.46, 4.34, -0.45], height: 1.84, yields_to: nothing}
  - {pose: [6.55, 4.22, -1.15], height: 1.73, yields_to: nothing}
  - {pose: [14.48, 8.97, -0.27], height: 1.84, yields_to: nothing}
  - {pose: [1.63, 0.78, -1.14], height: 1.97, yields_to: nothing}
  - {pose: [5.0, 7.53, -3.06], height: 1.65, yields_to: nothing}
  - {pose: [5.32, 2.34, -2.08], height: 1.90, yields_to: nothing}
  - {pose: [16.32, 1.76, -2.19], height: 1.83, yields_to: nothing}
  - {pose: [7.81, 5.76, 1.15], height: 1.51, yields_to: nothing}

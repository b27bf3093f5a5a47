// The <ThinPath> node for Nav2 behavior trees, which downsamples a path.
//
// A planner emits 40 poses per meter, and rclpy needs 15 microseconds to deserialize each. For the Python controller,
// receiving a long path would cost more CPU time than following it.

#include <cmath>
#include <cstddef>
#include <vector>

#include "behaviortree_cpp/bt_factory.h"
#include "nav_msgs/msg/path.hpp"

namespace pepper_nav2_plugins
{

namespace
{

using Poses = std::vector<geometry_msgs::msg::PoseStamped>;

// The largest distance of a removed pose from the segment that replaces it.
constexpr double kMaxDeviationM = 0.015;
// The largest distance between consecutive output poses, unless the input poses are already farther apart.
constexpr double kMaxSegmentLengthM = 1.0;

/// Returns whether one segment from poses[start_index] to poses[end_index] can replace the poses between them.
bool canReplaceWithSegment(const Poses & poses, std::size_t start_index, std::size_t end_index)
{
  const auto & start = poses[start_index].pose.position;
  const auto & end = poses[end_index].pose.position;
  const double segment_x_m = end.x - start.x;
  const double segment_y_m = end.y - start.y;
  const double segment_length_m = std::hypot(segment_x_m, segment_y_m);
  for (std::size_t index = start_index + 1; index < end_index; ++index) {
    const double offset_x_m = poses[index].pose.position.x - start.x;
    const double offset_y_m = poses[index].pose.position.y - start.y;
    const double cross_product = offset_x_m * segment_y_m - offset_y_m * segment_x_m;
    const bool is_off_line = std::abs(cross_product) > kMaxDeviationM * segment_length_m;
    const bool is_beyond_end = std::hypot(offset_x_m, offset_y_m) > segment_length_m + kMaxDeviationM;
    if (is_off_line || is_beyond_end) {
      return false;
    }
  }
  return segment_length_m <= kMaxSegmentLengthM;
}

/// Returns `poses` without those on straight segments. The first and the last pose are always kept.
Poses downsamplePoses(const Poses & poses)
{
  Poses kept_poses;
  std::size_t last_kept_index = 0;
  for (std::size_t index = 0; index < poses.size(); ++index) {
    const bool is_endpoint = index == 0 || index + 1 == poses.size();
    if (is_endpoint || !canReplaceWithSegment(poses, last_kept_index, index + 1)) {
      kept_poses.push_back(poses[index]);
      last_kept_index = index;
    }
  }
  return kept_poses;
}

}  // namespace

/// Downsamples the path on the blackboard in place, and always succeeds.
class ThinPathNode : public BT::SyncActionNode
{
public:
  using BT::SyncActionNode::SyncActionNode;

  static BT::PortsList providedPorts()
  {
    return {BT::BidirectionalPort<nav_msgs::msg::Path>("path", "Path from which collinear poses are removed")};
  }

  BT::NodeStatus tick() override
  {
    auto path = getInput<nav_msgs::msg::Path>("path").value();
    path.poses = downsamplePoses(path.poses);
    setOutput("path", path);
    return BT::NodeStatus::SUCCESS;
  }
};

}  // namespace pepper_nav2_plugins

BT_REGISTER_NODES(factory)
{
  factory.registerNodeType<pepper_nav2_plugins::ThinPathNode>("ThinPath");
}

// The <Unfreeze> node for Nav2 behavior trees: the action client of the behavior server's Unfreeze plugin.

#include <memory>
#include <string>
#include <vector>

#include "behaviortree_cpp/bt_factory.h"
#include "nav2_behavior_tree/bt_action_node.hpp"
#include "pepper_interfaces/action/unfreeze.hpp"

namespace pepper_nav2_plugins
{

using UnfreezeAction = pepper_interfaces::action::Unfreeze;
using geometry_msgs::msg::PoseStamped;

/// Sends an Unfreeze goal, and writes the error code of its result to the port `error_code_id`.
class UnfreezeNode : public nav2_behavior_tree::BtActionNode<UnfreezeAction>
{
public:
  UnfreezeNode(const std::string & name, const BT::NodeConfig & config)
  : BtActionNode<UnfreezeAction>(name, "unfreeze", config) {}

  static BT::PortsList providedPorts()
  {
    return providedBasicPorts({
        BT::InputPort<PoseStamped>("goal", "Navigation goal"),
        BT::InputPort<std::vector<PoseStamped>>("goals", "Navigation waypoints; the last one overrides `goal`"),
        BT::InputPort<double>("time_allowance", 0.0, "Timeout in seconds; 0 selects the behavior's default"),
        BT::OutputPort<ErrorCode>("error_code_id", "Error code of the Unfreeze action"),
      });
  }

  void on_tick() override
  {
    std::vector<PoseStamped> waypoints;
    if (getInput("goals", waypoints) && !waypoints.empty()) {
      goal_.goal = waypoints.back();
    } else {
      getInput("goal", goal_.goal);
    }
    goal_.time_allowance = rclcpp::Duration::from_seconds(getInput<double>("time_allowance").value());
    increment_recovery_count();
  }

  BT::NodeStatus on_success() override
  {
    setErrorCode(UnfreezeAction::Result::NONE);
    return BT::NodeStatus::SUCCESS;
  }

  BT::NodeStatus on_aborted() override
  {
    setErrorCode(result_.result->error_code);
    return BT::NodeStatus::FAILURE;
  }

  BT::NodeStatus on_cancelled() override
  {
    setErrorCode(UnfreezeAction::Result::NONE);
    return BT::NodeStatus::SUCCESS;
  }

private:
  using ErrorCode = UnfreezeAction::Result::_error_code_type;

  void setErrorCode(ErrorCode error_code) {setOutput("error_code_id", error_code);}
};

}  // namespace pepper_nav2_plugins

BT_REGISTER_NODES(factory)
{
  factory.registerNodeType<pepper_nav2_plugins::UnfreezeNode>("Unfreeze");
}

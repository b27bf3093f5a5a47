// The Unfreeze plugin for Nav2's behavior server.

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "nav2_behaviors/timed_behavior.hpp"
#include "pepper_interfaces/action/unfreeze.hpp"
#include "pluginlib/class_list_macros.hpp"
#include "rclcpp_action/rclcpp_action.hpp"

namespace pepper_nav2_plugins
{

using namespace std::chrono_literals;
using nav2_behaviors::ResultStatus;
using nav2_behaviors::Status;
using UnfreezeAction = pepper_interfaces::action::Unfreeze;
using UnfreezeClient = rclcpp_action::Client<UnfreezeAction>;
using SteadyClock = std::chrono::steady_clock;

/// Forwards each goal to pepper-nav's navigator, and fails it if the navigator stops responding or overruns.
///
/// The parameter `<behavior name>.server_name` selects the navigator's action server.
class Unfreeze : public nav2_behaviors::TimedBehavior<UnfreezeAction>
{
public:
  nav2_core::CostmapInfoType getResourceInfo() override {return nav2_core::CostmapInfoType::NONE;}

  void onConfigure() override
  {
    auto node = node_.lock();
    const auto parameter_name = behavior_name_ + ".server_name";
    nav2_util::declare_parameter_if_not_declared(node, parameter_name, rclcpp::ParameterValue("navigator/unfreeze"));
    const auto server_name = node->get_parameter(parameter_name).as_string();
    // The behavior runs on its own thread, which spins this callback group instead of the node's executor.
    callback_group_ = node->create_callback_group(rclcpp::CallbackGroupType::MutuallyExclusive, false);
    executor_ = std::make_unique<rclcpp::executors::SingleThreadedExecutor>();
    executor_->add_callback_group(callback_group_, node->get_node_base_interface());
    client_ = rclcpp_action::create_client<UnfreezeAction>(node, server_name, callback_group_);
  }

  void onCleanup() override
  {
    forwarded_goal_.reset();
    client_.reset();
    executor_.reset();
  }

  /// Sends `goal` to the navigator, with the default time allowance if it has none.
  ResultStatus onRun(const std::shared_ptr<const UnfreezeAction::Goal> goal) override
  {
    if (!client_->wait_for_action_server(kNavigatorTimeout)) {
      RCLCPP_ERROR(logger_, "pepper-nav's navigator is not running");
      return {Status::FAILED, UnfreezeAction::Result::UNAVAILABLE};
    }
    auto request = *goal;
    if (rclcpp::Duration(goal->time_allowance).seconds() <= 0.0) {
      request.time_allowance = rclcpp::Duration(kDefaultTimeAllowance);
    }
    time_allowance_ = request.time_allowance;
    start_time_ = clock_->now();
    forwarded_goal_ = std::make_shared<ForwardedGoal>();
    forwarded_goal_->last_feedback_time = getNavigatorTime();
    client_->async_send_goal(request, createSendGoalOptions(forwarded_goal_));
    return {Status::SUCCEEDED, UnfreezeAction::Result::NONE};
  }

  /// Returns the navigator's result once it arrives, or a failure after a timeout.
  ResultStatus onCycleUpdate() override
  {
    executor_->spin_all(kMaxSpinDuration);
    if (forwarded_goal_->result) {
      const auto error_code = forwarded_goal_->result->error_code;
      return {error_code == UnfreezeAction::Result::NONE ? Status::SUCCEEDED : Status::FAILED, error_code};
    }
    if (hasFeedbackTimedOut()) {
      return {Status::FAILED, UnfreezeAction::Result::UNAVAILABLE};
    }
    if (clock_->now() - start_time_ > time_allowance_ + rclcpp::Duration(kArmRetractionTimeout)) {
      return {Status::FAILED, UnfreezeAction::Result::TIMEOUT};
    }
    return {Status::RUNNING, UnfreezeAction::Result::NONE};
  }

  /// Runs on every exit, including a cancellation. Cancels the forwarded goal if it is still active.
  void onActionCompletion(std::shared_ptr<UnfreezeAction::Result> result) override
  {
    const auto deadline = SteadyClock::now() + kArmRetractionTimeout;
    forwarded_goal_->is_abandoned = true;
    if (forwarded_goal_->handle && !forwarded_goal_->result) {
      client_->async_cancel_goal(forwarded_goal_->handle);
    }
    // The navigator completes a cancellation only after it has retracted the arm. Keep the base stopped until then.
    while (rclcpp::ok() && !forwarded_goal_->result && !hasFeedbackTimedOut() && SteadyClock::now() < deadline) {
      stopRobot();
      executor_->spin_once(kCancelPollPeriod);
    }
    result->error_msg = forwarded_goal_->result ? forwarded_goal_->result->error_msg : "the navigator does not answer";
    if (forwarded_goal_->handle) {
      client_->stop_callbacks(forwarded_goal_->handle);
      forwarded_goal_->handle.reset();
    }
  }

private:
  static constexpr auto kDefaultTimeAllowance = 150s;
  // The time that the navigator may take to retract the arm, after a cancellation or the end of the time allowance.
  static constexpr auto kArmRetractionTimeout = 12s;
  // The longest wait for the navigator's action server, and the longest interval between its feedback messages.
  static constexpr auto kNavigatorTimeout = 3s;
  static constexpr auto kMaxSpinDuration = 20ms;
  static constexpr auto kCancelPollPeriod = 100ms;

  /// The state of one goal sent to the navigator.
  ///
  /// Its callbacks share ownership of it, so a late response cannot be attributed to the next goal.
  struct ForwardedGoal
  {
    UnfreezeClient::GoalHandle::SharedPtr handle;
    std::optional<UnfreezeAction::Result> result;
    std::chrono::nanoseconds last_feedback_time{0};
    // The behavior server has finished this goal, so it is canceled on acceptance and its feedback is dropped.
    bool is_abandoned = false;
  };

  /// Returns the navigator's time: simulated time, which may run far slower than real time, or else steady time.
  std::chrono::nanoseconds getNavigatorTime() const
  {
    if (clock_->ros_time_is_active()) {
      return std::chrono::nanoseconds(clock_->now().nanoseconds());
    }
    return SteadyClock::now().time_since_epoch();
  }

  bool hasFeedbackTimedOut() const
  {
    return getNavigatorTime() - forwarded_goal_->last_feedback_time > kNavigatorTimeout;
  }

  /// Returns the callbacks that record the navigator's response, feedback and result in `goal`.
  UnfreezeClient::SendGoalOptions createSendGoalOptions(const std::shared_ptr<ForwardedGoal> & goal)
  {
    UnfreezeClient::SendGoalOptions options;
    options.goal_response_callback = [this, goal](UnfreezeClient::GoalHandle::SharedPtr handle) {
        goal->handle = handle;
        if (!handle) {
          goal->result.emplace();
          goal->result->error_code = UnfreezeAction::Result::UNAVAILABLE;
          goal->result->error_msg = "the navigator is inactive";
        } else if (goal->is_abandoned) {
          client_->async_cancel_goal(handle);
        }
      };
    options.feedback_callback = [this, goal](auto, const std::shared_ptr<const UnfreezeAction::Feedback> feedback) {
        goal->last_feedback_time = getNavigatorTime();
        if (!goal->is_abandoned) {
          action_server_->publish_feedback(std::make_shared<UnfreezeAction::Feedback>(*feedback));
        }
      };
    options.result_callback = [goal](const UnfreezeClient::WrappedResult & wrapped_result) {
        goal->result = *wrapped_result.result;
        const bool has_succeeded = wrapped_result.code == rclcpp_action::ResultCode::SUCCEEDED;
        if (!has_succeeded && goal->result->error_code == UnfreezeAction::Result::NONE) {
          goal->result->error_code = UnfreezeAction::Result::UNKNOWN;
        }
      };
    return options;
  }

  rclcpp::CallbackGroup::SharedPtr callback_group_;
  std::unique_ptr<rclcpp::Executor> executor_;
  UnfreezeClient::SharedPtr client_;
  std::shared_ptr<ForwardedGoal> forwarded_goal_;
  rclcpp::Duration time_allowance_{0, 0};
  rclcpp::Time start_time_;
};

}  // namespace pepper_nav2_plugins

PLUGINLIB_EXPORT_CLASS(pepper_nav2_plugins::Unfreeze, nav2_core::Behavior)

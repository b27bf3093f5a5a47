<!-- The same structure as navigate_to_pose.xml, for a list of waypoints. -->
<root BTCPP_format="4" main_tree_to_execute="MainTree">
  <BehaviorTree ID="MainTree">
    <RecoveryNode number_of_retries="8">
      <PipelineSequence>
        <RateController hz="1.0">
          <Sequence name="Plan">
            <RemovePassedGoals input_goals="{goals}" output_goals="{goals}" radius="0.7"/>
            <ComputePathThroughPoses goals="{goals}" path="{path}" planner_id="GridBased" error_code_id="{compute_path_error_code}"/>
          </Sequence>
        </RateController>
        <FollowPath path="{path}" controller_id="FollowPath" error_code_id="{follow_path_error_code}"/>
      </PipelineSequence>
      <Sequence>
        <Fallback name="MayRecover">
          <!-- Includes START_OCCUPIED (305) and GOAL_OCCUPIED (306), which a person can cause. -->
          <AreErrorCodesPresent error_code="{compute_path_error_code}" error_codes_to_check="300;305;306;307;308"/>
          <AreErrorCodesPresent error_code="{follow_path_error_code}" error_codes_to_check="104;105;106;107"/>
        </Fallback>
        <ReactiveFallback>
          <GoalUpdated/>
          <Fallback>
            <Unfreeze goals="{goals}" error_code_id="{unfreeze_error_code}"/>
            <RoundRobin>
              <Sequence>
                <ClearEntireCostmap service_name="global_costmap/clear_entirely_global_costmap"/>
                <ClearEntireCostmap service_name="local_costmap/clear_entirely_local_costmap"/>
                <Wait wait_duration="1.0"/>
              </Sequence>
              <Wait wait_duration="3.0"/>
              <Spin spin_dist="1.0" error_code_id="{spin_error_code}"/>
            </RoundRobin>
          </Fallback>
        </ReactiveFallback>
      </Sequence>
    </RecoveryNode>
  </BehaviorTree>
</root>

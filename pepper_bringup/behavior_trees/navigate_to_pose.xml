<!--
  Replans at 1 Hz and follows the path. After every failure of either, Unfreeze runs first. If it does not clear the
  path, the other recoveries run in round-robin order. BackUp is omitted, because Pepper cannot see behind itself.
-->
<root BTCPP_format="4" main_tree_to_execute="MainTree">
  <BehaviorTree ID="MainTree">
    <RecoveryNode number_of_retries="8">
      <PipelineSequence>
        <RateController hz="1.0">
          <Sequence name="Plan">
            <ComputePathToPose goal="{goal}" path="{path}" planner_id="GridBased" error_code_id="{compute_path_error_code}"/>
          </Sequence>
        </RateController>
        <FollowPath path="{path}" controller_id="FollowPath" error_code_id="{follow_path_error_code}"/>
      </PipelineSequence>
      <Sequence>
        <Fallback name="MayRecover">
          <!-- Includes START_OCCUPIED (205) and GOAL_OCCUPIED (206), which a person can cause. -->
          <AreErrorCodesPresent error_code="{compute_path_error_code}" error_codes_to_check="200;205;206;207;208"/>
          <AreErrorCodesPresent error_code="{follow_path_error_code}" error_codes_to_check="104;105;106;107"/>
        </Fallback>
        <ReactiveFallback>
          <GoalUpdated/>
          <Fallback>
            <Unfreeze goal="{goal}" error_code_id="{unfreeze_error_code}"/>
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

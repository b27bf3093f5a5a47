<!-- Nav2's default recoveries in their default order, with twice the number of retries and a shorter wait. -->
<root BTCPP_format="4" main_tree_to_execute="Peer">
  <BehaviorTree ID="Peer">
    <RecoveryNode number_of_retries="12">
      <PipelineSequence>
        <RateController hz="1.0">
          <ComputePathToPose goal="{goal}" path="{path}" error_code_id="{compute_path_error_code}"/>
        </RateController>
        <RecoveryNode number_of_retries="1">
          <FollowPath path="{path}" controller_id="FollowPath" error_code_id="{follow_path_error_code}"/>
          <ClearEntireCostmap service_name="local_costmap/clear_entirely_local_costmap"/>
        </RecoveryNode>
      </PipelineSequence>
      <RoundRobin>
        <Sequence>
          <ClearEntireCostmap service_name="local_costmap/clear_entirely_local_costmap"/>
          <ClearEntireCostmap service_name="global_costmap/clear_entirely_global_costmap"/>
        </Sequence>
        <Spin spin_dist="1.57"/>
        <Wait wait_duration="3.0"/>
        <BackUp backup_dist="0.30" backup_speed="0.15"/>
      </RoundRobin>
    </RecoveryNode>
  </BehaviorTree>
</root>

<library path="pepper_unfreeze_behavior">
  <class type="pepper_nav2_plugins::Unfreeze" base_class_type="nav2_core::Behavior">
    <description>Recovery in which pepper-nav's navigator waits for, asks and optionally touches a person who blocks the path.</description>
  </class>
</library>

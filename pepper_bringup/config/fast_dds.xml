<?xml version="1.0" encoding="UTF-8"?>
<!-- UDP only. With Fast DDS 2.14's shared memory, a reader that hangs or is killed can block a topic permanently. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>udp</transport_id>
      <type>UDPv4</type>
      <!-- Large enough for whole images. The kernel limits it to net.core.rmem_max. -->
      <receiveBufferSize>4194304</receiveBufferSize>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="pepper_nav" is_default_profile="true">
    <rtps>
      <userTransports><transport_id>udp</transport_id></userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <!-- With discovery on LOCALHOST, ROS adds shared memory anyway. Advertising only UDP keeps peers from using it. -->
      <defaultUnicastLocatorList><locator><udpv4/></locator></defaultUnicastLocatorList>
    </rtps>
  </participant>
</profiles>

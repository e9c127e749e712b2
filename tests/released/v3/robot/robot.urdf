<robot name="made">
<link name="base_link"/>
<link name="hip_left_link"/>
<joint name="hip_left" type="revolute"><parent link="base_link"/><child link="hip_left_link"/><origin xyz="0 0.1 -0.1"/><axis xyz="0 1 0"/><limit lower="-0.5" upper="0.5"/></joint>
<link name="knee_left_link"/>
<joint name="knee_left" type="revolute"><parent link="hip_left_link"/><child link="knee_left_link"/><origin xyz="0 0 -0.4"/><axis xyz="0 1 0"/><limit lower="-0.5" upper="0.5"/></joint>
<link name="hip_right_link"/>
<joint name="hip_right" type="revolute"><parent link="base_link"/><child link="hip_right_link"/><origin xyz="0 -0.1 -0.1"/><axis xyz="0 1 0"/><limit lower="-0.5" upper="0.5"/></joint>
<link name="knee_right_link"/>
<joint name="knee_right" type="revolute"><parent link="hip_right_link"/><child link="knee_right_link"/><origin xyz="0 0 -0.4"/><axis xyz="0 1 0"/><limit lower="-0.5" upper="0.5"/></joint>
<link name="neck_link"/>
<joint name="neck" type="prismatic"><parent link="base_link"/><child link="neck_link"/><origin xyz="0 0 0.4"/><axis xyz="0 0 1"/><limit lower="0" upper="0.2"/></joint>
</robot>

# Not public. It has the layout of tf2_msgs/TFMessage, and stands in for it on the ROS wheels.
geometry_msgs/TransformStamped[] transforms

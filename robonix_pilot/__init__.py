"""A vision-language pilot for ROS 2 robots and Robonix."""

# In a checkout this folder would hide the generated msg, srv and action modules, which live in
# the installed copy. Add nothing here: the ROS build installs an empty file in place of this one.
from pkgutil import extend_path

__path__ = extend_path(__path__, __name__)
